/*
 * Where threads were blocked. Now and then we look at those that sleep inside the window, from
 * outside and without waking them; the kernel's accounting says how long each was blocked in all.
 */
#ifndef METERS_WAITS_H
#define METERS_WAITS_H

#include "meters/samples.h"
#include "meters/usage_report.h"

struct waits;

struct waits *waits_new(struct samples *samples);
void waits_free(struct waits *waits);

/* Looks, unless that would take more than its share of our time. */
void waits_poll(struct waits *waits);

/* As a window_listener's. */
void waits_forget(struct waits *waits, struct thread *thread);

void waits_harvest(struct waits *waits, struct thread *thread, struct thread_verdict verdict);
/* Makes `profiles->wait` and `->idle`, and starts afresh. */
void waits_collect(struct waits *waits, struct run_profiles *profiles);

#endif
