/* Text for a terminal. Whatever names it holds, it cannot move the cursor or send a command. */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include <glib.h>
#include <stdio.h>

enum {
	TERMINAL_WIDTH = 100
};

/* A printable copy, cut to `width` columns with an ellipsis. NULL becomes "?". */
char *terminal_text_within(const char *bytes, int width);
/* The same for a function's or variable's name, which short_name shortens first. */
char *terminal_name_within(const char *name, int width);
int terminal_width_of(const char *text);

/* One paragraph, wrapped between words; lines after the first are indented. */
void terminal_print(FILE *file, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
