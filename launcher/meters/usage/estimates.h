/*
 * Corrects what a thread estimated from a share of its entries, by what it is known to have used in
 * all. Waits are too rare for such a share to hold them, and a reading takes so much longer than a
 * brief entry that most context switches that it sees fall outside the entry.
 */
#ifndef METERS_USAGE_ESTIMATES_H
#define METERS_USAGE_ESTIMATES_H

#include "meters/latency.h"
#include "meters/usage/totals.h"

/* What a thread used, inside and outside, between the readings that had any time inside. */
struct enclosing_usage {
	struct usage usage;
	double elapsed_ns;
};

void enclosing_usage_add(struct enclosing_usage *enclosing, const struct usage *before,
			 const struct usage *after, double elapsed_ns);

/* No estimate passes the total that it is a part of. */
void estimates_bound(struct usage_totals *estimate, const struct usage *whole);

/* Puts the thread's waits inside, as far as its overlong entries show that they were there. */
void estimates_place_waits(struct usage_totals *estimate, const struct enclosing_usage *enclosing,
			   const struct latency *entries, double inside_ns);

#endif
