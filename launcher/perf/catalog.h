/* The events that exist on this machine. */
#ifndef PERF_CATALOG_H
#define PERF_CATALOG_H

#include <glib.h>
#include <stdbool.h>

struct catalog_event {
	char *name;
	const char *kind;
	char *label;  /* or NULL */
	char *reason; /* why it cannot be counted, or NULL */
};

/*
 * An array of struct catalog_event, with each kind together; every event has been tried. With a
 * `word`, only those that have it in their name or label.
 */
GPtrArray *event_catalog(bool with_vendor_events, const char *word);

#endif
