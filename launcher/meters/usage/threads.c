#include "meters/usage/threads.h"

#include "base/clock.h"
#include "meters/usage/counter_set.h"
#include "meters/usage/own_readings.h"
#include "meters/usage/unseen.h"

struct thread_usage {
	struct timed_reading last;
	struct usage raw; /* as the kernel gave it, the agent's own work included */
	struct prorated_delta delta;
	struct enclosing_usage enclosing;
	struct counter_set *counters;
	struct marker_counts marker_counts;
	double inside_at_end;
	bool closed; /* its last reading has been taken */
};

static void free_usage(void *part)
{
	g_clear_pointer(&((struct thread_usage *)part)->counters, counter_set_close);
	g_free(part);
}

static const struct part_type thread_part = { sizeof(struct thread_usage), free_usage };

static struct thread_usage *usage_of(const struct thread_reader *reader, struct thread *thread)
{
	struct thread_usage *usage = task_part(&thread->parts, &thread_part);
	if (!usage->last.time)
		usage->last = reading_at_birth(
			thread->born,
			window_followed_ticks(reader->window, thread->process, thread->born));
	return usage;
}

/* Whether the perf events of a thread that marks are ours to count. */
static bool leaves_counters_to_us(const struct thread_reader *reader, const struct thread *thread)
{
	return reader->cut_short || (thread->slot && thread->slot->lacks_counters);
}

static void add_reading(const struct thread_reader *reader, struct thread *thread,
			const struct usage *raw, uint64_t time)
{
	struct thread_usage *usage = usage_of(reader, thread);
	struct timed_reading now = { .reading.usage = *raw,
				     .time = MAX(time, usage->last.time + 1),
				     .inside = window_inside_ticks(reader->window, thread, time) };
	uint64_t *values = now.reading.usage.values;
	if (thread->slot) {
		thread->own_faults = MAX(thread->own_faults, thread->slot->own_faults);
		thread->own_bytes_read = MAX(thread->own_bytes_read, thread->slot->own_bytes_read);
	}
	values[USAGE_MINOR_FAULTS] -= thread->own_faults;
	values[USAGE_FILE_READ] -= thread->own_bytes_read;
	now.reading.counted =
		usage->counters && counter_set_add(usage->counters, now.reading.counters);

	if (leaves_counters_to_us(reader, thread) && window_thread_marks(reader->window, thread))
		marker_counts_add(&usage->marker_counts, reader->window, thread, &usage->last,
				  &now);
	struct usage before = usage->last.reading.usage;
	double elapsed_ns = clock_seconds((double)(now.time - usage->last.time)) * 1e9;
	if (prorated_delta_add(&usage->delta, &usage->last, &now, reader->window->lingering_since))
		enclosing_usage_add(&usage->enclosing, &before, &now.reading.usage, elapsed_ns);
	unseen_explain(thread->process, &usage->raw, raw);
	usage->raw = *raw;
}

static bool needs_own_counters(const struct thread_reader *reader, struct thread *thread)
{
	return reader->window->source && window_is_open(reader->window) && !thread->ended &&
	       (leaves_counters_to_us(reader, thread) ||
		!window_thread_marks(reader->window, thread));
}

static void open_counters(const struct thread_reader *reader, struct thread *thread)
{
	struct thread_usage *usage = usage_of(reader, thread);
	if (usage->counters || !needs_own_counters(reader, thread))
		return;
	usage->counters = counter_set_open(reader->events, thread->tid, COUNT_THREAD);
	usage->last.reading.counted = usage->counters != NULL;
	memset(usage->last.reading.counters, 0, sizeof usage->last.reading.counters);
}

void thread_usage_start(const struct thread_reader *reader, struct thread *thread)
{
	usage_of(reader, thread);
	if (thread->hooked)
		open_counters(reader, thread);
}

/* A brief thread's exit message lacks what only /proc tells, so that is read or inferred here. */
static void complete_exit_message(struct thread *thread, struct usage *usage, uint64_t time)
{
	struct usage outside = { .known = 0 };
	if (!usage_knows(usage, USAGE_CPU_NS) ||
	    (!usage_knows(usage, USAGE_FILE_READ) && thread->tid == thread->process->pid))
		proc_thread_usage(thread->process->pid, thread->tid, &outside, thread->name);
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (!usage_knows(usage, which) && usage_knows(&outside, which))
			usage_set(usage, which, outside.values[which]);
	}
	/* A thread that never left its CPU spent the rest of its life waiting to get on it. */
	if (!usage_knows(usage, USAGE_RUNNABLE_NS) && usage->values[USAGE_SWITCHES] == 0) {
		uint64_t life = (uint64_t)(clock_seconds((double)(time - thread->born)) * 1e9);
		usage_set(usage, USAGE_RUNNABLE_NS, life - MIN(life, usage->values[USAGE_CPU_NS]));
		usage_set(usage, USAGE_MIGRATIONS, 0);
	}
}

