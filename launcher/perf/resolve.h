/* From one event name to the perf events that it is made of. Nothing is opened here. */
#ifndef PERF_RESOLVE_H
#define PERF_RESOLVE_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "perf/cpu_kind.h"

enum {
	MAX_CORE_PMUS = 4
};

/* One summand of an event. On a hybrid CPU it has an attr for each kind of core that counts it. */
struct term {
	double factor;
	struct perf_event_attr attrs[MAX_CORE_PMUS];
	int attr_count;
	bool on_cores;		  /* the cores' PMUs count it */
	bool some_cores;	  /* not every kind of core does */
	int slots[MAX_CORE_PMUS]; /* for the list that holds it: each attr's counter */
};

struct event {
	char *name;
	GArray *terms; /* of struct term */
	char *label;   /* what it means on this CPU, or NULL */
	char *reason;  /* why it cannot be counted here, or NULL */
	struct perf_event_attr
		generic; /* what a generic name stands for, if a substitute counts it */
	bool denied;	 /* the reason is a missing permission */
	bool substituted;
	bool mode_typed; /* the name says whether the kernel's share counts */
};

/* What resolving needs to know of the machine. */
struct cores {
	GStrv pmus;
	enum cpu_kind kind;
};

struct cores cores_detect(void);
void cores_clear(struct cores *cores);
typedef struct cores Cores;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cores, cores_clear)

/* An error only for a name that is wrong on any machine. */
struct event *event_resolve(const struct cores *cores, const char *name, GError **error);
void event_free(struct event *event);
typedef struct event Event;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_free)

/* Appends a remark to the label. */
void event_note(struct event *event, const char *remark);

#endif
