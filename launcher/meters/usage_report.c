#include "meters/usage_report.h"

#include <math.h>

#include "base/clock.h"

enum {
	LISTED_THREADS = 256,
	/*
	 * An idle thread may still wake this often, beyond twice for each thread that it waits for.
	 */
	IDLE_SWITCHES = 4,
};

struct usage_report {
	const struct event_list *events;
	struct window *window;
	struct usage_totals sum;
	unsigned threads_seen;
	bool any_busy;
	double inside_ns, unread_ns, system_ns, blocked_ns, idle_ns;
	double own_faults, own_bytes_read;
	cJSON *threads; /* their times count from the channel's epoch until they are collected */
	unsigned listed;
	double least_listed_ns; /* of CPU time, once the list has been full */
};

struct usage_report *usage_report_new(const struct event_list *events, struct window *window)
{
	struct usage_report *report = g_new(struct usage_report, 1);
	*report = (struct usage_report){ events, window, .threads = cJSON_CreateArray() };
	return report;
}

void usage_report_free(struct usage_report *report)
{
	cJSON_Delete(report->threads);
	g_free(report);
}

void usage_report_forget(struct usage_report *report)
{
	cJSON_Delete(report->threads);
	*report = (struct usage_report){ report->events, report->window,
					 .threads = cJSON_CreateArray() };
}

static struct thread_verdict judge(const struct usage_report *report, struct thread *thread,
				   const struct thread_share *share)
{
	const struct usage_totals *totals = &share->totals;
	double cpu = usage_totals_value(totals, USAGE_CPU_NS);
	double switches = usage_totals_value(totals, USAGE_SWITCHES);
	double blocked = share->inside_ns - share->unread_ns - cpu -
			 usage_totals_value(totals, USAGE_RUNNABLE_NS);
	/* What a thread that never left its CPU lacks went to interrupts or to the hypervisor. */
	const double rounding_ns = 1000;
	if (blocked < rounding_ns || (switches == 0 && cpu > 4 * blocked))
		blocked = 0;
	unsigned others = report->threads_seen + report->window->tasks->threads.length;
	bool idle = !window_thread_marks(report->window, thread) &&
		    blocked > 0.9 * share->inside_ns && cpu < 0.02 * share->inside_ns &&
		    switches <= IDLE_SWITCHES + 2.0 * others;
	return (struct thread_verdict){ blocked, share->inside_ns > 0, idle };
}

static double since_epoch(const struct window *window, uint64_t time)
{
	return clock_seconds((double)(int64_t)(time - window->channel->epoch));
}

static void list_windows(const struct window *window, struct thread *thread,
			 const struct interval_stats *intervals, cJSON *row)
{
	cJSON *windows = json_array(row, "windows");
	bool has_each = window->source == SOURCE_MARKS && intervals->count > 1;
	for (uint64_t i = 0; has_each && i < MIN(intervals->count, FIRST_WINDOWS); i++) {
		const uint64_t *edges = thread->slot->first_windows[i];
		double pair[2] = { since_epoch(window, edges[0]), since_epoch(window, edges[1]) };
		if (edges[0])
			cJSON_AddItemToArray(windows, cJSON_CreateDoubleArray(pair, 2));
	}
	double pair[2] = { json_number(row, "start"), json_number(row, "end") };
	if (intervals->count == 1)
		cJSON_AddItemToArray(windows, cJSON_CreateDoubleArray(pair, 2));
}

static void list_thread(struct usage_report *report, struct thread *thread,
			const struct thread_share *share, struct thread_verdict verdict)
{
	const struct window *window = report->window;
	bool marks = window_thread_marks(window, thread);
	struct interval_stats intervals = window_intervals(window, thread, window->now);
	uint64_t operations = window->settings->function ? intervals.count : 0;
	operations = window_operations(window, thread) ?: operations;
	uint64_t end = thread->ended ? thread->ended : window->now;

	cJSON *row = json_append(report->threads);
	json_set_number(row, "tid", thread->tid);
	json_set_number(row, "pid", thread->process->pid);
	json_set_text(row, "name", thread->name);
	json_set(row, "marks", cJSON_CreateBool(marks));
	json_set(row, "idle", cJSON_CreateBool(verdict.idle));
	json_set_number(row, "start",
			since_epoch(window, marks ? intervals.first_open : thread->born));
	json_set_number(row, "end", since_epoch(window, marks ? intervals.last_close : end));
	json_set_number(row, "inside", share->inside_ns / 1e9);
	json_set_number(row, "cpu", usage_totals_value(&share->totals, USAGE_CPU_NS) / 1e9);
	json_set_number(row, "blocked", verdict.blocked_ns / 1e9);
	json_set_number(row, "runnable",
			usage_totals_value(&share->totals, USAGE_RUNNABLE_NS) / 1e9);
	if (operations)
		json_set_number(row, "operations", (double)operations);
	if (thread->pinned_cpu >= 0)
		json_set_number(row, "pinned_cpu", thread->pinned_cpu);
	usage_totals_report(&share->totals, report->events, row, NULL);
	if (marks)
		list_windows(window, thread, &intervals, row);
	report->listed++;
}

