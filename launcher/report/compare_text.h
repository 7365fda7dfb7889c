/* A comparison in words and tables. Both take what comparison_derive made, and fit folder_write. */
#ifndef REPORT_COMPARE_TEXT_H
#define REPORT_COMPARE_TEXT_H

#include <stdio.h>

void compare_print_text(FILE *file, const void *comparison);
void compare_print_markdown(FILE *file, const void *comparison);

#endif
