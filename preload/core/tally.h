/* Entering and leaving, for marks and regions alike. The fast paths make no system call. */
#ifndef PRELOAD_CORE_TALLY_H
#define PRELOAD_CORE_TALLY_H

#include "preload/core/threads.h"

#pragma GCC visibility push(hidden)

/* Reads the thread's figures and tells the launcher, as far as is due. Returns the time after. */
uint64_t tally_open_slowly(struct thread *thread, struct tally *tally, enum window_source source);
void tally_close_slowly(struct thread *thread, struct tally *tally, enum window_source source,
			uint64_t length, uint64_t now);
void log_touch_next_page(struct thread *thread);

/*
 * Records the thread's new state. A sample interrupts for longer than `brief_ticks`, so in a run
 * of briefer states none was taken, and one entry can stand for them all.
 */
static inline void log_state(struct thread *thread, uint64_t now, uint32_t state)
{
	struct slot *slot = thread->slot;
	uint64_t count = slot->log_count;
	bool brief = now - slot->last_event < agent.shared->brief_ticks;
	if (brief && slot->last_was_brief) {
		uint64_t *last = &slot->log[(count - 1) % LOG_ENTRIES];
		__atomic_store_n(last, (*last & ~(uint64_t)STATE_MASK) | state, __ATOMIC_RELAXED);
	} else {
		slot->log[count % LOG_ENTRIES] = (now - agent.shared->epoch) << STATE_BITS | state;
		__atomic_store_n(&slot->log_count, ++count, __ATOMIC_RELEASE);
		if (unlikely(count % 512 == 0 && count < LOG_ENTRIES))
			log_touch_next_page(thread);
	}
	slot->last_was_brief = brief;
	slot->last_event = now;
	slot->state = state;
}

/* Whether the launcher must hear of a window on this source before it opens. */
static inline bool source_needs_arming(enum window_source source)
{
	return agent.shared->armed < source && source >= agent.shared->weakest_source;
}

/* `source` is SOURCE_NONE for a region inside another. */
static inline void tally_open(struct thread *thread, struct tally *tally, enum window_source source,
			      uint32_t state)
{
	uint64_t now = agent_now();
	if (unlikely(tally->skip-- == 0 || now >= tally->read_by || source_needs_arming(source)))
		now = tally_open_slowly(thread, tally, source);
	tally->opened_at = now;
	log_state(thread, now, state);
}

/*
 * An entry of a region has several parts if a region around it ends first. Its latency is recorded
 * with the last part; `earlier` is the length of those before. Returns the length so far.
 */
static inline uint64_t tally_close_part(struct thread *thread, struct tally *tally,
					enum window_source source, uint32_t state, uint64_t earlier,
					bool is_last)
{
	uint64_t now = agent_now();
	const struct shared *shared = agent.shared;
	uint64_t from =
		tally->opened_at > shared->bounds_open ? tally->opened_at : shared->bounds_open;
	uint64_t to = now < shared->bounds_close ? now : shared->bounds_close;
	uint64_t length = to - from;
	bool whole = length == now - tally->opened_at;
	tally->opened_at = 0;
	if (likely(to >= from)) {
		if (unlikely(tally->count++ == 0)) {
			tally->first_open = from;
			tally->shortest = UINT64_MAX;
		}
		tally->inside += length;
		tally->last_open = from;
		tally->last_close = to;
		earlier += length;
		if (is_last) {
			tally->shortest = earlier < tally->shortest ? earlier : tally->shortest;
			tally->longest = earlier > tally->longest ? earlier : tally->longest;
			tally->histogram[histogram_bucket(earlier)]++;
		}
	}
	log_state(thread, now, state);
	if (unlikely(tally->weight))
		tally_close_slowly(thread, tally, source, whole ? length : UINT64_MAX, now);
	return earlier;
}

static inline void tally_close(struct thread *thread, struct tally *tally,
			       enum window_source source, uint32_t state)
{
	tally_close_part(thread, tally, source, state, 0, true);
}

#pragma GCC visibility pop

#endif
