/* The table of results as a `tabular` that pdflatex compiles without any package. */
#ifndef REPORT_LATEX_H
#define REPORT_LATEX_H

#include "model/result.h"

#include <stdio.h>

void latex_write_results(const struct result_list *results, FILE *out);

#endif
