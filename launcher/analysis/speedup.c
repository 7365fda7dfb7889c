#include "analysis/speedup.h"

#include "analysis/point.h"
#include "analysis/scalability.h"

struct point *speedup_baseline(const struct result *result)
{
	struct point *baseline = NULL;
	FOR_EACH(point, result->points) {
		if (point->threads && isfinite(point->summary.median) &&
		    (!baseline || point->threads < baseline->threads))
			baseline = point;
	}
	return baseline;
}

static const char *why_no_speedup(const struct result *result, const struct point *baseline,
				  const struct point *point)
{
	if (!point->threads)
		return "no thread count was asked for";
	if (!isfinite(point->summary.median))
		return "there is no result";
	if (result->measure.kind == MEASURE_INSTRUCTIONS)
		return "a characterization measures no speed";
	if (result->measure.kind == MEASURE_SECONDS && result->plan.uses_time)
		return "the command runs for {time}, so its length says nothing of its speed; "
		       "count operations or use --score";
	if (g_strcmp0(point->hardware, baseline->hardware) != 0)
		return "it ran on other hardware than the lowest count";
	if (!(point->summary.median > 0 && baseline->summary.median > 0))
		return "a result is not positive";
	return NULL;
}

static struct estimate speedup_of(const struct result *result, const struct point *baseline,
				  const struct point *point)
{
	if (point == baseline)
		return (struct estimate){ 1, 1, 1 };
	if (result->measure.lower_is_better)
		return estimate_ratio(point_median(baseline), point_median(point));
	return estimate_ratio(point_median(point), point_median(baseline));
}

/* Returns whether the point has a speed-up. */
static bool derive_point(const struct result *result, const struct point *baseline,
			 struct point *point)
{
	const char *reason = why_no_speedup(result, baseline, point);
	struct estimate speedup = { NAN, NAN, NAN };
	double ideal = NAN;
	if (reason) {
		reason_set(&point->metrics.unavailable, "speedup", REASON_NOT_APPLICABLE, reason);
	} else {
		reason_remove(&point->metrics.unavailable, "speedup");
		speedup = speedup_of(result, baseline, point);
		ideal = (double)point->threads / baseline->threads;
	}
	struct summary *summary = &point->summary;
	summary->speedup = speedup.value;
	summary->speedup_low = speedup.low;
	summary->speedup_high = speedup.high;
	summary->ideal = ideal;
	summary->efficiency = speedup.value / ideal;
	summary->efficiency_low = speedup.low / ideal;
	summary->efficiency_high = speedup.high / ideal;
	return !reason;
}

static void derive_fits(struct result_scaling *scaling, const GArray *curve)
{
	const struct throughput *points = (const struct throughput *)curve->data;
	struct scalability fit;
	if (scalability_fit_amdahl(points, curve->len, &fit))
		scaling->amdahl = (struct amdahl_fit){ fit.contention, fit.error };
	if (scalability_fit_usl(points, curve->len, &fit))
		scaling->usl = (struct usl_fit){ fit.contention, fit.coherency,
						 scalability_peak(&fit), fit.error };
}

void speedup_derive(struct result *result)
{
	const struct point *baseline = speedup_baseline(result);
	g_autoptr(GArray) curve = g_array_new(false, false, sizeof(struct throughput));
	FOR_EACH(point, result->points) {
		/* Past the CPUs, a fit would blame the program for the machine's limit. */
		if (derive_point(result, baseline, point) &&
		    !(point->threads > point_usable_cpus(result, point))) {
			struct throughput throughput = { point->threads, point->summary.speedup };
			g_array_append_val(curve, throughput);
		}
	}
	model_clear(result_scaling, &result->scaling);
	result->scaling.baseline = baseline ? baseline->threads : 0;
	result->scaling.assumes_same_work = result->measure.kind == MEASURE_SECONDS;
	derive_fits(&result->scaling, curve);
}
