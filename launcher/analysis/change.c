#include "analysis/change.h"

#include "analysis/measure.h"

/*
 * A lone thread that waits for a CPU waits for other programs, which is the larger part of the
 * noise on a shared machine. Several threads may be waiting for each other's CPUs, which is their
 * own cost.
 */
static bool waits_only_for_others(const struct point *point)
{
	FOR_EACH_TIMED_RUN(run, point) {
		if (run_succeeded(run) && run->threads_seen != 1)
			return false;
	}
	return true;
}

/* The seconds of that wait in the window, which keeps at least its CPU time. */
static double wait_in_window(const struct run *run)
{
	const struct thread_time *time = &run->metrics.time;
	double wait = fmin(time->runnable, run->metrics.window.seconds - time->cpu);
	return isfinite(time->runnable) && wait > 0 && wait < run->metrics.window.seconds ? wait
											  : 0;
}

struct reader {
	enum measure_kind measure;
	bool removes_wait;
	double seconds;
	double removed;
};

static double read_value(struct reader *reader, const struct result *result, const struct run *run)
{
	double value = run ? run->result : NAN;
	if (!run || !reader->removes_wait || !isfinite(value))
		return value;
	double seconds = run_seconds(result, run), share = 1 - wait_in_window(run) / seconds;
	reader->seconds += seconds;
	reader->removed += wait_in_window(run);
	return reader->measure == MEASURE_SECONDS ? value * share : value / share;
}

static GPtrArray *timed_runs(const struct point *point)
{
	GPtrArray *runs = g_ptr_array_new();
	FOR_EACH_TIMED_RUN(run, point)
		g_ptr_array_add(runs, run);
	return runs;
}

/* Makes the last value part of the one before, which is the geometric mean of `count` others. */
static void join_last(GArray *values, int count)
{
	double *mean = &g_array_index(values, double, values->len - 2);
	*mean *= pow(mean[1] / *mean, 1.0 / (count + 1));
	g_array_set_size(values, values->len - 1);
}

struct change change_between(const struct point_pair *pair, bool paired, double alpha)
{
	enum measure_kind measure = pair->result[0]->measure.kind;
	const struct point *const *points = pair->point;
	bool timed_by_us = measure == MEASURE_SECONDS || measure == MEASURE_RATE;
	struct reader reader = { measure, timed_by_us && waits_only_for_others(points[0]) &&
						  waits_only_for_others(points[1]) };
	g_autoptr(GArray) base = sample_new();
	g_autoptr(GArray) changed = sample_new();
	g_autoptr(GPtrArray) before = timed_runs(points[0]), after = timed_runs(points[1]);
	int block = 0, in_block = 0;
	for (unsigned i = 0; i < MAX(before->len, after->len); i++) {
		const struct run *a = i < before->len ? before->pdata[i] : NULL;
		const struct run *b = i < after->len ? after->pdata[i] : NULL;
		/* A round in which either run failed is left out whole. */
		if (paired && !(a && b && isfinite(a->result) && isfinite(b->result)))
			continue;
		sample_add(base, read_value(&reader, pair->result[0], a));
		sample_add(changed, read_value(&reader, pair->result[1], b));
		/* The runs of one start of a server vary less than those of two, so they count
		 * once. */
		if (!paired || !a->block)
			continue;
		in_block = a->block == block ? in_block + 1 : 0;
		block = a->block;
		if (in_block) {
			join_last(base, in_block);
			join_last(changed, in_block);
		}
	}
	struct estimate ratio = sample_ratio(base, changed, paired, alpha);
	/* One count of instructions is taken as exact; several give their interval. */
	if (measure == MEASURE_INSTRUCTIONS && !isfinite(ratio.low))
		ratio.low = ratio.high = ratio.value;
	return (struct change){ ratio, reader.removed > 0 ? reader.removed / reader.seconds : 0 };
}
