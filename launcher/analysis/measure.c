#include "analysis/measure.h"

#include <math.h>

static const struct {
	const char *name;
	const char *unit;
} measures[] = {
	[MEASURE_SCORE] = { "score", "score" },
	[MEASURE_RATE] = { "rate", "ops/s" },
	[MEASURE_SECONDS] = { "seconds", "s" },
	[MEASURE_INSTRUCTIONS] = { "instructions", "instructions" },
};

bool json_run_succeeded(const cJSON *run)
{
	return json_number(run, "status") == 0 && !json_text(run, "failure");
}

bool run_was_interrupted(const cJSON *run)
{
	return g_strcmp0(json_text(run, "failure"), RUN_INTERRUPTED) == 0;
}

double run_seconds(const cJSON *run)
{
	return json_number(json_get(run, "window"), "seconds");
}

static bool was_cut(const cJSON *run)
{
	return json_flag(json_get(run, "window"), "cut");
}

static bool states_work(const cJSON *plan)
{
	return json_number(plan, "work") > 0 || json_number(plan, "work_per_thread") > 0;
}

double run_operations(const cJSON *result, const cJSON *point, const cJSON *run)
{
	const cJSON *plan = json_get(result, "plan");
	if (!states_work(plan))
		return json_number(run, "operations");
	/* Nobody knows how much of the stated work fell into a window that was cut. */
	if (was_cut(run))
		return NAN;
	double work = json_number(plan, "work");
	if (!(work > 0))
		work = json_number(plan, "work_per_thread") * json_number(point, "thread_cnt");
	return work * MAX(1, json_count(plan, "merged_ranks"));
}

static bool any_run_counted(const cJSON *result)
{
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		const cJSON *run;
		cJSON_ArrayForEach(run, json_items(point, "runs")) {
			if (isfinite(json_number(run, "operations")))
				return true;
		}
	}
	return false;
}

static enum measure_kind choose(const cJSON *result)
{
	const cJSON *plan = json_get(result, "plan");
	if (json_flag(plan, "characterize"))
		return MEASURE_INSTRUCTIONS;
	if (json_text(plan, "score"))
		return MEASURE_SCORE;
	return states_work(plan) || any_run_counted(result) ? MEASURE_RATE : MEASURE_SECONDS;
}

static double value_of(const cJSON *result, const cJSON *point, const cJSON *run)
{
	switch (measure_of(result)) {
	case MEASURE_SCORE:
		return json_number(run, "score");
	case MEASURE_RATE:
		return run_operations(result, point, run) / run_seconds(run);
	case MEASURE_INSTRUCTIONS:
		return json_number(json_get(run, "characterization"), "instructions");
	default:
		return was_cut(run) ? NAN : run_seconds(run);
	}
}

static const char *why_no_value(const cJSON *result, const cJSON *point, const cJSON *run)
{
	enum measure_kind measure = measure_of(result);
	if (!json_run_succeeded(run))
		return "the run failed";
	if (measure == MEASURE_SCORE)
		return "the run printed no score";
	if (measure == MEASURE_INSTRUCTIONS)
		return "no instructions were counted";
	if (measure == MEASURE_SECONDS && was_cut(run))
		return "the window was cut by --duration, --time or detaching, so its length "
		       "says nothing; count operations or use --score";
	if (!(run_seconds(run) > 0))
		return "the window has no length";
	if (!states_work(json_get(result, "plan")))
		return "the run counted no operations, though others did";
	return was_cut(run) || json_count(point, "thread_cnt")
		       ? "the window was cut, so it may not hold all of the stated work"
		       : "--work-per-thread needs a thread count: give one with --threads";
}

static void derive_run(const cJSON *result, const cJSON *point, cJSON *run)
{
	double value = json_run_succeeded(run) ? value_of(result, point, run) : NAN;
	if (value == json_number(run, "result"))
		return;
	json_set_number(run, "result", value);
	if (isfinite(value))
		cJSON_DeleteItemFromObjectCaseSensitive(json_members(run, "unavailable"), "result");
	else
		json_unavailable(run, "result", why_no_value(result, point, run));
}

void measure_derive(cJSON *result)
{
	const cJSON *plan = json_get(result, "plan");
	enum measure_kind kind = choose(result);
	bool named_by_user = kind == MEASURE_SCORE || kind == MEASURE_RATE;
	bool lower = kind == MEASURE_SCORE ? json_flag(plan, "lower_is_better") : !named_by_user;
	const char *unit = named_by_user ? json_text(plan, "unit") : NULL;
	json_set_text(result, "unit", unit ? unit : measures[kind].unit);
	cJSON *measure = json_object(result, "measure");
	json_set_text(measure, "kind", measures[kind].name);
	json_set(measure, "lower_is_better", cJSON_CreateBool(lower));

	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		cJSON *run;
		cJSON_ArrayForEach(run, json_items(point, "runs"))
			derive_run(result, point, run);
	}
}

enum measure_kind measure_of(const cJSON *result)
{
	const char *name = json_text(json_get(result, "measure"), "kind");
	for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
		if (g_strcmp0(name, measures[i].name) == 0)
			return i;
	}
	return MEASURE_SECONDS;
}

bool measure_lower_is_better(const cJSON *result)
{
	return json_flag(json_get(result, "measure"), "lower_is_better");
}

double measure_speed(const cJSON *result, double value)
{
	return measure_lower_is_better(result) ? 1 / value : value;
}
