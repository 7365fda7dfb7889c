/* Shares out what was used between two readings, by the time inside the window. */
#ifndef METERS_PRORATED_DELTA_H
#define METERS_PRORATED_DELTA_H

#include "meters/usage_totals.h"
#include "window/window.h"

/* Amounts, and those that count only if the window turns out to have gone on. */
struct booking {
	struct amounts kept;
	struct amounts tentative;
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
bool booking_add(const struct window *window, struct booking *booking, struct position *last,
		 const struct position *now);
/* The window did go on. */
void booking_confirm(struct booking *booking);

#endif
