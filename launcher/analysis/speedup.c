#include "analysis/speedup.h"

#include <math.h>

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/scalability.h"

cJSON *speedup_baseline(const cJSON *result)
{
	cJSON *baseline = NULL;
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		if (point_threads(point) && isfinite(point_median(point).value) &&
		    (!baseline || point_threads(point) < point_threads(baseline)))
			baseline = point;
	}
	return baseline;
}

static const char *why_no_speedup(const cJSON *result, const cJSON *baseline, const cJSON *point)
{
	if (!point_threads(point))
		return "no thread count was asked for";
	if (!isfinite(point_median(point).value))
		return "there is no result";
	if (measure_of(result) == MEASURE_INSTRUCTIONS)
		return "a characterization measures no speed";
	if (measure_of(result) == MEASURE_SECONDS &&
	    json_flag(json_get(result, "plan"), "uses_time"))
		return "the command runs for {time}, so its length says nothing of its speed; "
		       "count "
		       "operations or use --score";
	if (g_strcmp0(json_text(point, "hardware"), json_text(baseline, "hardware")) != 0)
		return "it ran on other hardware than the lowest thread count";
	if (!(point_median(point).value > 0 && point_median(baseline).value > 0))
		return "a result is not positive";
	return NULL;
}

static struct estimate speedup_of(const cJSON *result, const cJSON *baseline, const cJSON *point)
{
	if (point == baseline)
		return (struct estimate){ 1, 1, 1 };
	if (measure_lower_is_better(result))
		return estimate_ratio(point_median(baseline), point_median(point));
	return estimate_ratio(point_median(point), point_median(baseline));
}

/* Returns whether the point has a speed-up. */
static bool derive_point(const cJSON *result, const cJSON *baseline, cJSON *point)
{
	const char *reason = why_no_speedup(result, baseline, point);
	struct estimate speedup = { NAN, NAN, NAN };
	double ideal = NAN;
	if (reason) {
		json_unavailable(point, "speedup", reason);
	} else {
		speedup = speedup_of(result, baseline, point);
		ideal = (double)point_threads(point) / point_threads(baseline);
	}
	cJSON *summary = json_object(point, "summary");
	json_set_number(summary, "speedup", speedup.value);
	json_set_number(summary, "speedup_low", speedup.low);
	json_set_number(summary, "speedup_high", speedup.high);
	json_set_number(summary, "ideal", ideal);
	json_set_number(summary, "efficiency", speedup.value / ideal);
	json_set_number(summary, "efficiency_low", speedup.low / ideal);
	json_set_number(summary, "efficiency_high", speedup.high / ideal);
	return !reason;
}

static void derive_fits(cJSON *scaling, const GArray *curve)
{
	const struct throughput *points = (const struct throughput *)curve->data;
	struct scalability fit;
	json_set(scaling, "amdahl", cJSON_CreateNull());
	json_set(scaling, "usl", cJSON_CreateNull());
	if (scalability_fit_amdahl(points, curve->len, &fit)) {
		cJSON *amdahl = json_object(scaling, "amdahl");
		json_set_number(amdahl, "serial", fit.contention);
		json_set_number(amdahl, "error", fit.error);
	}
	if (scalability_fit_usl(points, curve->len, &fit)) {
		cJSON *usl = json_object(scaling, "usl");
		json_set_number(usl, "contention", fit.contention);
		json_set_number(usl, "coherency", fit.coherency);
		json_set_number(usl, "peak_threads", scalability_peak(&fit));
		json_set_number(usl, "error", fit.error);
	}
}

void speedup_derive(cJSON *result)
{
	const cJSON *baseline = speedup_baseline(result);
	g_autoptr(GArray) curve = g_array_new(false, false, sizeof(struct throughput));
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		/* Past the CPUs, a fit would blame the program for the machine's limit. */
		if (derive_point(result, baseline, point) &&
		    !(point_threads(point) > json_point_usable_cpus(result, point))) {
			struct throughput throughput = { point_threads(point),
							 json_number(json_get(point, "summary"),
								     "speedup") };
			g_array_append_val(curve, throughput);
		}
	}
	cJSON *scaling = json_object(result, "scaling");
	json_set_number(scaling, "baseline", json_number(baseline, "thread_cnt"));
	json_set(scaling, "assumes_same_work",
		 cJSON_CreateBool(measure_of(result) == MEASURE_SECONDS));
	derive_fits(scaling, curve);
}
