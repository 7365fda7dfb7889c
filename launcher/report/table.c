#include "report/table.h"

#include "flamegraph/printable.h"
#include "model/model.h"
#include "report/terminal.h"

enum {
	GAP = 2,
	WIDEST_CELL = 72, /* in the terminal; an export has the whole text */
};

struct column {
	char *heading;
	bool to_the_left;
	int width;
	GPtrArray *cells; /* the heading, then one per row; NULL or missing where a row has none */
};

struct table {
	GPtrArray *columns;
	guint rows;
};

static void column_free(void *data)
{
	struct column *column = data;
	g_ptr_array_unref(column->cells);
	g_free(column->heading);
	g_free(column);
}

struct table *table_new(void)
{
	struct table *table = g_new0(struct table, 1);
	table->columns = g_ptr_array_new_with_free_func(column_free);
	return table;
}

void table_free(struct table *table)
{
	g_ptr_array_unref(table->columns);
	g_free(table);
}

void table_start_row(struct table *table)
{
	table->rows++;
}

static void put(struct column *column, guint row, const char *bytes)
{
	char *text = printable(bytes);
	column->width = MAX(column->width, MIN(terminal_width_of(text), WIDEST_CELL));
	g_ptr_array_set_size(column->cells, (int)row);
	g_ptr_array_add(column->cells, text);
}

static struct column *column_under(struct table *table, const char *heading)
{
	for (guint i = 0; i < table->columns->len; i++) {
		struct column *column = table->columns->pdata[i];
		if (g_str_equal(column->heading, heading))
			return column;
	}
	struct column *column = g_new0(struct column, 1);
	column->heading = g_strdup(heading);
	column->cells = g_ptr_array_new_with_free_func(g_free);
	put(column, 0, heading);
	g_ptr_array_add(table->columns, column);
	return column;
}

G_GNUC_PRINTF(4, 0)
static void add_cell(struct table *table, const char *heading, bool to_the_left, const char *format,
		     va_list arguments)
{
	g_autofree char *bytes = g_strdup_vprintf(format, arguments);
	struct column *column = column_under(table, heading);
	column->to_the_left = to_the_left;
	put(column, table->rows, bytes);
}

void table_number(struct table *table, const char *heading, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add_cell(table, heading, false, format, arguments);
	va_end(arguments);
}

void table_words(struct table *table, const char *heading, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add_cell(table, heading, true, format, arguments);
	va_end(arguments);
}

void table_start_threads_row(struct table *table, const struct point *point)
{
	table_start_row(table);
	if (point->threads)
		table_number(table, point->counts_clients ? "clients" : "threads", "%d",
			     point->threads);
	else
		table_number(table, "threads", "as is");
}

void table_function_calling(struct table *table, const char *heading,
			    const struct code_place *function, const char *call)
{
	enum {
		WIDTH = 54,
		CALL_WIDTH = 22
	};
	g_autofree char *callee = terminal_name_within(call, CALL_WIDTH);
	g_autofree char *suffix = call ? g_strdup_printf(" (in %s)", callee) : g_strdup("");
	g_autofree char *name =
		terminal_name_within(function->name, WIDTH - terminal_width_of(suffix));
	table_words(table, heading, "%s%s", name, suffix);
	if (!function->file || !function->line)
		return;
	g_autofree char *base = g_path_get_basename(function->file);
	g_autofree char *source = terminal_text_within(base, 20);
	table_words(table, "hottest line", "%s:%d", source, function->line);
}

void table_function(struct table *table, const char *heading, const struct code_place *function)
{
	table_function_calling(table, heading, function, NULL);
}

static const struct column *column_at(const struct table *table, guint index)
{
	return table->columns->pdata[index];
}

static const char *cell_at(const struct column *column, guint row)
{
	return row < column->cells->len && column->cells->pdata[row] ? column->cells->pdata[row]
								     : "-";
}

guint table_column_count(const struct table *table)
{
	return table->columns->len;
}

guint table_row_count(const struct table *table)
{
	return table->rows;
}

const char *table_cell(const struct table *table, guint row, guint column)
{
	return cell_at(column_at(table, column), row);
}

bool table_has_words(const struct table *table, guint column)
{
	return column_at(table, column)->to_the_left;
}

static void append_cell(GString *line, const struct column *column, guint row)
{
	g_autofree char *text = terminal_text_within(cell_at(column, row), WIDEST_CELL);
	int padding = column->width - terminal_width_of(text);
	int before = column->to_the_left ? 0 : padding;
	g_string_append_printf(line, "%*s%s%*s", GAP + before, "", text, padding - before, "");
}

static void print_band(const struct table *table, guint first, guint end, FILE *file)
{
	for (guint row = 0; row <= table->rows; row++) {
		g_autoptr(GString) line = g_string_new(NULL);
		append_cell(line, column_at(table, 0), row);
		for (guint i = first; i < end; i++)
			append_cell(line, column_at(table, i), row);
		fprintf(file, "%s\n", g_strchomp(line->str));
	}
}

bool table_is_empty(const struct table *table)
{
	return table->columns->len < 2;
}

static int width_of(const struct table *table)
{
	int width = 0;
	for (guint i = 0; i < table->columns->len; i++)
		width += GAP + column_at(table, i)->width;
	return width;
}

/* Prints a line for each column, if that fits. */
static bool print_turned(const struct table *table, FILE *file)
{
	g_autoptr(Table) turned = table_new();
	turned->rows = table->columns->len - 1;
	for (guint row = 0; row <= table->rows; row++) {
		struct column *column = g_new0(struct column, 1);
		column->cells = g_ptr_array_new_with_free_func(g_free);
		column->to_the_left = row == 0;
		g_ptr_array_add(turned->columns, column);
		for (guint i = 0; i < table->columns->len; i++)
			put(column, i, cell_at(column_at(table, i), row));
	}
	if (width_of(turned) > TERMINAL_WIDTH)
		return false;
	print_band(turned, 1, turned->columns->len, file);
	return true;
}

void table_print(const struct table *table, FILE *file)
{
	guint count = table->columns->len;
	if (width_of(table) > TERMINAL_WIDTH && print_turned(table, file))
		return;
	for (guint first = 1, end; first < count; first = end) {
		int width = 2 * GAP + column_at(table, 0)->width + column_at(table, first)->width;
		for (end = first + 1; end < count; end++) {
			width += GAP + column_at(table, end)->width;
			if (width > TERMINAL_WIDTH)
				break;
		}
		print_band(table, first, end, file);
	}
}

char *markdown_text(const char *bytes)
{
	g_autofree char *text = printable(bytes ? bytes : "?");
	GString *escaped = g_string_new(NULL);
	for (const char *c = text; *c; c++) {
		if (strchr("\\`*_[]<>|&~#$!@", *c))
			g_string_append_c(escaped, '\\');
		g_string_append_c(escaped, *c);
	}
	return g_string_free(escaped, false);
}

void table_print_apart(const struct table *table, FILE *file)
{
	if (!table_is_empty(table))
		fputc('\n', file);
	table_print(table, file);
}

void table_print_markdown(const struct table *table, FILE *file)
{
	for (guint row = 0; table->columns->len && row <= table->rows; row++) {
		for (guint i = 0; i < table->columns->len; i++) {
			g_autofree char *text = markdown_text(cell_at(column_at(table, i), row));
			fprintf(file, "| %s ", text);
		}
		fputs("|\n", file);
		if (row > 0)
			continue;
		for (guint i = 0; i < table->columns->len; i++)
			fputs(column_at(table, i)->to_the_left ? "|:---" : "|---:", file);
		fputs("|\n", file);
	}
}