static int by_key(const cJSON *a, const cJSON *b, const char *key)
{
	double left = fmax(json_number(a, key), 0), right = fmax(json_number(b, key), 0);
	return (left > right) - (left < right);
}

static int busiest_first(const cJSON *a, const cJSON *b)
{
	return by_key(b, a, "cpu");
}

static int oldest_first(const cJSON *a, const cJSON *b)
{
	return by_key(a, b, "tid");
}

static void keep_the_busiest(struct usage_report *report)
{
	json_sort(report->threads, busiest_first);
	json_truncate(report->threads, LISTED_THREADS);
	report->listed = MIN(report->listed, LISTED_THREADS);
}

struct thread_verdict usage_report_add(struct usage_report *report, struct thread *thread,
				       const struct thread_share *share)
{
	struct thread_verdict verdict = judge(report, thread, share);
	report->own_faults += (double)thread->own_faults;
	report->own_bytes_read += (double)thread->own_bytes_read;
	if (share->inside_ns <= 0)
		return verdict;
	usage_totals_add(&report->sum, &share->totals);
	report->threads_seen++;
	report->any_busy |= !verdict.idle;
	report->inside_ns += share->inside_ns;
	report->unread_ns += share->unread_ns;
	report->system_ns += share->system_ns;
	report->blocked_ns += isnan(verdict.blocked_ns) ? 0 : verdict.blocked_ns;
	report->idle_ns += verdict.idle ? verdict.blocked_ns : 0;
	if (!(usage_totals_value(&share->totals, USAGE_CPU_NS) < report->least_listed_ns))
		list_thread(report, thread, share, verdict);
	if (report->listed > 2 * LISTED_THREADS) {
		keep_the_busiest(report);
		const cJSON *last = cJSON_GetArrayItem(report->threads, LISTED_THREADS - 1);
		report->least_listed_ns = json_number(last, "cpu") * 1e9;
	}
	return verdict;
}

static void shift(cJSON *number, double origin, double length)
{
	if (cJSON_IsNumber(number))
		cJSON_SetNumberValue(number, CLAMP(number->valuedouble - origin, 0, length));
}

static void report_threads(struct usage_report *report, cJSON *run)
{
	const struct window *window = report->window;
	struct activity span = window_span(window);
	double origin = since_epoch(window, span.first_open);
	double length = since_epoch(window, span.last_close) - origin;
	keep_the_busiest(report);
	json_sort(report->threads, oldest_first);
	cJSON *row, *pair;
	cJSON_ArrayForEach(row, report->threads) {
		shift(json_get(row, "start"), origin, length);
		shift(json_get(row, "end"), origin, length);
		cJSON_ArrayForEach(pair, json_get(row, "windows")) {
			shift(pair->child, origin, length);
			shift(pair->child->next, origin, length);
		}
		if (!report->any_busy)
			json_set(row, "idle", cJSON_CreateFalse());
	}
	json_set_number(run, "threads_seen", report->threads_seen);
	json_set(run, "threads", g_steal_pointer(&report->threads));
}

static void note_estimate(cJSON *run, const char *key, double coverage)
{
	if (coverage < 1)
		json_set_number(json_object(run, "coverage"), key, coverage);
}

static void report_time(const struct usage_report *report, cJSON *run)
{
	cJSON *time = json_object(run, "time");
	double runnable = usage_totals_value(&report->sum, USAGE_RUNNABLE_NS);
	bool known = !isnan(runnable);
	json_set_number(time, "cpu", usage_totals_value(&report->sum, USAGE_CPU_NS) / 1e9);
	json_set_number(time, "blocked", known ? report->blocked_ns / 1e9 : NAN);
	json_set_number(time, "runnable", runnable / 1e9);
	json_set_number(time, "idle", !known ? NAN : report->any_busy ? report->idle_ns / 1e9 : 0);
	if (known)
		note_estimate(run, "time", usage_totals_coverage(&report->sum, USAGE_RUNNABLE_NS));
	else
		json_unavailable(run, "time",
				 "the threads' waits for a CPU could not be read: they ended too "
				 "soon, or this kernel has no /proc/PID/schedstat");
}

