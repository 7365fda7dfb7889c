/*
 * The JSON of services that track results from commit to commit. A point without a result is an
 * error: left out, it would let a broken benchmark pass.
 */
#ifndef REPORT_DASHBOARDS_H
#define REPORT_DASHBOARDS_H

#include "model/result.h"

#include <stdio.h>

/* For github-action-benchmark's tools customSmallerIsBetter and customBiggerIsBetter. */
bool github_benchmark_write(const struct result_list *results, FILE *out, GError **error);
/* Versions 0 and 1 of the Bencher Metric Format. A project reads only one of them. */
bool bencher_write(const struct result_list *results, FILE *out, GError **error);
bool bencher_v1_write(const struct result_list *results, FILE *out, GError **error);

#endif
