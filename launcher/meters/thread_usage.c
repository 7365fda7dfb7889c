#include "meters/thread_usage.h"

#include "meters/prorated_delta.h"
#include "meters/counter_set.h"
#include "meters/own_readings.h"
#include "base/clock.h"

struct account {
	struct position last;
	struct usage raw; /* as the kernel gave it, the agent's own work included */
	struct booking booking;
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

struct accounts {
	const struct event_list *events;
	struct window *window;
	bool from_outside;
	struct booking unseen;
	GPtrArray *family_counters;
	bool family_is_incomplete;
	struct position family_last;
	struct booking family;
};

struct accounts *accounts_new(const struct event_list *events, struct window *window,
			      bool from_outside)
{
	struct accounts *accounts = g_new0(struct accounts, 1);
	accounts->events = events;
	accounts->window = window;
	accounts->from_outside = from_outside;
	accounts->family_counters =
		g_ptr_array_new_with_free_func((GDestroyNotify)counter_set_close);
	accounts->family_last.reading.counted = true;

	struct shared *shared = window->channel->shared;
	shared->counter_count = from_outside ? 0 : event_list_counter_count(events);
	for (size_t i = 0; i < event_list_counter_count(events); i++) {
		shared->counters[i] = *event_list_attr(events, i);
		shared->counters[i].size = sizeof shared->counters[i];
		shared->counter_leaders[i] = event_list_leader(events, i);
	}
	return accounts;
}

void accounts_free(struct accounts *accounts)
{
	g_ptr_array_unref(accounts->family_counters);
	g_free(accounts);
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

static struct account *account_of(const struct accounts *accounts, struct thread *thread)
{
	struct account *account =
		task_part(&thread->parts, PART_COUNTERS, sizeof *account, free_account);
	if (!account->last.time)
		start_position(
			&account->last, thread->born,
			window_followed_ticks(accounts->window, thread->process, thread->born));
	return account;
}

static struct process_account *process_account_of(struct process *process)
{
	return task_part(&process->parts, PART_COUNTERS, sizeof(struct process_account), g_free);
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
static bool leaves_counters_to_us(const struct accounts *accounts, const struct thread *thread)
{
	return accounts->from_outside || (thread->slot && thread->slot->lacks_counters);
}

static void settle(struct accounts *accounts, struct thread *thread, const struct usage *raw,
		   uint64_t time)
{
	struct account *account = account_of(accounts, thread);
	struct position now = { .reading.usage = *raw,
				.time = MAX(time, account->last.time + 1),
				.inside = window_inside_ticks(accounts->window, thread, time) };
	uint64_t *values = now.reading.usage.values;
	if (thread->slot) {
		thread->own_faults = MAX(thread->own_faults, thread->slot->own_faults);
		thread->own_bytes_read = MAX(thread->own_bytes_read, thread->slot->own_bytes_read);
	}
	values[USAGE_MINOR_FAULTS] -= thread->own_faults;
	values[USAGE_FILE_READ] -= thread->own_bytes_read;
	now.reading.counted =
		account->counters && counter_set_add(account->counters, now.reading.counters);

	if (leaves_counters_to_us(accounts, thread) &&
	    window_thread_marks(accounts->window, thread))
		marker_counts_book(&account->marker_counts, accounts->window, thread,
				   &account->last, &now);
	struct usage before = account->last.reading.usage;
	if (booking_add(accounts->window, &account->booking, &account->last, &now)) {
		account->cpu_ns += (double)growth(&before, &now.reading.usage, USAGE_CPU_NS);
		account->system_ns += (double)growth(&before, &now.reading.usage, USAGE_SYSTEM_NS);
	}
	note_seen(thread->process, &account->raw, raw);
	account->raw = *raw;
}

static bool needs_own_counters(const struct accounts *accounts, struct thread *thread)
{
	return accounts->window->track && window_is_open(accounts->window) && !thread->ended &&
	       (leaves_counters_to_us(accounts, thread) ||
		!window_thread_marks(accounts->window, thread));
}

static void open_counters(struct accounts *accounts, struct thread *thread)
{
	struct account *account = account_of(accounts, thread);
	if (account->counters || !needs_own_counters(accounts, thread))
		return;
	account->counters = counter_set_open(accounts->events, thread->tid, COUNT_THREAD);
	account->last.reading.counted = account->counters != NULL;
	memset(account->last.reading.counters, 0, sizeof account->last.reading.counters);
}

bool accounts_want_new_threads(const struct accounts *accounts)
{
	return accounts->window->track && window_is_open(accounts->window) &&
	       event_list_counter_count(accounts->events) > 0;
}

void accounts_thread_started(struct accounts *accounts, struct thread *thread)
{
	account_of(accounts, thread);
	if (thread->hooked)
		open_counters(accounts, thread);
}

/* A brief thread spares itself the reading of /proc. */
static void complete_farewell(struct thread *thread, struct usage *usage, uint64_t time)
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

void accounts_farewell(struct accounts *accounts, struct thread *thread, const struct usage *usage,
		       uint64_t time)
{
	struct account *account = account_of(accounts, thread);
	struct usage whole = *usage;
	if (account->closed)
		return;
	complete_farewell(thread, &whole, time);
	settle(accounts, thread, &whole, time);
	account->closed = true;
	g_clear_pointer(&account->counters, counter_set_close);
}

void accounts_thread_ended(struct accounts *accounts, struct thread *thread)
{
	struct process_account *process = process_account_of(thread->process);
	struct account *account = account_of(accounts, thread);
	account->inside_at_end = window_inside_ticks(accounts->window, thread, thread->ended);
	bool stayed_inside = !account->closed && thread->ended > account->last.time &&
			     account->inside_at_end - account->last.inside >
				     0.99 * (double)(thread->ended - account->last.time);
	process->lost_a_thread = true;
	process->lost_a_marker |= window_thread_marks(accounts->window, thread) && !stayed_inside;
}

void accounts_checkpoint_thread(struct accounts *accounts, struct thread *thread)
{
	struct account *account = account_of(accounts, thread);
	struct usage raw = account->raw;
	if (account->closed)
		return;
	uint64_t now = accounts->window->now;
	if (!proc_thread_usage(thread->process->pid, thread->tid, &raw, thread->name))
		return;
	settle(accounts, thread, &raw, thread->ended ? MIN(thread->ended, now) : now);
	account->closed = thread->ended != 0;
	open_counters(accounts, thread);
}

/*
 * The process's totals include threads that ended without a word. What no thread's reading explains
 * is theirs, unless one of them marked, and did only some of it inside.
 */
static void checkpoint_unseen(struct accounts *accounts, struct process *process)
{
	struct process_account *account = process_account_of(process);
	const struct window *window = accounts->window;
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
		booking_add(window, &accounts->unseen, &account->last, &now);
	*account = (struct process_account){ .last = now };
}

void accounts_count_family(struct accounts *accounts, pid_t tid, bool from_exec)
{
	if (accounts->family_is_incomplete)
		return;
	struct counter_set *set = counter_set_open(
		accounts->events, tid, from_exec ? COUNT_FAMILY_FROM_EXEC : COUNT_FAMILY);
	if (set)
		g_ptr_array_add(accounts->family_counters, set);
	/* The counts of some threads would pass for those of all. */
	accounts->family_is_incomplete = !set && proc_is_running(tid);
	if (accounts->family_is_incomplete)
		g_ptr_array_set_size(accounts->family_counters, 0);
	accounts->family_last.time = accounts->window->now;
}

static void checkpoint_family(struct accounts *accounts)
{
	const struct window *window = accounts->window;
	if (window->track)
		g_ptr_array_set_size(accounts->family_counters, 0);
	if (!accounts->family_counters->len)
		return;
	struct position now = { .reading.counted = true,
				.time = window->now,
				.inside = (double)timeline_length(window->timeline, window->now) };
	for (guint i = 0; i < accounts->family_counters->len; i++)
		now.reading.counted &=
			counter_set_add(accounts->family_counters->pdata[i], now.reading.counters);
	/*
	 * They count from the exec to the exit, so the time around those holds nothing to leave
	 * out.
	 */
	if (!accounts->from_outside && g_str_equal(window->kind, "whole"))
		now.inside = accounts->family_last.inside +
			     (double)(now.time - accounts->family_last.time);
	booking_add(window, &accounts->family, &accounts->family_last, &now);
}

void accounts_checkpoint(struct accounts *accounts, struct process *only)
{
	GQueue *threads = only ? &only->threads : &accounts->window->tasks->threads;
	if (!only)
		checkpoint_family(accounts);
	FOR_EACH_THREAD(thread, threads)
		accounts_checkpoint_thread(accounts, thread);
	FOR_EACH_THREAD(thread, threads) {
		if (thread_stands_for_process(thread))
			checkpoint_unseen(accounts, thread->process);
	}
}

void accounts_forget(struct accounts *accounts, struct thread *thread)
{
	if (!thread) {
		accounts->unseen = accounts->family = (struct booking){ 0 };
		accounts->family_last.inside = 0;
		return;
	}
	struct account *account = account_of(accounts, thread);
	account->booking = (struct booking){ 0 };
	account->marker_counts = (struct marker_counts){ 0 };
	account->last.inside = account->inside_at_end = account->cpu_ns = account->system_ns = 0;
	if (!window_thread_marks(accounts->window, thread))
		process_account_of(thread->process)->last.inside = 0;
	else if (!leaves_counters_to_us(accounts, thread))
		g_clear_pointer(&account->counters, counter_set_close);
}

void accounts_confirm(struct accounts *accounts)
{
	booking_confirm(&accounts->unseen);
	booking_confirm(&accounts->family);
	FOR_EACH_THREAD(thread, &accounts->window->tasks->threads)
		booking_confirm(&account_of(accounts, thread)->booking);
}

void accounts_thread_share(struct accounts *accounts, struct thread *thread,
			   struct thread_share *share)
{
	const struct window *window = accounts->window;
	const struct account *account = account_of(accounts, thread);
	double unread = 0;
	if (thread->ended > account->last.time && !account->closed)
		unread = MAX(account->inside_at_end - account->last.inside, 0);
	*share = (struct thread_share){
		.amounts = account->booking.kept,
		.inside_ns = clock_seconds(account->booking.kept_ticks + unread) * 1e9,
		.system_ns = account->system_ns,
		.unread_ns = clock_seconds(unread) * 1e9,
	};
	if (window_thread_marks(window, thread))
		own_readings_prefer(
			window, thread, account->cpu_ns,
			leaves_counters_to_us(accounts, thread) ? &account->marker_counts : NULL,
			share);
}

const struct amounts *accounts_unseen(const struct accounts *accounts)
{
	return &accounts->unseen.kept;
}

void accounts_set_family_counters(const struct accounts *accounts, struct amounts *sum)
{
	const struct amounts *family = &accounts->family.kept;
	if (accounts->window->track || family->counter_basis.known <= 0)
		return;
	memcpy(sum->counters, family->counters, sizeof family->counters);
	/* They are read at the same moments as the CPU time, and so are as exact. */
	sum->counter_basis = (struct basis){ sum->cpu_ns, sum->bases[USAGE_CPU_NS].exact };
}
