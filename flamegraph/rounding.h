/* Whole counts from fractional weights, for the formats that have no others. */
#ifndef FLAMEGRAPH_ROUNDING_H
#define FLAMEGRAPH_ROUNDING_H

#include <math.h>
#include <stdint.h>

/*
 * Rounds each weight of a series, and carries the remainder, which starts at 0, to the next one.
 * So the counts of any stretch add up to its weight, give or take one, and whole weights stay.
 */
static inline uint64_t round_with_carry(double weight, double *carry)
{
	double whole = floor(weight);
	*carry += weight - whole;
	if (*carry >= 0.5) {
		*carry -= 1;
		whole += 1;
	}
	return whole < 0x1p63 ? (uint64_t)whole : INT64_MAX;
}

#endif
