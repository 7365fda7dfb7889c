/* What a program's markers, and the launcher's hooks, do. */
#ifndef PRELOAD_CORE_MARKS_H
#define PRELOAD_CORE_MARKS_H

#include "preload/core/tally.h"

#pragma GCC visibility push(hidden)

/* Between thread_enter and thread_leave. Marks nest: only the outermost pair is a window. */
static inline void marks_open(struct thread *thread)
{
	struct slot *slot = thread->slot;
	if (slot->depth++ > 0)
		return;
	slot->operations_before_last = slot->operations;
	tally_open(thread, &slot->marks, SOURCE_MARKS, slot->state | STATE_MARKED);
}

static inline void marks_close(struct thread *thread)
{
	struct slot *slot = thread->slot;
	if (unlikely(slot->depth == 0)) {
		slot->mismatches++;
		return;
	}
	if (--slot->depth > 0)
		return;
	tally_close(thread, &slot->marks, SOURCE_MARKS, slot->state & ~STATE_MARKED);
	uint64_t number = slot->marks.count - 1;
	if (unlikely(number < FIRST_WINDOWS)) {
		slot->first_windows[number][0] = slot->marks.last_open;
		slot->first_windows[number][1] = slot->marks.last_close;
	}
}

/* The members of shumai_agent_v1. */
void agent_begin(void);
void agent_end(void);
void agent_region_begin(const char *name);
void agent_region_end(const char *name);
void agent_add_ops(uint64_t count);
void agent_note(const char *key, const double *value);

/* Closes the regions that are open, each as a mismatch. */
void regions_close_all(struct thread *thread);

#pragma GCC visibility pop

#endif
