/*
 * Sees who ends a wait. Any unlock or signal writes the word that the waiter sleeps on, so a
 * hardware watchpoint on that word, which fires once, gives the thread and its stack. It needs
 * perf_event, and nothing inside the target.
 */
#ifndef METERS_LOCKS_WATCH_H
#define METERS_LOCKS_WATCH_H

#include "meters/locks/evidence.h"

struct watch;

struct watch *watch_new(void);
void watch_free(struct watch *watch);

/* Watches one of the objects that threads wait for at this look, if one is due. */
void watch_start(struct watch *watch, struct evidence *evidence, const struct look *look,
		 uint32_t spun_on);
/* Ends that, and tells the object what was seen. */
void watch_finish(struct watch *watch, struct evidence *evidence);

#endif
