/* Shares out what was used between two readings, by the time inside the window. */
#ifndef METERS_PRORATED_DELTA_H
#define METERS_PRORATED_DELTA_H

#include "meters/usage_totals.h"
#include "window/window.h"

/* Amounts, and those that count only if the window turns out to have gone on. */
struct prorated_delta {
	struct usage_totals kept;
	struct usage_totals tentative;
	double kept_ticks;
	double tentative_ticks;
};

/* The last reading of something, and how long it had been inside by then. */
struct position {
	struct reading reading;
	uint64_t time;
	double inside;
};

/* Books the change from `last` to `now`, and moves `last` on. Returns whether any was inside. */
bool prorated_delta_add(const struct window *window, struct prorated_delta *prorated_delta,
			struct position *last, const struct position *now);
/* The window did go on. */
void prorated_delta_confirm(struct prorated_delta *prorated_delta);

#endif
