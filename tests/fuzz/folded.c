/* Folded stacks: what is accepted can be drawn, and is the same after writing and reading it. */
#include "flamegraph/folded.h"
#include "flamegraph/svg.h"

#include <math.h>
#include <stdlib.h>

static void check_drawing(const struct folded *folded)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	svg_write_difference(folded->before, 1, folded->tree, &(struct svg_options){ 0 }, out);
	fclose(out);
	g_autoptr(GMarkupParseContext) xml =
		g_markup_parse_context_new(&(GMarkupParser){ 0 }, 0, NULL, NULL);
	g_assert_true(g_utf8_validate_len(text, size, NULL));
	g_assert_true(g_markup_parse_context_parse(xml, text, (gssize)size, NULL));
	g_assert_true(g_markup_parse_context_end_parse(xml, NULL));
	free(text);
}

static void check_round_trip(const struct call_tree *tree)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	folded_write(tree, out);
	fclose(out);
	double total = call_tree_total(tree);
	if (size && total < 1e15) {
		g_autoptr(Folded) again = folded_parse(text, size, NULL);
		g_assert_nonnull(again);
		g_assert_null(again->before);
		g_assert_cmpfloat(fabs(call_tree_total(again->tree) - total), <=, 1);
	}
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Folded) folded = folded_parse((const char *)data, size, &error);
	g_assert_true(!folded != !error);
	if (folded) {
		check_drawing(folded);
		check_round_trip(folded->tree);
	}
	return 0;
}
