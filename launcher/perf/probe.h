/* Finding out, by opening it, whether and how an event can be counted by this user. */
#ifndef PERF_PROBE_H
#define PERF_PROBE_H

#include "perf/resolve.h"

/*
 * Leaves each attr in a form that opens, in user mode alone where the kernel's share is denied,
 * and says so in the label. Drops the kinds of core that lack the event. Sets the event's reason
 * if it cannot be counted.
 */
void event_probe(const struct cores *cores, struct event *event);

#endif
