#include "meters/prorated_delta.h"

/* The edges of a window lie a handshake away from the readings, so nearly all is all. */
static double share_of(double inside, double elapsed)
{
	double share = elapsed > 0 ? inside / elapsed : 0;
	return share > 0.999 ? 1 : share;
}

bool prorated_delta_add(const struct window *window, struct prorated_delta *prorated_delta,
			struct position *last, const struct position *now)
{
	double elapsed = (double)(int64_t)(now->time - last->time);
	double inside = CLAMP(now->inside - last->inside, 0, MAX(elapsed, 0)), tentative = 0;
	if (window->lingering_since && now->time > window->lingering_since)
		tentative = MIN(inside, (double)(now->time - window->lingering_since));
	double share = share_of(inside - tentative, elapsed);
	usage_totals_add_change(&prorated_delta->kept, &last->reading, &now->reading, share);
	usage_totals_add_change(&prorated_delta->tentative, &last->reading, &now->reading,
				share_of(tentative, elapsed));
	prorated_delta->kept_ticks += inside - tentative;
	prorated_delta->tentative_ticks += tentative;
	*last = *now;
	return inside > 0;
}

void prorated_delta_confirm(struct prorated_delta *prorated_delta)
{
	usage_totals_add(&prorated_delta->kept, &prorated_delta->tentative);
	prorated_delta->kept_ticks += prorated_delta->tentative_ticks;
	prorated_delta->tentative = (struct usage_totals){ 0 };
	prorated_delta->tentative_ticks = 0;
}
