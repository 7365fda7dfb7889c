/*
 * A profiled run over time. Each poll reads the operations from the slots, and most polls read each
 * thread's schedstat. What has grown since the last reading is spread over the time between.
 */
#include "base/clock.h"
#include "meters/meter.h"
#include "meters/series_report.h"
#include "preload/clock.h"
#include "target/family.h"
#include "target/thread_files.h"

enum {
	TIME_SHARE = 100, /* reading /proc takes at most 1% of one CPU */
};

/* A poll that comes later than this after the last means that we, or the machine, did not run. */
static const double OVERDUE_SECONDS = 0.04;

struct series_state {
	const struct window *window;
	pid_t client;
	uint64_t last_count, next_reading;
	double most_cpu; /* of one thread, at the last reading */
	uint64_t client_read_at, client_cpu_ns;
	struct series_tally {
		struct time_bins bins;
		uint64_t origin; /* of the bins' times */
		double summed_operations;
	} tally;
};

/* Running totals at the last readings, and what of them went into the bins. */
struct thread_series {
	uint64_t counted_operations, counted_reports;
	double counted_inside;
	double operations, reports;

	uint64_t read_from, read_at; /* the time that the last reading covered */
	uint64_t cpu_ns, runnable_ns;
	double read_inside, cpu;
};

static const struct part_type series_part = { sizeof(struct thread_series), g_free };

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	if (!context->profiled)
		return NULL;
	return g_memdup2(&(struct series_state){ context->window, context->client },
			 sizeof(struct series_state));
}

static double since_origin(const struct series_tally *tally, uint64_t time)
{
	return clock_seconds((double)(int64_t)(time - tally->origin));
}

/* `inside` is how many of the ticks were inside. In the first step, those are its last. */
static void add(struct series_tally *tally, uint64_t from, uint64_t to, double inside,
		const struct time_bin *sums)
{
	if (!tally->origin)
		tally->origin = to - (uint64_t)inside;
	time_bins_add(&tally->bins, since_origin(tally, from), since_origin(tally, to), sums);
}

/* A total that has fallen has started again from 0. */
static double advance(uint64_t *last, uint64_t now)
{
	uint64_t growth = now >= *last ? now - *last : now;
	*last = now;
	return (double)growth;
}

/* Of the ticks from `from` to `to`, those that the thread spent inside. */
static double advance_inside(const struct window *window, struct thread *thread, double *last,
			     uint64_t from, uint64_t to)
{
	double total = window_inside_ticks(window, thread, to), growth = total - *last;
	*last = total;
	return CLAMP(growth, 0, (double)(to - MIN(from, to)));
}

static void count_thread(const struct window *window, struct thread *thread, double *sums)
{
	struct thread_series *own = task_part(&thread->parts, &series_part);
	uint64_t operations = thread->slot->operations, reports = thread->slot->operation_reports;
	if (window->settings->function && !reports)
		operations = reports = window_intervals(window, thread, window->now).count;
	double more = advance(&own->counted_operations, operations);
	double more_reports = advance(&own->counted_reports, reports);
	if (!(sums[BIN_OPEN] > 0))
		return;
	own->operations += thread->slot->operation_reports ? more : 0;
	own->reports += more_reports;
	sums[BIN_OPERATIONS] += more;
	sums[BIN_REPORTS] += more_reports;
}

/* The oldest thread stands for all that have no slot. */
static double ticks_open(const struct window *window, uint64_t from)
{
	double open = 0;
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (!thread->slot && &thread->link != window->tasks->threads.head)
			continue;
		struct thread_series *own = task_part(&thread->parts, &series_part);
		open = fmax(open, advance_inside(window, thread, &own->counted_inside, from,
						 window->now));
	}
	return open;
}

static void count_operations(struct series_state *series)
{
	const struct window *window = series->window;
	uint64_t from = MAX(series->last_count, window->started);
	if (window->now <= from)
		return;
	series->last_count = window->now;
	double open = ticks_open(window, from);
	struct time_bin step = { { [BIN_OPEN] = clock_seconds(open) } };
	if (step.sums[BIN_OPEN] > OVERDUE_SECONDS)
		step.sums[BIN_UNWATCHED] = step.sums[BIN_OPEN];
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (thread->slot)
			count_thread(window, thread, step.sums);
	}
	if (open > 0)
		add(&series->tally, from, window->now, open, &step);
}

static void read_schedstat(struct thread *thread, struct thread_series *own, double *sums)
{
	struct schedstat now;
	if (!thread_schedstat(thread, &now))
		return;
	sums[BIN_CPU] = advance(&own->cpu_ns, now.cpu_ns) / 1e9;
	sums[BIN_RUNNABLE] = advance(&own->runnable_ns, now.runnable_ns) / 1e9;
}

