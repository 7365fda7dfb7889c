/* What a wait means, by who waits for whom. */
#ifndef ANALYSIS_CAUSES_WAIT_KINDS_H
#define ANALYSIS_CAUSES_WAIT_KINDS_H

#include "analysis/evidence.h"

/* The looks at the threads may miss idle time, but hardly more than by this factor. */
enum {
	MOST_IDLE_PER_SEEN = 3
};

enum wait_kind {
	WAIT_HARMLESS,
	WAIT_LOCK,
	WAIT_DEPENDENCY,
	WAIT_IO,
	WAIT_IDLE,	  /* for work, or for the others to finish theirs */
	WAIT_UNEXPLAINED, /* for somebody who was not seen */
};

/* Waits of one kind with one object, or else at one function, add up to one cause. */
struct wait_group {
	enum wait_kind kind;
	const struct contended_lock *lock; /* at the end of the chain, or NULL */
	const struct thread_wait *longest;
	double slept, spun;	/* rates */
	double slept_by_extras; /* the part of `slept`, for a lock, of the extra threads */
	bool starves;		/* a lock that is known only by how it keeps some threads out */
};

/* An array of struct wait_group, the longest first and none harmless. It borrows from the run. */
GArray *wait_groups(const struct point_evidence *evidence);
GArray *wait_groups_with_harmless(const struct point_evidence *evidence);
void wait_groups_sort(GArray *groups);

/* Whether the two are the same cause, in two runs. */
bool wait_groups_match(const struct wait_group *a, const struct wait_group *b);

/* The workers' idle seconds beside this code, without their waits for exclusive locks. */
double idle_beside(const struct lone_place *place);
/* Whether this is one thread's code, beside which other workers hardly ran. */
bool runs_serially(const struct point_evidence *evidence, const struct lone_place *place);

#endif
