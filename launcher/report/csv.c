#include "report/csv.h"

#include "flamegraph/folded.h"
#include "flamegraph/functions.h"
#include "flamegraph/printable.h"
#include "store/result.h"

#include <math.h>
#include <string.h>

/* The members of a point that are flattened into columns such as perf.cycles, in this order. */
static const char *const figure_groups[] = {
	"failed_runs", "hardware", "operations", "window",	     "time",
	"perf",	       "coverage", "derived",	 "bandwidth",	     "io",
	"peak_memory", "fairness", "scaling",	 "characterization", "regions",
};

struct sheet {
	GPtrArray *headings;
	GHashTable *columns; /* heading to its index plus one */
	GPtrArray *rows;     /* each an array of borrowed cJSON values, by column */
};

static void put_text(FILE *out, const char *text)
{
	g_autofree char *shown = printable(text ?: "");
	/* A spreadsheet runs a cell that starts so as a formula, even in quotes. */
	const char *first = shown + strspn(shown, " ");
	const char *guard = *first && strchr("=+-@", *first) ? "'" : "";
	if (!strpbrk(shown, ",;\"")) {
		fprintf(out, "%s%s", guard, shown);
		return;
	}
	g_autoptr(GString) quoted = g_string_new(shown);
	g_string_replace(quoted, "\"", "\"\"", 0);
	fprintf(out, "\"%s%s\"", guard, quoted->str);
}

static void put_value(FILE *out, const cJSON *value)
{
	if (cJSON_IsString(value))
		put_text(out, cJSON_GetStringValue(value));
	else if (cJSON_IsBool(value))
		fputs(cJSON_IsTrue(value) ? "true" : "false", out);
	else if (isfinite(cJSON_GetNumberValue(value)))
		fprintf(out, "%.15g", cJSON_GetNumberValue(value));
}

/* Sets a cell of the last row. */
static void set_cell(struct sheet *sheet, const char *heading, const cJSON *value)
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
	row->pdata[end - 1] = (void *)value;
}

/* Lists have no place in a cell; they stay in the JSON. */
static void set_cells(struct sheet *sheet, const char *heading, const cJSON *value)
{
	if (!cJSON_IsObject(value)) {
		if (value && !cJSON_IsArray(value) && !cJSON_IsNull(value))
			set_cell(sheet, heading, value);
		return;
	}
	for (const cJSON *member = value->child; member; member = member->next) {
		g_autofree char *path =
			g_strconcat(heading, *heading ? "." : "", member->string, NULL);
		set_cells(sheet, path, member);
	}
}

static void add_row(struct sheet *sheet, const cJSON *result, const cJSON *point)
{
	static const char *const always[] = { "median", "low", "high", "speedup" };
	const cJSON *config = json_get(result, "config");
	const cJSON *summary = json_members(point, "summary");
	g_ptr_array_add(sheet->rows, g_ptr_array_new());
	set_cell(sheet, "name", json_get(config, "name"));
	set_cell(sheet, "threads", json_get(point, "thread_cnt"));
	set_cell(sheet, "unit", json_get(result, "unit"));
	for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
		set_cell(sheet, always[i], json_get(summary, always[i]));
	set_cells(sheet, "", summary);
	set_cell(sheet, "config.time", json_get(config, "time"));
	set_cells(sheet, "config", json_members(config, "params"));
	for (size_t i = 0; i < G_N_ELEMENTS(figure_groups); i++)
		set_cells(sheet, figure_groups[i], json_get(point, figure_groups[i]));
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
			put_value(out, column < row->len ? row->pdata[column] : NULL);
			fputc(column + 1 < width ? ',' : '\n', out);
		}
	}
}

void csv_write_results(const cJSON *results, FILE *out)
{
	g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) rows =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct sheet sheet = { headings, columns, rows };
	const cJSON *result, *point;
	cJSON_ArrayForEach(result, results)
		cJSON_ArrayForEach(point, json_items(result, "bench_results"))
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
