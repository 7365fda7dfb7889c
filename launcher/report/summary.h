/* The terminal summary of a result folder. The more configurations it has, the less each gets. */
#ifndef REPORT_SUMMARY_H
#define REPORT_SUMMARY_H

#include <stdio.h>

#include "model/result.h"

/* Without a directory, it names no files. */
void summary_print(FILE *file, const char *directory, const struct result_list *results);

#endif