static void report_io(const struct usage_report *report, cJSON *run)
{
	static const struct {
		const char *key;
		enum usage_value which;
	} figures[] = { { "disk_read", USAGE_DISK_READ },
			{ "disk_written", USAGE_DISK_WRITTEN },
			{ "file_read", USAGE_FILE_READ },
			{ "file_written", USAGE_FILE_WRITTEN } };
	double coverage = 1;
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
		double bytes = round(usage_totals_value(&report->sum, figures[i].which));
		json_set_number(json_object(run, "io"), figures[i].key, bytes);
		if (isnan(bytes))
			json_unavailable(run, "io",
					 "the threads' /proc/PID/io could not be read in time");
		else
			coverage = MIN(coverage,
				       usage_totals_coverage(&report->sum, figures[i].which));
	}
	note_estimate(run, "io", coverage);
}

static void take_whole(struct usage_report *report, const struct whole_life *life)
{
	/*
	 * A process's exit takes about this much after its exit message. That is no part left
	 * unread.
	 */
	const double exit_ns = 1e6;
	const struct usage *whole = &life->usage;
	struct usage_totals *sum = &report->sum;
	double unread_ns = (double)whole->values[USAGE_CPU_NS] - sum->cpu_ns;
	for (int which = 0; unread_ns > 0 && unread_ns < exit_ns && which < USAGE_VALUES; which++) {
		if (sum->coverages[which].known > 0) {
			sum->coverages[which].known += unread_ns;
			sum->coverages[which].exact += unread_ns;
		}
	}
	for (int which = 0; which < USAGE_VALUES; which++) {
		double own = which == USAGE_MINOR_FAULTS ? report->own_faults
			     : which == USAGE_FILE_READ	 ? report->own_bytes_read
							 : 0;
		if (usage_knows(whole, which))
			usage_totals_set_total(sum, which, (double)whole->values[which] - own);
	}
	sum->values[USAGE_SWITCHES] -= MIN(sum->values[USAGE_SWITCHES], life->waits_for_us);
	report->system_ns = sum->values[USAGE_SYSTEM_NS];
}

/* Processes that ended between two readings used something that no figure includes. */
static void admit_unread(struct usage_report *report, double unseen_cpu_ns, cJSON *run)
{
	double unread = report->unread_ns - unseen_cpu_ns;
	if (unread <= report->inside_ns / 100)
		return;
	double share = 1 - unread / report->inside_ns;
	for (int which = 0; which < USAGE_VALUES; which++)
		report->sum.coverages[which].exact *= share;
	json_warn(run, "some threads ended before their counters could be read: the counters "
		       "are lower bounds");
}

/*
 * At an edge that no thread of the target marks, a running thread's CPU time is up to a scheduler
 * tick old. The errors of several windows tend to cancel.
 */
static void admit_stale_edges(struct usage_report *report)
{
	const struct window *window = report->window;
	if (window->source || window->settings->window == WINDOW_THREADS || !window->timeline->len)
		return;
	double length_ns =
		clock_seconds((double)timeline_length(window->timeline, window->now)) * 1e9;
	double error = (double)window->channel->shared->kernel_tick_ns *
		       sqrt(window->timeline->len) / MAX(length_ns, 1);
	if (error <= 0.02)
		return;
	report->sum.coverages[USAGE_CPU_NS].exact *= MAX(1 - error, 0);
	report->sum.coverages[USAGE_RUNNABLE_NS].exact *= MAX(1 - error, 0);
}

struct cpu_totals usage_report_collect(struct usage_report *report,
				       const struct thread_usage *thread_usage,
				       const struct whole_life *whole, cJSON *run)
{
	const struct usage_totals *unseen = thread_usage_unseen(thread_usage);
	usage_totals_add(&report->sum, unseen);
	report->system_ns += unseen->values[USAGE_SYSTEM_NS];
	if (whole)
		take_whole(report, whole);
	else
		admit_unread(report, unseen->cpu_ns, run);
	thread_usage_set_family_counters(thread_usage, &report->sum);
	if (!whole)
		admit_stale_edges(report);
	usage_totals_report(&report->sum, report->events, run, run);
	report_time(report, run);
	report_io(report, run);
	report_threads(report, run);

	struct cpu_totals totals = { usage_totals_value(&report->sum, USAGE_CPU_NS),
				     report->system_ns };
	usage_report_forget(report);
	return totals;
}
