/* Corrects the waits in language runtimes, once generated code has its names. */
#ifndef METERS_LOCKS_RUNTIME_WAITS_H
#define METERS_LOCKS_RUNTIME_WAITS_H

#include "meters/locks/places.h"

/*
 * Gives the waits for a `struct parking_lock` objects of their own, apart from what else their
 * threads slept for. Takes the holder from those for a collector, and drops those for a perf map.
 */
void runtime_waits_settle(struct evidence *evidence, struct places *places);

#endif
