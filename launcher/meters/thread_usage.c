#include "meters/thread_usage.h"

#include "base/clock.h"
#include "meters/counter_set.h"
#include "meters/own_readings.h"
#include "meters/prorated_delta.h"

struct account {
	struct position last;
	struct usage raw; /* as the kernel gave it, the agent's own work included */
	struct prorated_delta prorated_delta;
	/* All that was used between readings that had some time inside. */
	double cpu_ns;
	double system_ns;
	struct counter_set *counters;
	struct marker_counts marker_counts;
	double inside_at_end;
	bool closed;
};

struct process_account {
	struct position last;
	struct usage seen; /* since then, in its threads' readings */
	bool lost_a_thread;
	bool lost_a_marker;
};

struct thread_usage {
	const struct event_list *events;
	struct window *window;
	bool from_outside;
	struct prorated_delta unseen;
	GPtrArray *family_counters;
	bool family_is_incomplete;
	struct position family_last;
	struct prorated_delta family;
};

struct thread_usage *thread_usage_new(const struct event_list *events, struct window *window,
				      bool from_outside)
{
	struct thread_usage *thread_usage = g_new0(struct thread_usage, 1);
	thread_usage->events = events;
	thread_usage->window = window;
	thread_usage->from_outside = from_outside;
	thread_usage->family_counters =
		g_ptr_array_new_with_free_func((GDestroyNotify)counter_set_close);
	thread_usage->family_last.reading.counted = true;

	struct shared *shared = window->channel->shared;
	shared->counter_count = from_outside ? 0 : event_list_counter_count(events);
	for (size_t i = 0; i < event_list_counter_count(events); i++) {
		shared->counters[i] = *event_list_attr(events, i);
		shared->counters[i].size = sizeof shared->counters[i];
		shared->counter_leaders[i] = event_list_leader(events, i);
	}
	return thread_usage;
}

void thread_usage_free(struct thread_usage *thread_usage)
{
	g_ptr_array_unref(thread_usage->family_counters);
	g_free(thread_usage);
}

static void free_account(void *part)
{
	g_clear_pointer(&((struct account *)part)->counters, counter_set_close);
	g_free(part);
}

static void start_position(struct position *position, uint64_t time, double inside)
{
	position->reading.usage.known = UINT32_MAX;
	position->time = time;
	position->inside = inside;
}

static const struct part_type thread_part = { sizeof(struct account), free_account };

static struct account *account_of(const struct thread_usage *thread_usage, struct thread *thread)
{
	struct account *account = task_part(&thread->parts, &thread_part);
	if (!account->last.time)
		start_position(
			&account->last, thread->born,
			window_followed_ticks(thread_usage->window, thread->process, thread->born));
	return account;
}

static const struct part_type process_part = { sizeof(struct process_account), g_free };

static struct process_account *process_account_of(struct process *process)
{
	return task_part(&process->parts, &process_part);
}

static uint64_t growth(const struct usage *before, const struct usage *after, int which)
{
	bool grew = usage_knows(after, which) && after->values[which] > before->values[which];
	return grew ? after->values[which] - before->values[which] : 0;
}

static void note_seen(struct process *process, const struct usage *before,
		      const struct usage *after)
{
	for (int which = 0; which < USAGE_VALUES; which++)
		process_account_of(process)->seen.values[which] += growth(before, after, which);
}

/* Whether the perf events of a thread that marks are ours to count. */
static bool leaves_counters_to_us(const struct thread_usage *thread_usage,
				  const struct thread *thread)
{
	return thread_usage->from_outside || (thread->slot && thread->slot->lacks_counters);
}

static void settle(struct thread_usage *thread_usage, struct thread *thread,
		   const struct usage *raw, uint64_t time)
{
	struct account *account = account_of(thread_usage, thread);
	struct position now = { .reading.usage = *raw,
				.time = MAX(time, account->last.time + 1),
				.inside = window_inside_ticks(thread_usage->window, thread, time) };
	uint64_t *values = now.reading.usage.values;
	if (thread->slot) {
		thread->own_faults = MAX(thread->own_faults, thread->slot->own_faults);
		thread->own_bytes_read = MAX(thread->own_bytes_read, thread->slot->own_bytes_read);
	}
	values[USAGE_MINOR_FAULTS] -= thread->own_faults;
	values[USAGE_FILE_READ] -= thread->own_bytes_read;
	now.reading.counted =
		account->counters && counter_set_add(account->counters, now.reading.counters);

	if (leaves_counters_to_us(thread_usage, thread) &&
	    window_thread_marks(thread_usage->window, thread))
		marker_counts_book(&account->marker_counts, thread_usage->window, thread,
				   &account->last, &now);
	struct usage before = account->last.reading.usage;
	if (prorated_delta_add(thread_usage->window, &account->prorated_delta, &account->last,
			       &now)) {
		account->cpu_ns += (double)growth(&before, &now.reading.usage, USAGE_CPU_NS);
		account->system_ns += (double)growth(&before, &now.reading.usage, USAGE_SYSTEM_NS);
	}
	note_seen(thread->process, &account->raw, raw);
	account->raw = *raw;
}

