#include "model/locks.h"

static int larger_first(double a, double b)
{
	return (a < b) - (a > b);
}

int contended_lock_order(const struct contended_lock *a, const struct contended_lock *b)
{
	return larger_first(a->slept + a->spun + a->calls, b->slept + b->spun + b->calls);
}

int lock_site_order(const struct lock_site *a, const struct lock_site *b)
{
	return larger_first(a->seconds, b->seconds);
}

int lone_place_order(const struct lone_place *a, const struct lone_place *b)
{
	return larger_first(a->idle, b->idle);
}
