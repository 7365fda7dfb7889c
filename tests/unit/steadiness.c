/* Warm-ups, stalls and drifts in synthetic progress; and the bins that it is gathered in. */
#include "analysis/steadiness.h"
#include "meters/time_bins.h"
#include "model/progress.h"

static const double STEP = 0.025;

struct shape {
	const char *name;
	double seconds;
	double (*rate)(double time); /* of the full one */
	enum {
		SLEEPS, /* what the thread does in the time that it loses */
		RUNS,
		IS_PREEMPTED,
	} meanwhile;
	enum warning_code code; /* or 0 */
	const char *text;
	enum {
		COUNTED,
		SCORED,	 /* these have no operations */
		LOADED,	 /* a server, whose client works for each answer */
		ONE_JOB, /* its result is its length */
	} kind;
	double machine_busy;
};

static double steady(double time G_GNUC_UNUSED)
{
	return 1;
}

static double slow_start(double time)
{
	return time < 0.59 ? 0.25 : 1;
}

static double pauses(double time)
{
	return fmod(time, 1) > 0.49 && fmod(time, 1) < 0.69 ? 0 : 1;
}

static double falling(double time)
{
	return 1 - time / 30;
}

static double late_start(double time)
{
	return time > 0.5 && time < 2.5;
}

static double bursts(double time)
{
	return fmod(time, 0.5) < 0.1;
}

static const struct shape shapes[] = {
	{ "steady", 60, steady },
	{ "brief", 0.9, pauses },
	{ "warm-up", 3, slow_start, RUNS, WARNING_WARM_UP, "first 0.60 s" },
	{ "start-on-a-busy-machine", 3, slow_start, IS_PREEMPTED },
	{ "stalls", 60, pauses, SLEEPS, WARNING_STALLS, "60 times, about every 1.00 s" },
	{ "batched-reports", 5, pauses, RUNS },
	{ "pauses-on-a-busy-machine", 5, pauses, IS_PREEMPTED },
	{ "drift", 15, falling, RUNS, WARNING_RATE_DRIFT, "after 10.0 s" },
	{ "drift-on-a-busy-machine", 15, falling, IS_PREEMPTED },
	{ "cpu/steady", 60, steady, .kind = SCORED },
	{ "cpu/warm-up", 3, slow_start, SLEEPS, WARNING_WARM_UP, "0.60 s the CPU use", SCORED },
	{ "cpu/stalls", 60, pauses, SLEEPS, WARNING_STALLS, "60 times", SCORED },
	{ "cpu/drift", 27, falling, SLEEPS, WARNING_RATE_DRIFT, "CPUs after 18.0 s", SCORED },
	{ "cpu/start-on-a-busy-machine", 3, slow_start, IS_PREEMPTED, .kind = SCORED },
	{ "cpu/pauses-on-a-busy-machine", 5, pauses, IS_PREEMPTED, .kind = SCORED },
	{ "cpu/bursts", 5, bursts, .kind = SCORED },
	{ "cpu/phases-of-a-job", 3, slow_start, .kind = ONE_JOB },
	{ "cpu/pauses-of-a-job", 5, pauses, .kind = ONE_JOB },
	{ "load/warm-up", 3, slow_start, RUNS, WARNING_WARM_UP, "0.60 s the client's", LOADED },
	{ "load/start-on-a-busy-machine", 3, slow_start, .kind = LOADED, .machine_busy = 0.3 },
	{ "load/stalls", 5, pauses, SLEEPS, WARNING_STALLS, "5 times", LOADED },
	{ "load/slow-to-connect-and-leave", 3, late_start, .kind = LOADED },
};

static void is_judged(const void *data)
{
	const struct shape *shape = data;
	g_autoptr(GRand) noise = g_rand_new_with_seed(1);
	struct run *run = model_new(run);
	run->series.seconds = shape->seconds;
	run->metrics.machine.busy = shape->machine_busy;
	run->series.progress = g_array_new(FALSE, FALSE, sizeof(struct progress_step));
	for (int i = 0; i < lround(shape->seconds / STEP); i++) {
		double rate = shape->rate(i * STEP);
		double operations = 1000 * rate * g_rand_double_range(noise, 0.8, 1.2);
		struct progress_step step = {
			STEP,
			shape->kind == COUNTED ? operations : 0,
			operations,
			STEP * (shape->meanwhile == RUNS ? 1 : rate),
			STEP * (shape->meanwhile == IS_PREEMPTED ? 1 - rate : 0),
			STEP * (shape->meanwhile == SLEEPS ? rate : 1),
			shape->kind == LOADED ? STEP * operations / 5000 : 0
		};
		g_array_append_val(run->series.progress, step);
	}
	steadiness_judge(run, &(struct run_profiles){ 0 },
			 shape->kind == SCORED || shape->kind == LOADED);
	g_assert_cmpuint(run->warnings.len, ==, shape->code != 0);
	FOR_EACH(warning, run->warnings) {
		g_assert_cmpint(warning->code, ==, shape->code);
		g_assert_nonnull(strstr(warning->text, shape->text));
	}
	model_free(run, run);
}

static void bins_stay_few_and_keep_their_sum(void)
{
	g_auto(TimeBins) bins = { 0 };
	for (int second = 0; second < 86400; second++)
		time_bins_add(&bins, second, second + 1,
			      &(struct time_bin){ { [BIN_OPERATIONS] = 10 } });
	g_assert_cmpuint(bins.items->len, <=, 8192);
	g_assert_cmpfloat_with_epsilon(time_bins_total(&bins, BIN_OPERATIONS), 864000, 0.01);
	g_assert_cmpfloat_with_epsilon(time_bins_at(&bins, 7)[BIN_OPERATIONS],
				       10 * time_bins_width(&bins), 0.01);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		g_autofree char *path = g_strconcat("/steadiness/", shapes[i].name, NULL);
		g_test_add_data_func(path, &shapes[i], is_judged);
	}
	g_test_add_func("/steadiness/bins", bins_stay_few_and_keep_their_sum);
	return g_test_run();
}
