/* A stored call tree, through to every format, and through a merge into another stored tree. */
#include "flamegraph/breakdown.h"
#include "flamegraph/exchange.h"
#include "flamegraph/folded.h"
#include "flamegraph/stored.h"
#include "flamegraph/svg.h"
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
	print_breakdown(tree, out);
	print_breakdown(sum, out);
	stored_tree_write(sum, out);
	fclose(out);
	return 0;
}
