#include "report/html_data.h"

#include "flamegraph/functions.h"
#include "flamegraph/json_text.h"
#include "flamegraph/outline.h"
#include "flamegraph/short_name.h"

/* A row takes about ten bytes, and a function as much as ten rows. */
enum {
	ROWS_PER_PAGE = 1500000,
	MOST_ROWS_PER_PROFILE = 600000,
	LEAST_ROWS_PER_PROFILE = 200,
	ROWS_PER_FUNCTION = 10,
	MOST_FUNCTIONS = 10000,
};

struct html_budget html_budget_for(size_t profiles)
{
	return (struct html_budget){ ROWS_PER_PAGE, profiles };
}

static void put_number(FILE *out, char before, double number)
{
	putc_unlocked(before, out);
	json_put_number(out, number);
}

static void put_name(FILE *out, const char *name, enum frame_kind kind)
{
	fputc('[', out);
	json_put_text(out, name);
	put_number(out, ',', kind);
}

/* The last label stands for the frames that were left out. */
static void put_labels(FILE *out, const struct outline *outline)
{
	fputs("\"labels\":[", out);
	for (uint32_t i = 0; i < outline->label_count; i++) {
		put_name(out, outline->labels[i].name, outline->labels[i].kind);
		g_autofree char *plain = plain_name(outline->labels[i].name);
		if (!g_str_equal(plain, outline->labels[i].name)) {
			fputc(',', out);
			json_put_text(out, plain);
		}
		fputs("],", out);
	}
	fputs("[\"[small frames]\",0]]", out);
}

/* The weight left out directly below the root, and then below each row. */
static double *find_left_out(const struct outline *outline)
{
	double *left_out = g_new(double, outline->row_count + 1);
	g_autofree uint32_t *path = g_new0(uint32_t, outline->depth + 1);
	left_out[0] = outline->total;
	for (uint32_t i = 1; i <= outline->row_count; i++) {
		const struct outline_row *row = &outline->rows[i - 1];
		left_out[i] = row->total - row->self;
		left_out[path[row->depth - 1]] -= row->total;
		path[row->depth] = i;
	}
	return left_out;
}

static void put_row(FILE *out, char before, uint32_t depth, uint32_t label, double self)
{
	put_number(out, before, depth);
	put_number(out, ',', label);
	put_number(out, ',', self);
}

/* Where the page has a row of the outline, and the small frames below it; the latter may be 0. */
struct page_row {
	uint32_t own, small_frames;
};

/* Returns the page's rows for the root, and then for each row of the outline. */
static struct page_row *put_rows(FILE *out, const struct outline *outline)
{
	struct page_row *places = g_new0(struct page_row, outline->row_count + 1);
	uint32_t count = 0;
	g_autofree double *left_out = find_left_out(outline);
	fputs(",\"rows\":", out);
	put_row(out, '[', 0, 0, 0);
	for (uint32_t i = 0; i <= outline->row_count; i++) {
		const struct outline_row *row = i ? &outline->rows[i - 1] : NULL;
		if (row) {
			put_row(out, ',', row->depth, row->label, row->self);
			places[i].own = ++count;
		}
		/* A smaller remainder is only a rounding error. */
		if (outline->left_out && left_out[i] > outline->total * 1e-12) {
			put_row(out, ',', row ? row->depth + 1 : 1, outline->label_count,
				left_out[i]);
			places[i].small_frames = ++count;
		}
	}
	fputc(']', out);
	return places;
}

/* For each node of the tree, the row of the page that has its weight. */
static uint32_t *find_page_rows(const struct call_tree *tree, const struct outline *outline,
				const struct page_row *places)
{
	uint32_t *rows = g_new0(uint32_t, call_tree_node_count(tree));
	for (uint32_t node = 1; node < call_tree_node_count(tree); node++) {
		uint32_t parent = call_tree_node(tree, node).parent;
		if (outline->node_rows[node])
			rows[node] = places[outline->node_rows[node]].own;
		else if (parent == CALL_TREE_ROOT || outline->node_rows[parent])
			rows[node] = places[outline->node_rows[parent]].small_frames;
		else
			rows[node] = rows[parent];
	}
	return rows;
}

static void put_row_lines(FILE *out, const struct call_tree *tree, const struct outline *outline,
			  const struct page_row *places)
{
	g_autofree uint32_t *rows = g_new0(uint32_t, call_tree_node_count(tree));
	for (uint32_t node = 1; node < call_tree_node_count(tree); node++)
		rows[node] = places[outline->node_rows[node]].own;
	html_put_lines(out, tree, rows);
}

static void put_place(FILE *out, const char *file, uint32_t line)
{
	json_put_text(out, file ?: "");
	put_number(out, ',', line);
}

static void put_function(FILE *out, const struct function_cost *cost)
{
	put_name(out, cost->name, cost->kind);
	put_number(out, ',', cost->self);
	put_number(out, ',', cost->total);
	fputc(',', out);
	put_place(out, cost->file, cost->line);
	fputs(",[", out);
	for (size_t i = 0; i < HOT_LINE_COUNT && cost->lines[i].self; i++) {
		fputs(i ? ",[" : "[", out);
		put_place(out, cost->lines[i].file, cost->lines[i].line);
		put_number(out, ',', cost->lines[i].self);
		fputc(']', out);
	}
	fputs("]]", out);
}

/* The `most` hottest functions, then as many again that have 1% with their callees. */
static size_t put_functions(FILE *out, const struct call_tree *tree, size_t most)
{
	g_autoptr(GArray) costs = call_tree_functions(tree);
	size_t count = 0;
	fprintf(out, ",\"function_count\":%u,\"functions\":[", costs->len);
	for (guint i = 0; i < costs->len && count < 2 * most; i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		if (i >= most && cost->total < call_tree_total(tree) / 100)
			continue;
		if (count++)
			fputc(',', out);
		put_function(out, cost);
	}
	fputc(']', out);
	return count;
}

static void open_element(FILE *out, const char *id)
{
	fprintf(out, "<script type=\"application/json\" id=\"%s\">{", id);
}

void html_put_profile(FILE *out, const char *id, const struct call_tree *tree,
		      struct html_budget *budget)
{
	size_t share = budget->rows / MAX(budget->profiles, 1);
	share = CLAMP(share, LEAST_ROWS_PER_PROFILE, MOST_ROWS_PER_PROFILE);
	g_autoptr(Outline) outline = outline_new(
		tree, &(struct outline_request){ .most_rows = share, .wants_node_rows = true });
	open_element(out, id);
	put_labels(out, outline);
	g_autofree struct page_row *places = put_rows(out, outline);
	put_row_lines(out, tree, outline, places);
	size_t functions = put_functions(out, tree, MIN(share / ROWS_PER_FUNCTION, MOST_FUNCTIONS));
	fprintf(out, ",\"left_out\":%u}</script>\n", outline->left_out);
	g_autofree uint32_t *rows = find_page_rows(tree, outline, places);
	html_put_breakdown(out, id, tree, rows, share);
	budget->rows -= MIN(budget->rows, outline->row_count + functions * ROWS_PER_FUNCTION);
	budget->profiles--;
}

void html_put_missing_profile(FILE *out, const char *id, const char *reason)
{
	open_element(out, id);
	fputs("\"error\":", out);
	json_put_text(out, reason);
	fputs("}</script>\n", out);
}
