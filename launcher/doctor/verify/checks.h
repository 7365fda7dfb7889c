/* The checks of `doctor --verify`: one for each quantity on each path. */
#ifndef DOCTOR_VERIFY_CHECKS_H
#define DOCTOR_VERIFY_CHECKS_H

#include "model/model.h"

/* Appends a check, which is "not available" until one of the next two functions decides it. */
struct check *check_add(struct check_list *checks, const char *path, const char *quantity);
void check_conclude(struct check *check, enum check_status status, const char *reason);

struct expectation {
	double value;
	double least, most;
};
void check_compare(struct check *check, double measured, struct expectation expected);

/* The status of the whole: wrong or failed if any is, and ok only if something was compared. */
enum check_status checks_status(const struct check_list *checks);

/* The product's counts of the known loop. Describes the events that it uses in `events`. */
void check_counters(struct check_list *checks, struct verified_event_list *events);

/* The bytes that each source sees of the stream. */
void check_sources(struct check_list *checks, const struct environment *machine,
		   const char *pcm_url);
/* The same from the metrics of a run that streamed through a buffer of this size. */
void check_traffic(struct check_list *checks, const char *source, const struct metrics *run,
		   double buffer_bytes);

#endif
