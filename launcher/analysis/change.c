#include "analysis/change.h"

#include <math.h>

/*
 * A lone thread that waits for a CPU waits for other programs, which is the larger part of the
 * noise on a shared machine. Several threads may be waiting for each other's CPUs, which is their
 * own cost.
 */
static bool waits_only_for_others(const cJSON *point)
{
	const cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs")) {
		if (json_run_succeeded(run) && json_number(run, "threads_seen") != 1)
			return false;
	}
	return true;
}

/*
 * The part of the window that it would have taken without that wait: never less than its CPU time.
 */
static double undisturbed_share(const cJSON *run)
{
	const cJSON *time = json_get(run, "time");
	double share =
		fmax(run_seconds(run) - json_number(time, "runnable"), json_number(time, "cpu")) /
		run_seconds(run);
	return isfinite(json_number(time, "runnable")) && share > 0 && share < 1 ? share : 1;
}

struct reader {
	enum measure_kind measure;
	bool removes_wait;
	double seconds;
	double removed;
};

static double read_value(struct reader *reader, const cJSON *run)
{
	double value = json_number(run, "result");
	if (!reader->removes_wait || !isfinite(value))
		return value;
	double share = undisturbed_share(run);
	reader->seconds += run_seconds(run);
	reader->removed += run_seconds(run) * (1 - share);
	return reader->measure == MEASURE_SECONDS ? value * share : value / share;
}

struct change change_between(enum measure_kind measure, const cJSON *const points[2], bool paired,
			     double alpha)
{
	bool timed_by_us = measure == MEASURE_SECONDS || measure == MEASURE_RATE;
	struct reader reader = { measure, timed_by_us && waits_only_for_others(points[0]) &&
						  waits_only_for_others(points[1]) };
	g_autoptr(GArray) base = sample_new();
	g_autoptr(GArray) changed = sample_new();
	const cJSON *a = json_items(points[0], "runs")->child;
	const cJSON *b = json_items(points[1], "runs")->child;
	for (; a || b; a = a ? a->next : NULL, b = b ? b->next : NULL) {
		/* A round in which either run failed is left out whole. */
		if (paired &&
		    !(isfinite(json_number(a, "result")) && isfinite(json_number(b, "result"))))
			continue;
		sample_add(base, read_value(&reader, a));
		sample_add(changed, read_value(&reader, b));
	}
	struct estimate ratio = sample_ratio(base, changed, paired, alpha);
	/*
	 * One count of instructions is exact; where repeats show that it varies, they are
	 * believed.
	 */
	if (measure == MEASURE_INSTRUCTIONS && !isfinite(ratio.low))
		ratio.low = ratio.high = ratio.value;
	return (struct change){ ratio, reader.removed > 0 ? reader.removed / reader.seconds : 0 };
}
