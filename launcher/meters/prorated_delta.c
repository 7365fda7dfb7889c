#include "meters/prorated_delta.h"

/* The edges of a window lie a handshake away from the readings, so nearly all is all. */
static double share_of(double inside, double elapsed)
{
	double share = elapsed > 0 ? inside / elapsed : 0;
	return share > 0.999 ? 1 : share;
}

bool booking_add(const struct window *window, struct booking *booking, struct position *last,
		 const struct position *now)
{
	double elapsed = (double)(int64_t)(now->time - last->time);
	double inside = CLAMP(now->inside - last->inside, 0, MAX(elapsed, 0)), tentative = 0;
	if (window->lingering_since && now->time > window->lingering_since)
		tentative = MIN(inside, (double)(now->time - window->lingering_since));
	double share = share_of(inside - tentative, elapsed);
	amounts_add_change(&booking->kept, &last->reading, &now->reading, share);
	amounts_add_change(&booking->tentative, &last->reading, &now->reading,
			   share_of(tentative, elapsed));
	booking->kept_ticks += inside - tentative;
	booking->tentative_ticks += tentative;
	*last = *now;
	return inside > 0;
}

void booking_confirm(struct booking *booking)
{
	amounts_add(&booking->kept, &booking->tentative);
	booking->kept_ticks += booking->tentative_ticks;
	booking->tentative = (struct amounts){ 0 };
	booking->tentative_ticks = 0;
}