static void read_thread(struct series_state *series, struct thread *thread)
{
	struct thread_series *own = task_part(&thread->parts, &series_part);
	uint64_t from = own->read_at ?: thread->born;
	uint64_t to = MIN(thread->ended ?: UINT64_MAX, series->window->now);
	if (to <= from)
		return;
	struct time_bin step = { 0 };
	double inside = advance_inside(series->window, thread, &own->read_inside, from, to);
	/* A thread that came and went between two readings gets its time from `harvest`. */
	if (own->read_at || !thread->ended)
		read_schedstat(thread, own, step.sums);
	own->read_at = to;
	if (!(inside > 0))
		return;
	/* A thread that was found running has used more than the time since. */
	double life = clock_seconds((double)(to - thread->born));
	step.sums[BIN_CPU] = fmin(step.sums[BIN_CPU], life) * inside / (double)(to - from);
	step.sums[BIN_RUNNABLE] =
		fmin(step.sums[BIN_RUNNABLE], life) * inside / (double)(to - from);
	step.sums[BIN_INSIDE] = clock_seconds(inside);
	own->cpu += step.sums[BIN_CPU];
	if (own->cpu >= series->most_cpu / 2)
		step.sums[BIN_BUSIEST] = step.sums[BIN_CPU] + step.sums[BIN_RUNNABLE];
	own->read_from = from;
	add(&series->tally, from, to, inside, &step);
}

static void read_threads(struct series_state *series)
{
	double most_cpu = 0;
	FOR_EACH_THREAD(thread, &series->window->tasks->threads) {
		read_thread(series, thread);
		const struct thread_series *own = task_part(&thread->parts, &series_part);
		most_cpu = fmax(most_cpu, own->cpu);
	}
	series->most_cpu = most_cpu;
}

static void read_client(struct series_state *series)
{
	const struct window *window = series->window;
	uint64_t from = MAX(series->client_read_at, window->started);
	uint64_t cpu_ns =
		MAX(family_usage(series->client).values[USAGE_CPU_NS], series->client_cpu_ns);
	struct time_bin step = { { [BIN_CLIENT_CPU] =
					   advance(&series->client_cpu_ns, cpu_ns) / 1e9 } };
	series->client_read_at = window->now;
	if (series->tally.origin && window_is_open(window) && window->now > from)
		add(&series->tally, from, window->now, 0, &step);
}

static void take_readings(void *state)
{
	struct series_state *series = state;
	const struct window *window = series->window;
	count_operations(series);
	if (window->now < series->next_reading)
		return;
	uint64_t cpu_before = system_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	read_threads(series);
	if (series->client)
		read_client(series);
	double cost = (double)(system_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) / 1e9;
	series->next_reading = window->now + clock_ticks(cost * TIME_SHARE);
}

static void checkpoint(void *state, struct thread *only)
{
	if (!only)
		count_operations(state);
}

static void thread_ended(void *state, struct thread *thread)
{
	read_thread(state, thread);
}

/* A thread's last moments are gone from /proc when we hear of its end, but its total has them. */
static void harvest(void *state, struct thread *thread, struct thread_summary *summary)
{
	struct series_state *series = state;
	struct thread_series *own = task_part(&thread->parts, &series_part);
	count_operations(series);
	read_thread(series, thread);
	if (thread->ended && own->read_from && summary->cpu_ns / 1e9 > own->cpu) {
		double rest = fmin(summary->cpu_ns / 1e9 - own->cpu,
				   clock_seconds((double)(own->read_at - own->read_from)));
		add(&series->tally, own->read_from, own->read_at, 0,
		    &(struct time_bin){ { [BIN_CPU] = rest } });
	}
	if (own->reports < FEWEST_RUNNING_REPORTS)
		series->tally.summed_operations += own->operations;
	own->operations = own->reports = own->cpu = 0;
}

static void forget(void *state, struct thread *thread)
{
	struct series_state *series = state;
	if (thread) {
		struct thread_series *own = task_part(&thread->parts, &series_part);
		own->counted_inside = own->read_inside = own->cpu = 0;
		own->operations = own->reports = 0;
		own->read_from = 0;
	} else {
		time_bins_clear(&series->tally.bins);
		series->tally = (struct series_tally){ 0 };
	}
}

static void collect(void *state, struct meter_output *output)
{
	struct series_state *series = state;
	struct series_tally *tally = &series->tally;
	struct open_span span = window_span(series->window);
	if (tally->origin && span.last_close > span.first_open) {
		double from = since_origin(tally, span.first_open),
		       to = since_origin(tally, span.last_close);
		time_bins_crop(&tally->bins, from, to);
		output->run->series.seconds = to - from;
		series_report(&tally->bins, tally->summed_operations, output->run);
	}
	forget(series, NULL);
}

static void destroy(void *state)
{
	forget(state, NULL);
	g_free(state);
}

const struct meter series_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.checkpoint = checkpoint,
	.poll = take_readings,
	.thread_ended = thread_ended,
	.harvest = harvest,
	.forget = forget,
	.collect = collect,
	.destroy = destroy,
};
