/* The summary's account of the CPU profile. */
#ifndef REPORT_SUMMARY_PROFILE_H
#define REPORT_SUMMARY_PROFILE_H

#include <stdio.h>

#include "model/result.h"

void summary_print_hottest_table(FILE *file, const struct point *point);
void summary_print_hottest_line(FILE *file, const struct point *point);
/* With `only_faults`, it prints nothing unless samples were lost, throttled or truncated. */
void summary_print_sampling(FILE *file, const struct result *result, bool only_faults);
/* The functions that allocated the most bytes, under --heap. */
void summary_print_allocators(FILE *file, const struct point *point);

#endif
