/* A loop in assembly, so that what each iteration does is known whatever the compiler. */
#ifndef DOCTOR_VERIFY_LOOP_H
#define DOCTOR_VERIFY_LOOP_H

#include <stdint.h>

/*
 * In each iteration. The counts differ, and there is also a store and a branch that is not taken,
 * so an event that counts something related gives another figure.
 */
enum {
	LOOP_INSTRUCTIONS = 10,
	LOOP_BRANCHES = 2,
	LOOP_LOADS = 3,
};

/* `iterations` is at least 1. */
void known_loop(uint64_t iterations);

#endif
