/* The checks of `doctor --verify`: one for each quantity on each path, as its JSON lists them. */
#ifndef DOCTOR_VERIFY_CHECKS_H
#define DOCTOR_VERIFY_CHECKS_H

#include "base/json.h"

#define CHECK_OK "ok"
#define CHECK_WRONG "wrong"
#define CHECK_FAILED "failed" /* the run that was to measure it */
#define CHECK_NOT_AVAILABLE "not available"

/* Appends a check, which has no status until one of the next two gives it one. */
cJSON *check_add(cJSON *checks, const char *path, const char *quantity);
void check_conclude(cJSON *check, const char *status, const char *reason);

struct expectation {
	double value;
	double least, most;
};
void check_compare(cJSON *check, double measured, struct expectation expected);

/* The status of the whole: wrong or failed if any is, and ok only if something was compared. */
const char *checks_status(const cJSON *checks);

/* The product's counts of the known loop. Describes the events that it uses in `events`. */
void check_counters(cJSON *checks, cJSON *events);

/* The bytes that each source sees of the stream. `machine` is as in a result's "env". */
void check_sources(cJSON *checks, const cJSON *machine, const char *pcm_url);
/* The same from the record of a run that streamed through a buffer of this size. */
void check_traffic(cJSON *checks, const char *source, const cJSON *run, double buffer_bytes);

#endif
