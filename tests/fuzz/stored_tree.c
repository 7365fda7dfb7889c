/* A stored call tree, through to every format, and through a merge into another stored tree. */
#include "flamegraph/breakdown.h"
#include "flamegraph/exchange.h"
#include "flamegraph/folded.h"
#include "flamegraph/own_code.h"
#include "flamegraph/stored.h"
#include "flamegraph/subset.h"
#include "flamegraph/svg.h"
#include "report/function_places.h"
#include "report/html_data.h"

/* Whatever a reader of the breakdown may reach must be there. */
static void print_breakdown(const struct call_tree *tree, FILE *out)
{
	const struct weights *weights = call_tree_weights(tree);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		struct timed_weight timed = weights_timed(weights, weight);
		const struct address_node *address = call_tree_address(tree, weight.key);
		fputs(call_tree_node(tree, address->node).frame.name, out);
		if (timed.thread)
			fprintf(out, "%s %s", timed.thread->name, timed.thread->process_name);
		if (address->mapping) {
			struct code_mapping mapping = call_tree_mapping(tree, address->mapping);
			fprintf(out, "%s %s", mapping.path, mapping.build_id);
		}
	}
}

static void take_parts(const struct call_tree *tree, FILE *out)
{
	for (enum stack_root root = ROOT_UNCHANGED; root <= ROOT_PROCESS; root++) {
		g_autoptr(CallTree) part = call_tree_subset(
			tree, &(struct subset){ 0.01, 1, .root = root, .with_unplaced = true });
		folded_write(part, out);
	}
	g_array_unref(call_tree_own_functions(tree));
	const char *last = call_tree_node(tree, call_tree_node_count(tree) - 1).frame.name;
	struct function_places places =
		function_places_find(last, &(struct annotated_term){ tree, 1 }, 1);
	function_places_clear(&places);
}

/* What has been read can be written and read again. */
static void check_round_trip(const struct call_tree *tree)
{
	g_autofree char *bytes = NULL;
	size_t size = 0;
	FILE *file = open_memstream(&bytes, &size);
	stored_tree_write(tree, file);
	fclose(file);
	g_autoptr(CallTree) again = stored_tree_parse(bytes, size, NULL);
	g_assert_true(again || call_tree_total(tree) > 1e18);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(CallTree) tree = stored_tree_parse(data, size, NULL);
	if (!tree)
		return 0;
	FILE *out = fopen("/dev/null", "we");
	g_assert_nonnull(out);
	struct profile_meaning meaning = { "title", "cpu", "nanoseconds", 1e6, true, 1 };
	struct html_budget budget = html_budget_for(1);
	g_autoptr(CallTree) reversed = call_tree_reversed(tree);
	folded_write(tree, out);
	svg_write_difference(reversed, 0.5, tree, &(struct svg_options){ 0 }, out);
	pprof_write(tree, &meaning, out);
	speedscope_write(tree, &meaning, out);
	html_put_profile(out, "id", tree, &budget);
	g_autoptr(CallTree) sum = call_tree_new();
	call_tree_merge(sum, tree);
	call_tree_merge(sum, tree);
	take_parts(tree, out);
	check_round_trip(tree);
	print_breakdown(tree, out);
	print_breakdown(sum, out);
	stored_tree_write(sum, out);
	fclose(out);
	return 0;
}
