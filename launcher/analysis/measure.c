#include "analysis/measure.h"

#include "analysis/statistics.h"

static const char *const units[] = {
	[MEASURE_SCORE] = "score",
	[MEASURE_RATE] = "ops/s",
	[MEASURE_SECONDS] = "s",
	[MEASURE_INSTRUCTIONS] = "instructions",
};

/* With less, noise could pass for calls that get smaller. */
static const double LEAST_GROWTH_OF_CALLS = 1.5;

static bool states_work(const struct stored_plan *plan)
{
	return plan->work > 0 || plan->work_per_thread > 0;
}

double run_operations(const struct result *result, const struct point *point, const struct run *run)
{
	const struct stored_plan *plan = &result->plan;
	if (!states_work(plan))
		return run->metrics.operations;
	/* Nobody knows how much of the stated work fell into a window that was cut. */
	if (run->metrics.window.cut)
		return NAN;
	if (plan->work > 0)
		return plan->work * MAX(1, plan->merged_ranks);
	return point->threads ? plan->work_per_thread * point_workers(result, point) : NAN;
}

bool measure_is_counted(const struct result *result)
{
	return result->measure.kind == MEASURE_RATE && !states_work(&result->plan);
}

static bool counts_calls(const struct result *result, const struct run *run)
{
	return measure_is_counted(result) && isfinite(run->metrics.window.calls_span);
}

double run_seconds(const struct result *result, const struct run *run)
{
	const struct window_metrics *window = &run->metrics.window;
	return counts_calls(result, run) ? window->calls_span : window->seconds;
}

static const char *default_unit(const struct result *result)
{
	FOR_EACH(point, result->points) {
		FOR_EACH(run, point->runs) {
			if (counts_calls(result, run))
				return "calls/s";
		}
	}
	return units[result->measure.kind];
}

static bool any_run_counted(const struct result *result)
{
	FOR_EACH(point, result->points) {
		FOR_EACH(run, point->runs) {
			if (isfinite(run->metrics.operations))
				return true;
		}
	}
	return false;
}

/* With --function: a run's calls over its thread count, if that is the same in all runs; or NAN. */
static double calls_per_thread(const struct result *result)
{
	double calls = NAN;
	FOR_EACH(point, result->points) {
		FOR_EACH_TIMED_RUN(run, point) {
			double own = run->metrics.operations / point->threads;
			if (!run_succeeded(run))
				continue;
			if (isnan(run->metrics.window.calls_span) || run->metrics.window.cut ||
			    !isfinite(own) || (isfinite(calls) && own != calls))
				return NAN;
			calls = own;
		}
	}
	return calls;
}

/* Without the threads that only run beside the calls. Those that a run does not list do count. */
static double cpu_of_callers(const struct run *run)
{
	double cpu = run->metrics.time.cpu;
	FOR_EACH(thread, run->threads)
		cpu -= thread->marks ? 0 : fmax(0, thread->cpu);
	return cpu;
}

/* NAN unless the calls mostly compute, since otherwise their CPU time says little of their work. */
static double cpu_of_calls(const struct point *point)
{
	g_autoptr(GArray) cpu = sample_new(), seconds = sample_new();
	FOR_EACH_TIMED_RUN(run, point) {
		sample_add(cpu, run_succeeded(run) ? cpu_of_callers(run) : NAN);
		sample_add(seconds, run_succeeded(run) ? run->metrics.window.seconds : NAN);
	}
	return sample_median(cpu) > sample_median(seconds) / 2 ? sample_median(cpu) : NAN;
}

/*
 * A thread's main function, or the body of an OpenMP region, is called once in each thread. If the
 * CPU time does not grow with them, more calls are no more work, and their rate is no speed.
 */
static bool calls_share_the_work(const struct result *result)
{
	if (result->points.len < 2 || result->plan.counts_clients ||
	    isnan(calls_per_thread(result)))
		return false;
	const struct point *least = result->points.items[0];
	FOR_EACH(point, result->points) {
		double calls = (double)point->threads / least->threads;
		if (calls >= LEAST_GROWTH_OF_CALLS &&
		    cpu_of_calls(point) / cpu_of_calls(least) < (1 + calls) / 2)
			return true;
	}
	return false;
}

