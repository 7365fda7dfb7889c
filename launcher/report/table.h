/* A table of text. A column appears with its first cell, so one that nothing fills is not shown. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct code_place;
struct point;
struct table;

struct table *table_new(void);
void table_free(struct table *table);
typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_start_row(struct table *table);
/* Starts a row with a thread count; 0 means that none was asked for. */
void table_start_threads_row(struct table *table, const struct point *point);
/* A cell of the current row: a figure, set to the right, or words, set to the left. */
void table_number(struct table *table, const char *heading, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void table_words(struct table *table, const char *heading, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Two cells: the function's name, and its hottest line. */
void table_function(struct table *table, const char *heading, const struct code_place *function);
/* The same, with the callee in which it spends its time; that may be NULL. */
void table_function_calling(struct table *table, const char *heading,
			    const struct code_place *function, const char *call);

/* For other formats. Row 0 has the headings, and is not counted. A cell is printable. */
guint table_column_count(const struct table *table);
guint table_row_count(const struct table *table);
const char *table_cell(const struct table *table, guint row, guint column);
bool table_has_words(const struct table *table, guint column);

/* Whether it has no column but the first, which names the rows. */
bool table_is_empty(const struct table *table);
/* A table too wide for a terminal is turned; if that is too wide as well, it goes on below. */
void table_print(const struct table *table, FILE *file);
/* The same after an empty line, which an empty table does not get. */
void table_print_apart(const struct table *table, FILE *file);
void table_print_markdown(const struct table *table, FILE *file);

/* Text in which Markdown and HTML find no markup. */
char *markdown_text(const char *bytes);

#endif
