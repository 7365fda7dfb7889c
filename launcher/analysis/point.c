#include "analysis/point.h"

#include "analysis/combine.h"
#include "analysis/contention.h"
#include "analysis/derived.h"
#include "analysis/measure.h"
#include "analysis/sharing.h"

GArray *point_values(const struct point *point)
{
	GArray *values = sample_new();
	FOR_EACH_TIMED_RUN(run, point)
		sample_add(values, run_succeeded(run) ? run->result : NAN);
	return values;
}

struct estimate point_median(const struct point *point)
{
	return (struct estimate){ point->summary.median, point->summary.low, point->summary.high };
}

double run_cpu_per_work(const struct result *result, const struct run *run)
{
	double work = run_seconds(result, run) * measure_speed(result, run->result);
	return run->metrics.time.cpu / work;
}

double point_cpu_per_work(const struct result *result, const struct point *point)
{
	g_autoptr(GArray) costs = sample_new();
	FOR_EACH_TIMED_RUN(run, point)
		sample_add(costs, run_cpu_per_work(result, run));
	return sample_median(costs);
}

static void derive_summary(struct point *point)
{
	g_autoptr(GArray) values = point_values(point);
	struct description description = sample_describe(values);
	struct summary *summary = &point->summary;
	model_truncate(number, &point->values, 0);
	model_clear(summary, summary);
	for (guint i = 0; i < values->len; i++) {
		double value = g_array_index(values, double, i);
		numbers_add(&point->values, value);
		if (sample_is_outlier(values, &description, value))
			numbers_add(&summary->outliers, i);
	}
	summary->count = (int)values->len;
	summary->median = description.median.value;
	summary->low = description.median.low;
	summary->high = description.median.high;
	summary->min = description.min;
	summary->max = description.max;
	summary->mean = description.mean;
	summary->spread = description.spread;
}

/* Jain's index of the threads' operations: 1 if all did the same, 1/n if one did all. */
static void derive_fairness(struct run *run)
{
	g_autoptr(GArray) operations = sample_new();
	double squares = 0;
	FOR_EACH(thread, run->threads) {
		/* A starved worker counts; a thread that opened no window does not. */
		if (thread->operations > 0 || (thread->operations == 0 && thread->marks)) {
			sample_add(operations, thread->operations);
			squares += pow(thread->operations, 2);
		}
	}
	if (operations->len < 2 || squares == 0)
		return;
	struct description done = sample_describe(operations);
	run->metrics.fairness = (struct fairness){ pow(done.mean, 2) * operations->len / squares,
						   done.min, done.max };
}

/* Sets `into` to the means of the successful profiled runs. Returns how many there are. */
static unsigned point_profiled_metrics(const struct point *point, struct metrics *into)
{
	g_autofree const struct metrics **each = g_new(const struct metrics *, point->runs.len);
	unsigned count = 0;
	FOR_EACH_PROFILED_RUN(run, point) {
		if (run_succeeded(run))
			each[count++] = &run->metrics;
	}
	model_combine(metrics, into, each, count, ACROSS_REPEATS);
	return count;
}

static void borrow(struct point *point, const char *name, double *own, double profiled)
{
	if (isfinite(*own) || isnan(profiled))
		return;
	*own = profiled;
	texts_add(&point->from_profiled_runs, name);
}

/* An estimate stays one where it is borrowed. The coverage of "time" is that of "time.*". */
static void borrow_coverage(struct point *point, const struct metrics *profiled)
{
	FOR_EACH(share, profiled->counts.coverage) {
		const char *figure =
			g_str_equal(share->name, "time") ? "time.blocked" : share->name;
		FOR_EACH(name, point->from_profiled_runs) {
			if (g_str_equal(name, figure))
				named_number_set(&point->metrics.counts.coverage, share->name,
						 share->value);
		}
	}
}

/* Fills in what only following the target's threads can tell. */
static void borrow_from_profiled_runs(struct point *point)
{
	struct metrics *own = &point->metrics, profiled;
	model_init(metrics, &profiled);
	if (point_profiled_metrics(point, &profiled)) {
		/* Where the peak was before the window, only readings within it find the window's.
		 */
		if (own->window.kind != WINDOW_KIND_WHOLE &&
		    profiled.peak_memory > own->peak_memory)
			own->peak_memory = NAN;
		borrow(point, "peak_memory", &own->peak_memory, profiled.peak_memory);
		borrow(point, "client.busiest", &own->client.busiest, profiled.client.busiest);
		borrow(point, "time.blocked", &own->time.blocked, profiled.time.blocked);
		borrow(point, "time.runnable", &own->time.runnable, profiled.time.runnable);
		borrow(point, "time.idle", &own->time.idle, profiled.time.idle);
		FOR_EACH(count, own->counts.perf)
			borrow(point, count->name, &count->value,
			       named_number(&profiled.counts.perf, count->name));
		borrow_coverage(point, &profiled);
	}
	model_clear(metrics, &profiled);
}

static void copy_heap_reasons(struct metrics *own, const struct metrics *profiled)
{
	FOR_EACH(reason, profiled->unavailable) {
		if (g_str_equal(reason->name, "heap") || g_str_has_prefix(reason->name, "heap."))
			reason_set(&own->unavailable, reason->name, reason->code, reason->text);
	}
}

