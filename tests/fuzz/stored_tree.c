/* A stored call tree, through to every format. */
#include "flamegraph/exchange.h"
#include "flamegraph/folded.h"
#include "flamegraph/stored.h"
#include "flamegraph/svg.h"
#include "report/html_data.h"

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
	fclose(out);
	return 0;
}
