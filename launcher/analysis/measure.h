/* What a run's result is: its score, else its operations per second, else its window's length. */
#ifndef ANALYSIS_MEASURE_H
#define ANALYSIS_MEASURE_H

#include "base/json.h"
#include "model/result.h"

bool json_run_succeeded(const cJSON *run);
/*
 * The "failure" of a run that we were told to end. It says nothing of the target, so is made up
 * for.
 */
#define RUN_INTERRUPTED "interrupted"
bool run_was_interrupted(const cJSON *run);
double run_seconds(const cJSON *run);
/*
 * The operations in a run of the point: those that the user stated, else those that were counted.
 */
double run_operations(const cJSON *result, const cJSON *point, const cJSON *run);

/* Sets the result's "measure" and "unit", and each run's "result" or the reason for none. */
void measure_derive(cJSON *result);

enum measure_kind measure_of(const cJSON *result);
bool measure_lower_is_better(const cJSON *result);
/* A result as work per second, in some unit: higher is better. */
double measure_speed(const cJSON *result, double value);

#endif