/* Only profiled runs sample the heap, so it is held against their own operations. */
static void derive_heap(const struct result *result, struct point *point)
{
	struct metrics *own = &point->metrics, profiled;
	model_init(metrics, &profiled);
	if (point_profiled_metrics(point, &profiled)) {
		own->heap = profiled.heap;
		copy_heap_reasons(own, &profiled);
	}
	model_clear(metrics, &profiled);
	g_autoptr(GArray) operations = sample_new();
	FOR_EACH_PROFILED_RUN(run, point)
		sample_add(operations,
			   run_succeeded(run) ? run_operations(result, point, run) : NAN);
	double mean = sample_describe(operations).mean;
	if (mean > 0) {
		own->heap.allocations_per_operation = own->heap.allocations / mean;
		own->heap.bytes_per_operation = own->heap.bytes / mean;
	}
}

static void derive_slowdown(const struct result *result, struct point *point)
{
	g_autoptr(GArray) values = sample_new();
	FOR_EACH(run, point->runs)
		sample_add(values, run_is_timed(run) || run->origins ? NAN : run->result);
	double slowdown = measure_speed(result, point->summary.median) /
			  measure_speed(result, sample_median(values));
	point->profile.slowdown = isfinite(slowdown) && slowdown > 0 ? slowdown : NAN;
}

static void derive_means(const struct result *result, struct point *point)
{
	/* Where every run failed, their counters are still the best account of what happened. */
	bool all_failed = point->failed_runs == point_counted_runs(point);
	g_autofree const struct metrics **each = g_new(const struct metrics *, point->runs.len);
	g_autoptr(GArray) operations = sample_new();
	unsigned count = 0;
	FOR_EACH_TIMED_RUN(run, point) {
		if (!run_succeeded(run) && !all_failed)
			continue;
		if (isnan(run->metrics.fairness.index))
			derive_fairness(run);
		each[count++] = &run->metrics;
		sample_add(operations, run_operations(result, point, run));
	}
	struct metrics *metrics = &point->metrics;
	model_combine(metrics, metrics, each, count, ACROSS_REPEATS);
	metrics->operations = sample_describe(operations).mean;
	while (point->from_profiled_runs.len)
		g_free(point->from_profiled_runs.items[--point->from_profiled_runs.len]);
	if (count)
		borrow_from_profiled_runs(point);
	derive_heap(result, point);
	derived_metrics_set(&point->derived, &metrics->counts.perf, metrics->operations);
	FOR_EACH(region, metrics->regions)
		derived_metrics_set(&region->derived, &region->counts.perf, NAN);
}

/* The profile holds every profiled run, failed ones too, and so do its counts. */
static void derive_sampling(struct point *point)
{
	g_autofree const struct sampling_metrics **each =
		g_new(const struct sampling_metrics *, point->runs.len);
	unsigned count = 0;
	FOR_EACH(run, point->runs) {
		if (!run->origins && model_is_set(sampling_metrics, &run->profile))
			each[count++] = &run->profile;
	}
	model_combine(sampling_metrics, &point->profile.sampling, each, count, ACROSS_REPEATS);
}

static void derive_pcm(struct point *point)
{
	model_truncate(pcm_reading, &point->pcm, 0);
	FOR_EACH_TIMED_RUN(run, point) {
		if (model_is_set(pcm_reading, &run->pcm) ||
		    map_find(&run->metrics.unavailable, "pcm"))
			list_add(&point->pcm, model_copy(pcm_reading, &run->pcm));
	}
}

/* A metric that only some runs lack has a mean, so the point drops their reason. */
static void derive_reasons(struct point *point)
{
	struct metrics *metrics = &point->metrics;
	FOR_EACH(count, metrics->counts.perf) {
		if (isfinite(count->value))
			reason_remove(&metrics->unavailable, count->name);
	}
	FOR_EACH(figure, metrics->captured) {
		if (isfinite(figure->value))
			reason_remove(&metrics->unavailable, figure->name);
	}
	if (isfinite(metrics->time.runnable))
		reason_remove(&metrics->unavailable, "time");
	if (isfinite(metrics->peak_memory))
		reason_remove(&metrics->unavailable, "peak_memory");
	FOR_EACH(run, point->runs) {
		const struct reason *reason = map_find(&run->metrics.unavailable, "profile");
		if (reason && !point->profile.sampling.sampler)
			reason_set(&metrics->unavailable, "profile", reason->code, reason->text);
	}
	if (model_is_set(machine_load, &metrics->machine))
		reason_remove(&metrics->unavailable, "machine");
	if (point->summary.count)
		reason_remove(&metrics->unavailable, "result");
	if (point->summary.count == 1)
		reason_set(&metrics->unavailable, "interval", REASON_TOO_BRIEF,
			   "one run has none; repeat it with --repeat");
}

void point_derive(const struct result *result, struct point *point)
{
	point->counts_clients = result->plan.counts_clients;
	point->failed_runs = point_failed_runs(point);
	derive_summary(point);
	derive_means(result, point);
	derive_pcm(point);
	derive_sampling(point);
	contention_derive(point);
	derive_slowdown(result, point);
	derive_reasons(point);
	sharing_derive(point);
}