static bool needs_own_counters(const struct thread_usage *thread_usage, struct thread *thread)
{
	return thread_usage->window->source && window_is_open(thread_usage->window) &&
	       !thread->ended &&
	       (leaves_counters_to_us(thread_usage, thread) ||
		!window_thread_marks(thread_usage->window, thread));
}

static void open_counters(struct thread_usage *thread_usage, struct thread *thread)
{
	struct account *account = account_of(thread_usage, thread);
	if (account->counters || !needs_own_counters(thread_usage, thread))
		return;
	account->counters = counter_set_open(thread_usage->events, thread->tid, COUNT_THREAD);
	account->last.reading.counted = account->counters != NULL;
	memset(account->last.reading.counters, 0, sizeof account->last.reading.counters);
}

bool thread_usage_want_new_threads(const struct thread_usage *thread_usage)
{
	return thread_usage->window->source && window_is_open(thread_usage->window) &&
	       event_list_counter_count(thread_usage->events) > 0;
}

void thread_usage_thread_started(struct thread_usage *thread_usage, struct thread *thread)
{
	account_of(thread_usage, thread);
	if (thread->hooked)
		open_counters(thread_usage, thread);
}

/* A brief thread spares itself the reading of /proc. */
static void complete_exit_message(struct thread *thread, struct usage *usage, uint64_t time)
{
	struct usage outside = { .known = 0 };
	if (!usage_knows(usage, USAGE_FILE_READ) && thread->tid == thread->process->pid)
		proc_thread_usage(thread->process->pid, thread->tid, &outside, thread->name);
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (!usage_knows(usage, which) && usage_knows(&outside, which))
			usage_set(usage, which, outside.values[which]);
	}
	/* One that never left its CPU spent the rest of its life waiting to get on it. */
	if (!usage_knows(usage, USAGE_RUNNABLE_NS) && usage->values[USAGE_SWITCHES] == 0) {
		uint64_t life = (uint64_t)(clock_seconds((double)(time - thread->born)) * 1e9);
		usage_set(usage, USAGE_RUNNABLE_NS, life - MIN(life, usage->values[USAGE_CPU_NS]));
		usage_set(usage, USAGE_MIGRATIONS, 0);
	}
}

void thread_usage_exit_message(struct thread_usage *thread_usage, struct thread *thread,
			       const struct usage *usage, uint64_t time)
{
	struct account *account = account_of(thread_usage, thread);
	struct usage whole = *usage;
	if (account->closed)
		return;
	complete_exit_message(thread, &whole, time);
	settle(thread_usage, thread, &whole, time);
	account->closed = true;
	g_clear_pointer(&account->counters, counter_set_close);
}

void thread_usage_thread_ended(struct thread_usage *thread_usage, struct thread *thread)
{
	struct process_account *process = process_account_of(thread->process);
	struct account *account = account_of(thread_usage, thread);
	account->inside_at_end = window_inside_ticks(thread_usage->window, thread, thread->ended);
	bool stayed_inside = !account->closed && thread->ended > account->last.time &&
			     account->inside_at_end - account->last.inside >
				     0.99 * (double)(thread->ended - account->last.time);
	process->lost_a_thread = true;
	process->lost_a_marker |=
		window_thread_marks(thread_usage->window, thread) && !stayed_inside;
}

void thread_usage_checkpoint_thread(struct thread_usage *thread_usage, struct thread *thread)
{
	struct account *account = account_of(thread_usage, thread);
	struct usage raw = account->raw;
	if (account->closed)
		return;
	uint64_t now = thread_usage->window->now;
	if (!proc_thread_usage(thread->process->pid, thread->tid, &raw, thread->name))
		return;
	settle(thread_usage, thread, &raw, thread->ended ? MIN(thread->ended, now) : now);
	account->closed = thread->ended != 0;
	open_counters(thread_usage, thread);
}

/*
 * The process's totals include threads that ended without a word. What no thread's reading explains
 * is theirs, unless one of them marked, and did only some of it inside.
 */
static void checkpoint_unseen(struct thread_usage *thread_usage, struct process *process)
{
	struct process_account *account = process_account_of(process);
	const struct window *window = thread_usage->window;
	struct position now = { .time = window->now,
				.inside = window_followed_ticks(window, process, window->now) };
	if (!account->last.time) {
		uint64_t born = ((struct thread *)process->threads.head->data)->born;
		start_position(&account->last, born, window_followed_ticks(window, process, born));
	}
	if (!proc_process_usage(process->pid, &now.reading.usage))
		return;
	uint64_t *explained = account->last.reading.usage.values;
	for (int which = 0; which < USAGE_VALUES; which++)
		explained[which] += account->seen.values[which];
	int64_t unexplained =
		(int64_t)(now.reading.usage.values[USAGE_CPU_NS] - explained[USAGE_CPU_NS]);
	const int64_t noise_ns = 1000000 + (int64_t)account->seen.values[USAGE_CPU_NS] / 100;
	if (unexplained > noise_ns && !account->lost_a_marker &&
	    (account->lost_a_thread || !process->agent_table))
		prorated_delta_add(window, &thread_usage->unseen, &account->last, &now);
	*account = (struct process_account){ .last = now };
}

