/* The vendors' own event names, through libpfm4. It is loaded when first needed. */
#ifndef PERF_NATIVE_H
#define PERF_NATIVE_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

enum native_outcome {
	NATIVE_UNKNOWN,	  /* no CPU has such an event */
	NATIVE_MISTYPED,  /* this CPU has it, but not with these masks; `text` says why */
	NATIVE_ELSEWHERE, /* it cannot be counted here; `text` says why */
	NATIVE_ENCODED,	  /* `text` is its description */
};

/*
 * Sets the type, the configs, and the exclude bits that the name's own :u or :k asks for; also for
 * another CPU's event, if the name says whose it is.
 */
enum native_outcome native_event_encode(const char *name, struct perf_event_attr *attr,
					char **text);

/* Calls `visit` for each EVENT:MASK of this machine's cores. */
void native_events_visit(void (*visit)(const char *name, const char *description, void *data),
			 void *data);

#endif
