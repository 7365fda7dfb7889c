/* What the threads did in some spans of time, and hardly otherwise. */
#ifndef ANALYSIS_HOLDUP_H
#define ANALYSIS_HOLDUP_H

#include "model/result.h"

struct holdup {
	char *text; /* a clause such as "; meanwhile thread ... ran in ...", or "" */
	int tid;    /* a thread that is no worker, and ran or slept just then; or 0 */
};

/* The spans are in order. */
struct holdup holdup_find(const struct run *run, const struct run_profiles *profiles,
			  const struct time_span *spans, unsigned count);

static inline void holdup_clear(struct holdup *holdup)
{
	g_free(holdup->text);
}
typedef struct holdup Holdup;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holdup, holdup_clear)

/* A thread that stalls the others is not idle, however long it sleeps. Moves its waits to theirs.
 */
void holdup_clear_idle(int tid, struct run *run, struct run_profiles *profiles);

#endif
