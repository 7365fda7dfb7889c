#include "meters/locks/watch.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "meters/locks/blame.h"
#include "perf/open.h"
#include "perf/record.h"
#include "perf/ring.h"

enum {
	WATCHED_THREADS = 4,
	STACK_COPY = 16 << 10,
	/* Once an object has been hit this often, it is watched at one look in LOOKS_APART. */
	ENOUGH_HITS = 8,
	LOOKS_APART = 8,
};

struct watch {
	struct ring rings[WATCHED_THREADS];
	unsigned count;
	uint32_t object;
};

struct watch *watch_new(void)
{
	return g_new0(struct watch, 1);
}

static void close_rings(struct watch *watch)
{
	while (watch->count)
		ring_unmap(&watch->rings[--watch->count]);
}

void watch_free(struct watch *watch)
{
	close_rings(watch);
	g_free(watch);
}

static void watch_thread(struct watch *watch, const struct object *object, pid_t tid)
{
	bool is_pair = object->has_glibc_layout &&
		       (object->kind == LOCK_CONDITION || object->kind == LOCK_RWLOCK);
	uint64_t length = is_pair ? HW_BREAKPOINT_LEN_8 : HW_BREAKPOINT_LEN_4;
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					.bp_type = HW_BREAKPOINT_W,
					.bp_addr = object->word & ~(length - 1),
					.bp_len = length,
					.sample_period = 1,
					.sample_type = FULL_SAMPLE_TYPE,
					.sample_regs_user = perf_user_registers,
					.sample_stack_user = STACK_COPY,
					.exclude_callchain_user = true,
					.exclude_kernel = true,
					.exclude_hv = true,
					.use_clockid = true,
					.clockid = CLOCK_MONOTONIC_RAW,
					.disabled = true };
	int fd = perf_open(&attr, tid, -1, -1);
	if (fd < 0)
		return;
	if (!ring_map(&watch->rings[watch->count], fd, MAX(2 * STACK_COPY, getpagesize()))) {
		close(fd);
		return;
	}
	watch->count++;
	ioctl(fd, PERF_EVENT_IOC_REFRESH, 1);
}

static bool is_due(struct evidence *evidence, const struct look *look, uint32_t id)
{
	struct object *object = object_at(&evidence->objects, id);
	return object->space && evidence->looks >= object->next_watch && look->threads->len > 1;
}

static uint32_t choose_object(struct evidence *evidence, const struct look *look, uint32_t spun_on)
{
	uint32_t chosen = spun_on && is_due(evidence, look, spun_on) ? spun_on : 0;
	int count = chosen != 0;
	FOR_EACH_IN_ARRAY(struct thread_state, thread, look->threads) {
		uint32_t id = thread->doing.object;
		if (id && thread->has_run && is_due(evidence, look, id) &&
		    g_random_int_range(0, ++count) == 0)
			chosen = id;
	}
	return chosen;
}

/* Those that run are watched first, and then those that have run lately. */
static void watch_threads(struct watch *watch, const struct object *object, const struct look *look,
			  bool running)
{
	const GArray *threads = look->threads;
	const struct thread_state *waiter = look_find(look, object->tid);
	guint start = g_random_int();
	for (guint i = 0; waiter && i < threads->len && watch->count < WATCHED_THREADS; i++) {
		const struct thread_state *thread =
			&g_array_index(threads, struct thread_state, (start + i) % threads->len);
		if ((thread->doing.activity == ACTIVITY_RUNNING) == running && thread->has_run &&
		    thread->doing.object != watch->object &&
		    (thread->pid == waiter->pid || object->shared))
			watch_thread(watch, object, thread->doing.tid);
	}
}

void watch_start(struct watch *watch, struct evidence *evidence, const struct look *look,
		 uint32_t spun_on)
{
	watch->object = choose_object(evidence, look, spun_on);
	if (!watch->object)
		return;
	const struct object *object = object_at(&evidence->objects, watch->object);
	watch_threads(watch, object, look, true);
	if (!object_is_exclusive(object))
		watch_threads(watch, object, look, false);
}

/* Adds the stack of the ring's sample to the object's writers, and returns its thread or 0. */
static pid_t take_hit(struct objects *objects, struct object *object, const struct ring *ring)
{
	struct samples *samples = objects->samples;
	struct perf_record record;
	const struct perf_event_header *header = ring->tail < ring->head ? ring_peek(ring) : NULL;
	if (!header || !perf_record_parse(header, header->size, &record) ||
	    record.type != PERF_RECORD_SAMPLE || !record.sample.has_user_state)
		return 0;
	struct process *process = tasks_find_process(samples->window->tasks, record.pid);
	if (!process)
		return 0;
	enum unwind_end end = samples_unwind(samples, process, &record.sample.snapshot);
	uint32_t stack = stacks_from_chain(samples->stacks, &samples->chain, end);
	/* A waiter that was signalled earlier writes the word too, as it takes its signal. */
	if (object->kind != LOCK_BARRIER && !object_is_exclusive(object) &&
	    objects_waiting_function(objects, stack).waits)
		return 0;
	unsigned place = 0;
	while (place < object->writer_count && object->writers[place] != stack)
		place++;
	if (place == object->writer_count && place < KEPT_WRITERS)
		object->writers[object->writer_count++] = stack;
	return record.tid;
}

void watch_finish(struct watch *watch, struct evidence *evidence)
{
	if (!watch->count)
		return;
	struct object *object = object_at(&evidence->objects, watch->object);
	uint64_t earliest = UINT64_MAX;
	for (struct ring *ring = watch->rings; ring < watch->rings + watch->count; ring++) {
		ring_refresh(ring);
		pid_t tid = take_hit(&evidence->objects, object, ring);
		if (tid && ring_next_time(ring) < earliest) {
			earliest = ring_next_time(ring);
			object->last_writer = tid;
		}
	}
	close_rings(watch);
	*(earliest == UINT64_MAX ? &object->misses : &object->hits) += 1;
	bool is_known = object->hits >= ENOUGH_HITS;
	object->next_watch = evidence->looks + (is_known ? LOOKS_APART : object->misses);
}
