#include "meters/usage/report.h"

#include "base/clock.h"

enum {
	/* An idle thread may wake this often, besides twice for each thread that it waits for. */
	IDLE_SWITCHES = 4,
	MOST_AWAITED_THREADS = 8, /* by any but the main thread */
};

void usage_report_clear(struct usage_report *report)
{
	model_truncate(run_thread, &report->threads.rows, 0);
	list_release(&report->threads.rows.any);
	*report = (struct usage_report){ report->context };
}

static struct thread_summary summarize(const struct usage_report *report, struct thread *thread,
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
	/* A connection's thread ends unread, and is taken to have gone on as it did until then. */
	if (report->context->client && share->unread_ns < share->inside_ns / 2)
		blocked *= share->inside_ns / (share->inside_ns - share->unread_ns);
	unsigned others = report->threads_seen + report->context->window->tasks->threads.length;
	/* In a large pool, workers that queue for a lock get few turns each, and are not idle. */
	if (thread->tid != thread->process->pid)
		others = MIN(others, MOST_AWAITED_THREADS);
	bool idle = !window_thread_marks(report->context->window, thread) &&
		    blocked > 0.9 * share->inside_ns && cpu < 0.02 * share->inside_ns &&
		    switches <= IDLE_SWITCHES + 2.0 * others;
	return (struct thread_summary){ cpu, blocked, share->inside_ns > 0, idle };
}

struct thread_summary usage_report_add(struct usage_report *report, struct thread *thread,
				       const struct thread_share *share)
{
	struct thread_summary summary = summarize(report, thread, share);
	report->own_faults += (double)thread->own_faults;
	report->own_bytes_read += (double)thread->own_bytes_read;
	if (share->inside_ns <= 0)
		return summary;
	usage_totals_add(&report->sum, &share->totals);
	report->threads_seen++;
	report->any_busy |= !summary.idle;
	report->inside_ns += share->inside_ns;
	report->unread_ns += share->unread_ns;
	report->system_ns += share->system_ns;
	report->blocked_ns += isnan(summary.blocked_ns) ? 0 : summary.blocked_ns;
	report->idle_ns += summary.idle ? summary.blocked_ns : 0;
	thread_list_add(&report->threads, report->context, thread, share, &summary);
	return summary;
}

static void note_estimate(struct metrics *metrics, const char *name, double coverage)
{
	if (coverage < 1)
		named_number_set(&metrics->counts.coverage, name, coverage);
}

static void report_time(const struct usage_report *report, struct metrics *metrics)
{
	struct thread_time *time = &metrics->time;
	time->cpu = usage_totals_value(&report->sum, USAGE_CPU_NS) / 1e9;
	time->runnable = usage_totals_value(&report->sum, USAGE_RUNNABLE_NS) / 1e9;
	if (isnan(time->runnable)) {
		reason_set(&metrics->unavailable, "time", REASON_FAILED,
			   "the threads' waits for a CPU could not be read: they ended too "
			   "soon, or this kernel has no /proc/PID/schedstat");
		return;
	}
	time->blocked = report->blocked_ns / 1e9;
	time->idle = report->any_busy ? report->idle_ns / 1e9 : 0;
	note_estimate(metrics, "time", usage_totals_coverage(&report->sum, USAGE_RUNNABLE_NS));
}

static void report_io(const struct usage_totals *sum, struct metrics *metrics)
{
	const struct {
		double *bytes;
		enum usage_value which;
	} values[] = { { &metrics->io.disk_read, USAGE_DISK_READ },
		       { &metrics->io.disk_written, USAGE_DISK_WRITTEN },
		       { &metrics->io.file_read, USAGE_FILE_READ },
		       { &metrics->io.file_written, USAGE_FILE_WRITTEN } };
	double coverage = 1;
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		*values[i].bytes = round(usage_totals_value(sum, values[i].which));
		if (isnan(*values[i].bytes))
			reason_set(&metrics->unavailable, "io", REASON_FAILED,
				   "the threads' /proc/PID/io could not be read in time");
		else
			coverage = MIN(coverage, usage_totals_coverage(sum, values[i].which));
	}
	note_estimate(metrics, "io", coverage);
}

