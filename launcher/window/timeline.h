/* Opens and closes that the launcher decides, and which hold for every thread. Times are ticks. */
#ifndef WINDOW_TIMELINE_H
#define WINDOW_TIMELINE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct interval {
	uint64_t from;
	uint64_t to;	 /* UINT64_MAX while it is open */
	uint64_t before; /* the length of all earlier ones */
};

/* A timeline is an array of intervals. */
GArray *timeline_new(void);

/* Returns whether that changed anything. A time before the last change counts as that change's. */
bool timeline_set(GArray *timeline, bool open, uint64_t time);
bool timeline_is_open(const GArray *timeline);
bool timeline_contains(const GArray *timeline, uint64_t time);
/* How long it has been open up to this time. */
uint64_t timeline_length(const GArray *timeline, uint64_t time);

/*
 * The length of windows that threads open for themselves. A thread is active from its first open
 * to its last close. The length is the time in which any thread is active, times the share of their
 * active time that they spend inside, and never less than one thread's own time inside.
 */
struct open_span {
	uint64_t first_open;
	uint64_t last_close;
	uint64_t inside;
};

/* Sorts the array. */
double activities_length(GArray *activities);

#endif