bool measure_may_count_shares(const struct result *result)
{
	if (result->points.len < 2 || result->plan.counts_clients || !measure_is_counted(result))
		return false;
	double calls = calls_per_thread(result),
	       most = result->points.items[result->points.len - 1]->threads;
	return calls == 1 ||
	       (calls > 1 && most < LEAST_GROWTH_OF_CALLS * result->points.items[0]->threads);
}

static enum measure_kind choose(const struct result *result)
{
	if (result->plan.characterize)
		return MEASURE_INSTRUCTIONS;
	if (result->plan.score)
		return MEASURE_SCORE;
	if (states_work(&result->plan))
		return MEASURE_RATE;
	return any_run_counted(result) && !calls_share_the_work(result) ? MEASURE_RATE
									: MEASURE_SECONDS;
}

const char *measure_score_scale(const struct result *result)
{
	FOR_EACH(point, result->points) {
		FOR_EACH_TIMED_RUN(run, point) {
			if (run->after_score && run_succeeded(run))
				return run->after_score;
		}
	}
	return NULL;
}

bool run_changes_scale(const struct result *result, const struct run *run)
{
	return run->after_score &&
	       !g_str_equal(run->after_score, measure_score_scale(result) ?: run->after_score);
}

static double value_of(const struct result *result, const struct point *point,
		       const struct run *run)
{
	switch (result->measure.kind) {
	case MEASURE_SCORE:
		return run_changes_scale(result, run) ? NAN : run->score;
	case MEASURE_RATE:
		return run_operations(result, point, run) / run_seconds(result, run);
	case MEASURE_INSTRUCTIONS:
		return run->metrics.characterization.code.counts.instructions;
	default:
		return run->metrics.window.cut ? NAN : run->metrics.window.seconds;
	}
}

static const char *why_no_value(const struct result *result, const struct point *point,
				const struct run *run)
{
	enum measure_kind measure = result->measure.kind;
	if (!run_succeeded(run))
		return "the run failed";
	if (run->suspended)
		return "the run was suspended, so its time includes the pause";
	if (run->first_to_read)
		return "the run read its piped input as that was written, so its time may be the "
		       "writer's; redirect the input from a file, or record it first with "
		       "--warmup 1";
	if (run_changes_scale(result, run))
		return "the run printed its score in another unit than the first timed run";
	if (measure == MEASURE_SCORE)
		return "the run printed no score";
	if (measure == MEASURE_INSTRUCTIONS)
		return "no instructions were counted";
	if (measure == MEASURE_SECONDS && run->metrics.window.cut)
		return "the window was cut by --duration, --time or detaching, so its length says "
		       "nothing about the program's speed; count operations or use --score";
	if (!(run->metrics.window.seconds > 0))
		return "the window has no length";
	if (!states_work(&result->plan))
		return "the run counted no operations, though others did";
	return run->metrics.window.cut || point->threads
		       ? "the window was cut, so it may not hold all of the stated work (--work or "
			 "--work-per-thread)"
		       : "--work-per-thread needs a thread count: give one with --threads";
}

void measure_derive_run(const struct result *result, const struct point *point, struct run *run)
{
	bool counts = run_succeeded(run) && !run->suspended && !run->first_to_read;
	double value = counts ? value_of(result, point, run) : NAN;
	if (value == run->result)
		return;
	run->result = isfinite(value) ? value : NAN;
	if (isfinite(value))
		reason_remove(&run->metrics.unavailable, "result");
	else
		reason_set(&run->metrics.unavailable, "result",
			   run_succeeded(run) ? REASON_NOT_APPLICABLE : REASON_FAILED,
			   why_no_value(result, point, run));
}

void measure_derive(struct result *result)
{
	enum measure_kind kind = choose(result);
	bool named_by_user = kind == MEASURE_SCORE || kind == MEASURE_RATE;
	bool lower = kind == MEASURE_SCORE ? result->plan.lower_is_better : !named_by_user;
	result->measure = (struct measure){ kind, lower };
	text_set(&result->unit,
		 named_by_user && result->plan.unit ? result->plan.unit : default_unit(result));
	FOR_EACH(point, result->points) {
		FOR_EACH(run, point->runs)
			measure_derive_run(result, point, run);
	}
}

double measure_speed(const struct result *result, double value)
{
	return result->measure.lower_is_better ? 1 / value : value;
}
