/* A point: one thread count of a configuration, with its runs and what follows from them. */
#ifndef ANALYSIS_POINT_H
#define ANALYSIS_POINT_H

#include "analysis/statistics.h"
#include "base/json.h"

cJSON *point_new(int threads);

/* Sets all that follows from the point's own runs, whose results are known. */
void point_derive(const cJSON *result, cJSON *point);

/* 0 when no thread count was asked for. */
int point_threads(const cJSON *point);
/* Failed runs too; 0 for a NULL point. */
int point_run_count(const cJSON *point);
/* Those that count towards --repeat: all that were not interrupted. */
int json_point_finished_runs(const cJSON *point);
/* "NAME, 2 threads", or the name alone. */
char *json_point_label(const cJSON *result, const cJSON *point);
/* The runs that succeeded, as a list that borrows them. */
GPtrArray *point_good_runs(const cJSON *point);
/* Their results, in the order in which they ran. */
GArray *point_values(const cJSON *point);
struct estimate point_median(const cJSON *point);
/* The run whose result is nearest the median, or NULL. */
const cJSON *json_point_typical_run(const cJSON *point);

/* The threads that were asked for, over all merged ranks. */
double json_point_workers(const cJSON *result, const cJSON *point);
/* CPU seconds per operation, unit of score or run: whichever the result measures work in. */
double point_cpu_per_work(const cJSON *result, const cJSON *point);

/* How many CPUs the point's runs could use, by affinity and quota; NAN if that is not known. */
double json_point_usable_cpus(const cJSON *result, const cJSON *point);

#endif
