#include "meters/usage/prorated_delta.h"

/*
 * A reading is taken a message's round trip away from the window's edge that prompted it. So a
 * share just below 1 is rounded up, lest an exact count pass for an estimate.
 */
static double share_of(double inside, double elapsed)
{
	double share = elapsed > 0 ? inside / elapsed : 0;
	return share > 0.999 ? 1 : share;
}

bool prorated_delta_add(struct prorated_delta *delta, struct timed_reading *last,
			const struct timed_reading *now, uint64_t tentative_since)
{
	double elapsed = (double)(int64_t)(now->time - last->time);
	double inside = CLAMP(now->inside - last->inside, 0, MAX(elapsed, 0)), tentative = 0;
	if (tentative_since && now->time > tentative_since)
		tentative = MIN(inside, (double)(now->time - tentative_since));
	double share = share_of(inside - tentative, elapsed);
	usage_totals_add_change(&delta->kept, &last->reading, &now->reading, share);
	usage_totals_add_change(&delta->tentative, &last->reading, &now->reading,
				share_of(tentative, elapsed));
	delta->kept_ticks += inside - tentative;
	delta->tentative_ticks += tentative;
	*last = *now;
	return inside > 0;
}

void prorated_delta_confirm(struct prorated_delta *delta)
{
	usage_totals_add(&delta->kept, &delta->tentative);
	delta->kept_ticks += delta->tentative_ticks;
	delta->tentative = (struct usage_totals){ 0 };
	delta->tentative_ticks = 0;
}
