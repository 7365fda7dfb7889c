#include "report/csv.h"

#include "base/json.h"
#include "flamegraph/folded.h"
#include "flamegraph/functions.h"
#include "flamegraph/printable.h"
#include "report/metrics.h"
#include "store/model_json.h"

/* The columns after the parameters, in order. Metrics that are not named here follow them. */
static const char *const column_groups[] = {
	"failed_runs", "hardware", "operations",       "window",  "time",
	"counts",      "derived",  "bandwidth",	       "io",	  "peak_memory",
	"fairness",    "scaling",  "characterization", "regions",
};

struct sheet {
	GPtrArray *headings;
	GHashTable *columns; /* heading to its index plus one */
	GPtrArray *rows;     /* each an array of cells, by column; an empty cell is NULL */
};

static char *text_cell(const char *text)
{
	g_autofree char *shown = printable(text ?: "");
	/* A spreadsheet runs a cell that starts with one of these as a formula, even in quotes. */
	const char *first = shown + strspn(shown, " ");
	const char *guard = *first && strchr("=+-@", *first) ? "'" : "";
	if (!strpbrk(shown, ",;\""))
		return g_strconcat(guard, shown, NULL);
	g_autoptr(GString) quoted = g_string_new(shown);
	g_string_replace(quoted, "\"", "\"\"", 0);
	return g_strdup_printf("\"%s%s\"", guard, quoted->str);
}

static void put_text(FILE *out, const char *text)
{
	g_autofree char *cell = text_cell(text);
	fputs(cell, out);
}

static char *number_cell(double number)
{
	return isfinite(number) ? g_strdup_printf("%.15g", number) : NULL;
}

/* NULL for a null, a list or an object. */
static char *value_cell(const cJSON *value)
{
	if (cJSON_IsBool(value))
		return g_strdup(cJSON_IsTrue(value) ? "true" : "false");
	return cJSON_IsString(value) ? text_cell(value->valuestring)
				     : number_cell(cJSON_GetNumberValue(value));
}

/* Takes a cell of the last row. The column is added even for an empty cell. */
static void set_cell(struct sheet *sheet, const char *heading, char *cell)
{
	guint end = GPOINTER_TO_UINT(g_hash_table_lookup(sheet->columns, heading));
	if (!end) {
		char *kept = g_strdup(heading);
		g_ptr_array_add(sheet->headings, kept);
		end = sheet->headings->len;
		g_hash_table_insert(sheet->columns, kept, GUINT_TO_POINTER(end));
	}
	GPtrArray *row = sheet->rows->pdata[sheet->rows->len - 1];
	g_ptr_array_set_size(row, (gint)MAX(row->len, end));
	g_free(row->pdata[end - 1]);
	row->pdata[end - 1] = cell;
}

/* An object gets a column for each member. Lists are left out. */
static void add_value(struct sheet *sheet, const char *heading, const cJSON *value)
{
	char *cell = value_cell(value);
	if (cell)
		set_cell(sheet, heading, cell);
	for (value = cJSON_IsObject(value) ? value->child : NULL; value; value = value->next) {
		g_autofree char *path = g_strconcat(heading, ".", value->string, NULL);
		add_value(sheet, path, value);
	}
}

static void add_member(struct sheet *sheet, const struct model_field *field, const void *parent)
{
	g_auto(Metrics) metrics = { 0 };
	metrics_add(&metrics, field, parent);
	FOR_EACH(metric, metrics) {
		g_autoptr(cJSON) value = scalar_to_json(metric->field, metric->member);
		add_value(sheet, metric->path, value);
	}
}

static void add_named(struct sheet *sheet, const struct model_type *type, const void *parent,
		      const char *name)
{
	FOR_EACH_FIELD(field, type) {
		if (g_str_equal(field->name, name))
			add_member(sheet, field, parent);
	}
}

static void add_row(struct sheet *sheet, const struct result *result, const struct point *point)
{
	g_ptr_array_add(sheet->rows, g_ptr_array_new_with_free_func(g_free));
	set_cell(sheet, "name", text_cell(result_name(result)));
	set_cell(sheet, point->counts_clients ? "clients" : "threads",
		 point->threads ? number_cell(point->threads) : NULL);
	set_cell(sheet, "unit", text_cell(result->unit));
	set_cell(sheet, "median", NULL);
	set_cell(sheet, "low", NULL);
	set_cell(sheet, "high", NULL);
	set_cell(sheet, "speedup", NULL);
	FOR_EACH_FIELD(field, summary_type())
		add_member(sheet, field, &point->summary);
	set_cell(sheet, "config.time", value_cell(json_get(result->config, "time")));
	add_value(sheet, "config", json_members(result->config, "params"));
	for (size_t i = 0; i < G_N_ELEMENTS(column_groups); i++) {
		add_named(sheet, point_type(), point, column_groups[i]);
		add_named(sheet, metrics_type(), &point->metrics, column_groups[i]);
	}
	FOR_EACH_FIELD(field, metrics_type()) {
		if (metric_is_generic(field))
			add_member(sheet, field, &point->metrics);
	}
}

static void put_sheet(const struct sheet *sheet, FILE *out)
{
	guint width = sheet->headings->len;
	for (guint column = 0; column < width; column++) {
		put_text(out, sheet->headings->pdata[column]);
		fputc(column + 1 < width ? ',' : '\n', out);
	}
	for (guint i = 0; i < sheet->rows->len; i++) {
		const GPtrArray *row = sheet->rows->pdata[i];
		for (guint column = 0; column < width; column++) {
			if (column < row->len && row->pdata[column])
				fputs(row->pdata[column], out);
			fputc(column + 1 < width ? ',' : '\n', out);
		}
	}
}

void csv_write_results(const struct result_list *results, FILE *out)
{
	g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) rows =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct sheet sheet = { headings, columns, rows };
	FOR_EACH(result, *results)
		FOR_EACH(point, result->points)
			add_row(&sheet, result, point);
	put_sheet(&sheet, out);
}

void csv_write_functions(const struct call_tree *tree, const struct profile_meaning *meaning,
			 FILE *out)
{
	g_autoptr(GArray) costs = call_tree_functions(tree);
	double whole = call_tree_total(tree);
	fputs("function,self,total,unit,self_share,total_share,file,line\n", out);
	for (guint i = 0; i < costs->len; i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		g_autofree char *name =
			g_strconcat(cost->name, frame_kind_suffixes[cost->kind], NULL);
		put_text(out, name);
		fprintf(out, ",%.0f,%.0f,%s,%.6g,%.6g,", cost->self * meaning->per_weight,
			cost->total * meaning->per_weight, meaning->unit, cost->self / whole,
			cost->total / whole);
		put_text(out, cost->file);
		fputc(',', out);
		if (cost->line)
			fprintf(out, "%u", cost->line);
		fputc('\n', out);
	}
}