/* The kernel's totals for the target's whole life replace the sums of the readings. */
static void take_whole(struct usage_report *report, const struct whole_life *life)
{
	/* The CPU time between an exit message and the exit does not lower the coverage. */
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

/* Processes that ended between two readings used something that no metric includes. */
static void admit_unread(struct usage_report *report, double unseen_cpu_ns, struct run *run)
{
	double unread = report->unread_ns - unseen_cpu_ns;
	if (unread <= report->inside_ns / 100)
		return;
	double share = 1 - unread / report->inside_ns;
	for (int which = 0; which < USAGE_VALUES; which++)
		report->sum.coverages[which].exact *= share;
	warnings_add(&run->warnings, WARNING_UNREAD_THREADS,
		     "some threads ended before their counters could be read: the counters "
		     "are lower bounds");
}

/*
 * At an edge that no thread of the target marks, a running thread's CPU time is up to a scheduler
 * tick old. The errors of several windows tend to cancel.
 */
static void admit_stale_edges(struct usage_report *report)
{
	const struct window *window = report->context->window;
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

/*
 * Without an agent only the first thread is read. That is all there is if the profiled runs had no
 * other, and if it accounts for this run's CPU time.
 */
static bool missed_threads(const struct usage_report *report, const struct whole_life *life,
			   double unseen_cpu_ns)
{
	enum agent_need need = report->context->agent_need;
	if (need == AGENT_NEEDED || !life)
		return false;
	double seen = report->sum.values[USAGE_CPU_NS] - unseen_cpu_ns;
	return need == AGENT_NEEDLESS ||
	       (double)life->usage.values[USAGE_CPU_NS] > 1.01 * seen + 1e6;
}

/* Leaves only the kernel's totals, since the threads that were read say nothing of the others. */
static void drop_readings(struct usage_report *report, const struct whole_life *life)
{
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (!usage_knows(&life->usage, which))
			report->sum.coverages[which] = (struct cpu_coverage){ 0 };
	}
	model_truncate(run_thread, &report->threads.rows, 0);
}

static void explain_missed_threads(struct run *run)
{
	run->threads_seen = NAN;
	FOR_EACH(reason, run->metrics.unavailable) {
		if (reason->code != REASON_FAILED ||
		    !(g_str_equal(reason->name, "time") || strstr(reason->name, "migrations")))
			continue;
		reason->code = REASON_NOT_APPLICABLE;
		text_set(&reason->text, "a timed run does not follow the target's threads one by "
					"one; this figure comes from profiled runs");
	}
}

void usage_report_collect(struct usage_report *report, const struct usage_totals *unseen,
			  const struct family_counters *family, struct meter_output *output)
{
	const struct meter_context *context = report->context;
	struct run *run = output->run;
	usage_totals_add(&report->sum, unseen);
	report->system_ns += unseen->values[USAGE_SYSTEM_NS];
	bool missed = missed_threads(report, output->life, unseen->values[USAGE_CPU_NS]);
	if (missed)
		drop_readings(report, output->life);
	if (output->life)
		take_whole(report, output->life);
	else
		admit_unread(report, unseen->cpu_ns, run);
	family_counters_apply(family, context->window, &report->sum);
	if (!output->life)
		admit_stale_edges(report);
	usage_totals_report(&report->sum, context->events, &run->metrics.counts, &run->metrics);
	report_time(report, &run->metrics);
	report_io(&report->sum, &run->metrics);
	bool skipped = context->window->channel->shared->skipped_threads;
	run->threads_seen = skipped ? NAN : (double)report->threads_seen;
	if (missed)
		explain_missed_threads(run);
	thread_list_collect(&report->threads, context->window, run);
	FOR_EACH(row, run->threads)
		row->idle &= report->any_busy;
	output->most_system_ns = report->system_ns;
	usage_report_clear(report);
}
