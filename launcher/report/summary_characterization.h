/* The summary's main figures of a characterization. */
#ifndef REPORT_SUMMARY_CHARACTERIZATION_H
#define REPORT_SUMMARY_CHARACTERIZATION_H

#include <stdio.h>

#include "model/result.h"

void summary_print_characterization(FILE *file, const struct point_list *points);

#endif
