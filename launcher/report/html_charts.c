/* Which configurations share a chart in the page, and those charts. */
#include "flamegraph/json_text.h"
#include "report/chart.h"
#include "report/html_data.h"

static bool are_alike(const struct result *a, const struct result *b)
{
	return g_strcmp0(a->unit, b->unit) == 0 && a->plan.counts_clients == b->plan.counts_clients;
}

/* Prints null where there is nothing to draw. */
static void put_chart(FILE *out, const struct result_list *group, enum chart_quantity quantity)
{
	g_autofree char *svg = NULL;
	size_t size;
	FILE *stream = open_memstream(&svg, &size);
	bool is_drawn = chart_write(group, quantity, stream, NULL);
	fclose(stream);
	if (is_drawn)
		json_put_text(out, svg);
	else
		fputs("null", out);
}

/* The group starts at `first`, and takes the next results like it that no group has. */
static void put_group(FILE *out, const struct result_list *results, unsigned first, bool *is_taken)
{
	struct result_list group = { 0 };
	fputs("{\"members\":[", out);
	for (unsigned i = first; i < results->len && group.len < CHART_MOST_RESULTS; i++) {
		if (is_taken[i] || !are_alike(results->items[first], results->items[i]))
			continue;
		fprintf(out, "%s%u", group.len ? "," : "", i);
		list_add(&group, results->items[i]);
		is_taken[i] = true;
	}
	fputs("],\"result\":", out);
	put_chart(out, &group, CHART_RESULT);
	fputs(",\"speedup\":", out);
	put_chart(out, &group, CHART_SPEEDUP);
	fputc('}', out);
	list_release(&group.any);
}

void html_put_charts(FILE *out, const struct result_list *results)
{
	g_autofree bool *is_taken = g_new0(bool, results->len);
	fputs(",\"charts\":[", out);
	for (unsigned i = 0; i < results->len; i++) {
		if (is_taken[i])
			continue;
		fputs(i ? "," : "", out);
		put_group(out, results, i, is_taken);
	}
	fputc(']', out);
}
