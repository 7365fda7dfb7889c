/*
 * --start-at and --stop-at. Each thread's start opens its own window and its stop closes that. A
 * stop on a thread that does not work this way closes the windows of the others.
 */
#ifndef PRELOAD_CORE_HOOK_PHASES_H
#define PRELOAD_CORE_HOOK_PHASES_H

#pragma GCC visibility push(hidden)

void hook_phase_starts(void);
void hook_phase_stops(void);

#pragma GCC visibility pop

#endif