void thread_usage_count_family(struct thread_usage *thread_usage, pid_t tid, bool from_exec)
{
	if (thread_usage->family_is_incomplete)
		return;
	struct counter_set *set = counter_set_open(
		thread_usage->events, tid, from_exec ? COUNT_FAMILY_FROM_EXEC : COUNT_FAMILY);
	if (set)
		g_ptr_array_add(thread_usage->family_counters, set);
	/* The counts of some threads would pass for those of all. */
	thread_usage->family_is_incomplete = !set && proc_is_running(tid);
	if (thread_usage->family_is_incomplete)
		g_ptr_array_set_size(thread_usage->family_counters, 0);
	thread_usage->family_last.time = thread_usage->window->now;
}

static void checkpoint_family(struct thread_usage *thread_usage)
{
	const struct window *window = thread_usage->window;
	if (window->source)
		g_ptr_array_set_size(thread_usage->family_counters, 0);
	if (!thread_usage->family_counters->len)
		return;
	struct position now = { .reading.counted = true,
				.time = window->now,
				.inside = (double)timeline_length(window->timeline, window->now) };
	for (guint i = 0; i < thread_usage->family_counters->len; i++)
		now.reading.counted &= counter_set_add(thread_usage->family_counters->pdata[i],
						       now.reading.counters);
	/*
	 * They count from the exec to the exit, so the time around those holds nothing to leave
	 * out.
	 */
	if (!thread_usage->from_outside && g_str_equal(window->kind, "whole"))
		now.inside = thread_usage->family_last.inside +
			     (double)(now.time - thread_usage->family_last.time);
	prorated_delta_add(window, &thread_usage->family, &thread_usage->family_last, &now);
}

void thread_usage_checkpoint(struct thread_usage *thread_usage, struct process *only)
{
	GQueue *threads = only ? &only->threads : &thread_usage->window->tasks->threads;
	if (!only)
		checkpoint_family(thread_usage);
	FOR_EACH_THREAD(thread, threads)
		thread_usage_checkpoint_thread(thread_usage, thread);
	FOR_EACH_THREAD(thread, threads) {
		if (thread_stands_for_process(thread))
			checkpoint_unseen(thread_usage, thread->process);
	}
}

void thread_usage_forget(struct thread_usage *thread_usage, struct thread *thread)
{
	if (!thread) {
		thread_usage->unseen = thread_usage->family = (struct prorated_delta){ 0 };
		thread_usage->family_last.inside = 0;
		return;
	}
	struct account *account = account_of(thread_usage, thread);
	account->prorated_delta = (struct prorated_delta){ 0 };
	account->marker_counts = (struct marker_counts){ 0 };
	account->last.inside = account->inside_at_end = account->cpu_ns = account->system_ns = 0;
	if (!window_thread_marks(thread_usage->window, thread))
		process_account_of(thread->process)->last.inside = 0;
	else if (!leaves_counters_to_us(thread_usage, thread))
		g_clear_pointer(&account->counters, counter_set_close);
}

void thread_usage_confirm(struct thread_usage *thread_usage)
{
	prorated_delta_confirm(&thread_usage->unseen);
	prorated_delta_confirm(&thread_usage->family);
	FOR_EACH_THREAD(thread, &thread_usage->window->tasks->threads)
		prorated_delta_confirm(&account_of(thread_usage, thread)->prorated_delta);
}

void thread_usage_thread_share(struct thread_usage *thread_usage, struct thread *thread,
			       struct thread_share *share)
{
	const struct window *window = thread_usage->window;
	const struct account *account = account_of(thread_usage, thread);
	double unread = 0;
	if (thread->ended > account->last.time && !account->closed)
		unread = MAX(account->inside_at_end - account->last.inside, 0);
	*share = (struct thread_share){
		.totals = account->prorated_delta.kept,
		.inside_ns = clock_seconds(account->prorated_delta.kept_ticks + unread) * 1e9,
		.system_ns = account->system_ns,
		.unread_ns = clock_seconds(unread) * 1e9,
	};
	if (window_thread_marks(window, thread))
		own_readings_prefer(window, thread, account->cpu_ns,
				    leaves_counters_to_us(thread_usage, thread)
					    ? &account->marker_counts
					    : NULL,
				    share);
}

const struct usage_totals *thread_usage_unseen(const struct thread_usage *thread_usage)
{
	return &thread_usage->unseen.kept;
}

void thread_usage_set_family_counters(const struct thread_usage *thread_usage,
				      struct usage_totals *sum)
{
	const struct usage_totals *family = &thread_usage->family.kept;
	if (thread_usage->window->source || family->counter_coverage.known <= 0)
		return;
	memcpy(sum->counters, family->counters, sizeof family->counters);
	/* They are read at the same moments as the CPU time, and so are as exact. */
	sum->counter_coverage =
		(struct cpu_coverage){ sum->cpu_ns, sum->coverages[USAGE_CPU_NS].exact };
}