void thread_usage_exit_message(const struct thread_reader *reader, struct thread *thread,
			       const struct message *message)
{
	struct thread_usage *usage = usage_of(reader, thread);
	uint64_t time = CLAMP(message->time, thread->born, reader->window->now);
	struct usage whole = message->usage;
	if (usage->closed)
		return;
	complete_exit_message(thread, &whole, time);
	add_reading(reader, thread, &whole, time);
	usage->closed = true;
	g_clear_pointer(&usage->counters, counter_set_close);
}

void thread_usage_end(const struct thread_reader *reader, struct thread *thread)
{
	struct thread_usage *usage = usage_of(reader, thread);
	usage->inside_at_end = window_inside_ticks(reader->window, thread, thread->ended);
	bool stayed_inside = !usage->closed && thread->ended > usage->last.time &&
			     usage->inside_at_end - usage->last.inside >
				     0.99 * (double)(thread->ended - usage->last.time);
	unseen_thread_ended(thread->process,
			    window_thread_marks(reader->window, thread) && !stayed_inside);
}

void thread_usage_checkpoint(const struct thread_reader *reader, struct thread *thread)
{
	struct thread_usage *usage = usage_of(reader, thread);
	struct usage raw = usage->raw;
	if (usage->closed)
		return;
	uint64_t now = reader->window->now;
	if (!proc_thread_usage(thread->process->pid, thread->tid, &raw, thread->name)) {
		/* Its usage would count twice if the process's totals were read before its message.
		 */
		struct message message;
		if (channel_peek_exit_message(reader->window->channel, thread->tid, &message))
			thread_usage_exit_message(reader, thread, &message);
		return;
	}
	add_reading(reader, thread, &raw, thread->ended ? MIN(thread->ended, now) : now);
	usage->closed = thread->ended != 0;
	open_counters(reader, thread);
}

void thread_usage_forget(const struct thread_reader *reader, struct thread *thread)
{
	struct thread_usage *usage = usage_of(reader, thread);
	usage->delta = (struct prorated_delta){ 0 };
	usage->marker_counts = (struct marker_counts){ 0 };
	usage->enclosing = (struct enclosing_usage){ 0 };
	usage->last.inside = usage->inside_at_end = 0;
	if (!window_thread_marks(reader->window, thread))
		unseen_forget(thread->process);
	else if (!leaves_counters_to_us(reader, thread))
		g_clear_pointer(&usage->counters, counter_set_close);
}

void thread_usage_confirm(const struct thread_reader *reader, struct thread *thread)
{
	prorated_delta_confirm(&usage_of(reader, thread)->delta);
}

/* A whole run's length leaves out the time in which we held up its start, so its parts must too. */
static void leave_out_stall(const struct window *window, struct thread_share *share)
{
	double stall_ns = clock_seconds((double)window->stalled_at_start) * 1e9;
	if (window->kind == WINDOW_KIND_WHOLE && !(window->settings->delay > 0) &&
	    stall_ns < share->inside_ns)
		share->inside_ns -= stall_ns;
}

/* The kernel counts a wait for a CPU when it ends, with the part that lay before the window. */
static void bound_waiting(struct thread_share *share)
{
	double *values = share->totals.values;
	values[USAGE_RUNNABLE_NS] =
		MIN(values[USAGE_RUNNABLE_NS], MAX(share->inside_ns - values[USAGE_CPU_NS], 0));
}

void thread_usage_share(const struct thread_reader *reader, struct thread *thread,
			struct thread_share *share)
{
	const struct window *window = reader->window;
	const struct thread_usage *usage = usage_of(reader, thread);
	double unread = 0;
	if (thread->ended > usage->last.time && !usage->closed)
		unread = MAX(usage->inside_at_end - usage->last.inside, 0);
	*share = (struct thread_share){
		.totals = usage->delta.kept,
		.inside_ns = clock_seconds(usage->delta.kept_ticks + unread) * 1e9,
		.system_ns = (double)usage->enclosing.usage.values[USAGE_SYSTEM_NS],
		.unread_ns = clock_seconds(unread) * 1e9,
	};
	if (window_thread_marks(window, thread))
		own_readings_prefer(window, thread, &usage->enclosing,
				    leaves_counters_to_us(reader, thread) ? &usage->marker_counts
									  : NULL,
				    share);
	if (thread->tid == window->tasks->root_pid)
		leave_out_stall(window, share);
	bound_waiting(share);
}

void thread_usage_bound(struct thread *thread, struct usage_totals *estimate)
{
	const struct thread_usage *usage = task_part_find(&thread->parts, &thread_part);
	if (usage && (usage->closed || !thread->ended))
		estimates_bound(estimate, &usage->last.reading.usage);
}
