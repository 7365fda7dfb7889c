/* What follows from a configuration's runs. */
#include "synthetic.h"

#define FIRST "bench_results.0."
#define SECOND "bench_results.1."

static void seconds_give_a_speedup(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 2,8 true");
	for (int i = -1; i <= 1; i++) {
		sweep_add_plain(&sweep, 8, 1 + i * 0.01, NULL);
		sweep_add_plain(&sweep, 2, 3 + i * 0.01, NULL);
	}
	const cJSON *result = sweep_finish(&sweep);
	g_assert_cmpstr(text_at(result, "unit"), ==, "s");
	g_assert_true(cJSON_IsTrue(at(result, "scaling.assumes_same_work")));
	g_assert_cmpfloat(number_at(result, FIRST "thread_cnt"), ==, 2);
	assert_near(number_at(result, SECOND "summary.speedup"), 3, 1e-9);
	assert_near(number_at(result, SECOND "summary.efficiency"), 0.75, 1e-9);
	assert_near(number_at(result, SECOND "summary.speedup_low"), 2.92, 0.005);
}

static void rates_are_of_all_threads_together(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 10 -r 1 true");
	cJSON *more = json("{'operations': 20, 'threads': [{'operations': 0, 'marks': false}]}");
	for (int i = 0; i < 10; i++)
		cJSON_AddItemToArray(json_array(more, "threads"),
				     json("{'operations': 2, 'marks': true}"));
	sweep_add_plain(&sweep, 10, 2, more);
	const cJSON *result = sweep_finish(&sweep);
	g_assert_cmpstr(text_at(result, "unit"), ==, "ops/s");
	g_assert_cmpfloat(number_at(result, FIRST "bench_results.0"), ==, 10);
	g_assert_cmpfloat(number_at(result, FIRST "fairness.index"), ==, 1);
}

static void a_starved_thread_halves_fairness(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out true");
	sweep_add_plain(&sweep, 0, 1,
			json("{'threads': [{'operations': 8, 'marks': true}, {'operations': 0, "
			     "'marks': true}]}"));
	g_assert_cmpfloat(number_at(sweep_finish(&sweep), FIRST "fairness.index"), ==, 0.5);
}

static void the_rule_for_the_result(void)
{
	static const char cut[] = "'window': {'seconds': 2, 'cut': true}";
	static const struct {
		const char *options;
		int threads;
		const char *members;
		double value;
		const char *unit_or_reason;
	} cases[] = {
		{ "--score (.)", 0, "'score': 7, 'operations': 10", 7, "score" },
		{ "--score (.) --unit MB/s", 0, "'score': -7", -7, "MB/s" },
		{ "", 0, "'operations': 10", 5, "ops/s" },
		{ "", 0, "'operations': 0", 0, "ops/s" },
		{ "--work 100 --unit B/s", 0, "'operations': 10", 50, "B/s" },
		{ "--work-per-thread 100 -t 3", 3, "", 150, "ops/s" },
		{ "", 0, "'operations': 10, 'window': {'seconds': 2, 'cut': true}", 5, "ops/s" },
		{ "", 0, cut, NAN, "was cut" },
		{ "--work 100", 0, cut, NAN, "stated work" },
		{ "--work 100", 0, "'window': {'seconds': 0}", NAN, "no length" },
		{ "", 0, "'status': 3", NAN, "failed" },
		{ "", 0, "'failure': 'interrupted'", NAN, "failed" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(Sweep) sweep = sweep_open("-o out-%zu %s true", i, cases[i].options);
		sweep_add_plain(&sweep, cases[i].threads, 2, json("{%s}", cases[i].members));
		const cJSON *result = sweep_finish(&sweep);
		if (isnan(cases[i].value)) {
			g_assert_true(cJSON_IsNull(at(result, FIRST "summary.median")));
			g_assert_true(mentions(at(result, FIRST "unavailable.result"),
					       cases[i].unit_or_reason));
		} else {
			g_assert_cmpfloat(number_at(result, FIRST "summary.median"), ==,
					  cases[i].value);
			g_assert_cmpstr(text_at(result, "unit"), ==, cases[i].unit_or_reason);
		}
	}
}

static void seconds_never_mix_with_rates(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 1 true");
	sweep_add_plain(&sweep, 1, 2, NULL);
	sweep_add_plain(&sweep, 2, 2, json("{'operations': 10}"));
	const cJSON *result = sweep_finish(&sweep);
	g_assert_true(cJSON_IsNull(at(result, FIRST "summary.median")));
	g_assert_cmpfloat(number_at(result, SECOND "summary.median"), ==, 5);
	g_auto(Results) stored = { 0 };
	g_assert_true(results_load(store_folder(sweep.store), &stored, NULL));
	g_assert_true(isnan(result_point(stored.items[0], 1)->runs.items[0]->result));
}

static void a_lower_score_can_be_the_better(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 1 --score (.) --lower-is-better true");
	sweep_add_plain(&sweep, 1, 1, json("{'score': 8}"));
	sweep_add_plain(&sweep, 2, 1, json("{'score': 5}"));
	assert_near(number_at(sweep_finish(&sweep), SECOND "summary.speedup"), 1.6, 1e-9);
}

static void a_timed_command_has_no_speedup_in_seconds(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 1 sleep {time}");
	sweep_add_plain(&sweep, 1, 1, NULL);
	sweep_add_plain(&sweep, 2, 1, NULL);
	const cJSON *result = sweep_finish(&sweep);
	g_assert_true(cJSON_IsNull(at(result, SECOND "summary.speedup")));
	g_assert_true(mentions(at(result, SECOND "unavailable.speedup"), "{time}"));
}

static void means_leave_out_failed_runs_and_nulls(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -r 3 true");
	sweep_add_plain(&sweep, 0, 1,
			json("{'perf': {'a': 10, 'b': null, 'c': null}, 'unavailable': {'c': 'no "
			     "PMU'}, 'profile': {'samples': 1}, 'regions': {'r': {'calls': 8, "
			     "'perf': {'a': 2}, 'latency': {'max': 3}}}}"));
	sweep_add_plain(&sweep, 0, 99,
			json("{'status': 124, 'perf': {'a': 9999}, 'profile': {'samples': 2}}"));
	sweep_add_plain(&sweep, 0, 3,
			json("{'perf': {'a': 20, 'b': 4, 'c': null}, 'profile': {'samples': 4}}"));
	const cJSON *point = at(sweep_finish(&sweep), "bench_results.0");
	g_assert_cmpint(cJSON_GetArraySize(at(point, "bench_results")), ==, 2);
	g_assert_cmpfloat(number_at(point, "summary.median"), ==, 2);
	g_assert_cmpfloat(number_at(point, "failed_runs"), ==, 1);
	g_assert_cmpfloat(number_at(point, "runs.1.status"), ==, 124);
	g_assert_cmpfloat(number_at(point, "perf.a"), ==, 15);
	g_assert_cmpfloat(number_at(point, "perf.b"), ==, 4);
	g_assert_true(cJSON_IsNull(at(point, "perf.c")));
	g_assert_cmpstr(text_at(point, "unavailable.c"), ==, "no PMU");
	g_assert_cmpfloat(number_at(point, "profile.samples"), ==, 7);
	g_assert_cmpfloat(number_at(point, "regions.r.calls"), ==, 4);
	g_assert_cmpfloat(number_at(point, "regions.r.perf.a"), ==, 1);
	g_assert_cmpfloat(number_at(point, "regions.r.latency.max"), ==, 3);
}

/* The warnings of one sound run on one thread, and one on two that has these members. */
static cJSON *warnings_with(const char *members, const char *env)
{
	static int count;
	g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,2 -r 1 true", count++);
	sweep_add_plain(&sweep, 1, 1, json("{'threads_seen': 1, 'time': {'cpu': 1}}"));
	g_autoptr(cJSON) facts = json("{%s}", env);
	model_clear(environment, &result_of(&sweep)->env);
	model_from_json(environment, &result_of(&sweep)->env, facts);
	sweep_add_plain(&sweep, 2, 0.5, json("{%s}", members));
	return cJSON_Duplicate(at(sweep_finish(&sweep), "warnings"), true);
}

static void each_warning_comes_only_when_it_applies(void)
{
	g_autoptr(cJSON) none = warnings_with("'threads_seen': 3, 'time': {'cpu': 1.2}, 'machine': "
					      "{'busy': 0.03, 'stolen': 0.01}",
					      "'usable_cpus': 2, 'governor': 'performance'");
	g_assert_cmpint(cJSON_GetArraySize(none), ==, 0);

	static const char *const cases[][3] = {
		{ "", "'usable_cpus': 1.5", "usable CPUs (1.5)" },
		{ "'usable_cpus': 1", "'usable_cpus': 8", "usable CPUs (1)" },
		{ "'threads_seen': 1", "", "ignore the thread count" },
		{ "'machine': {'busy': 0.4}", "", "busy" },
		{ "'machine': {'stolen': 0.1}", "", "stole" },
		{ "", "'governor': 'powersave'", "powersave" },
		{ "'time': {'cpu': 2}", "", "--work-per-thread" },
		{ "'warnings': ['3 ends', '41 ends'], "
		  "'warning_codes': ['mismatched_markers', 'mismatched_markers']",
		  "", "3 ends" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(cJSON) warnings = warnings_with(cases[i][0], cases[i][1]);
		g_assert_cmpint(cJSON_GetArraySize(warnings), ==, 1);
		g_assert_true(mentions(warnings, cases[i][2]));
	}
}

static void drift_is_told(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -r 9 true");
	for (int i = 0; i < 9; i++)
		sweep_add_plain(&sweep, 0, 1 + 0.01 * i, NULL);
	g_assert_true(mentions(at(sweep_finish(&sweep), "warnings"), "drifted by +5.9%"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("result", seconds_give_a_speedup);
	ADD_TEST("result", rates_are_of_all_threads_together);
	ADD_TEST("result", a_starved_thread_halves_fairness);
	ADD_TEST("result", the_rule_for_the_result);
	ADD_TEST("result", seconds_never_mix_with_rates);
	ADD_TEST("result", a_lower_score_can_be_the_better);
	ADD_TEST("result", a_timed_command_has_no_speedup_in_seconds);
	ADD_TEST("result", means_leave_out_failed_runs_and_nulls);
	ADD_TEST("result", each_warning_comes_only_when_it_applies);
	ADD_TEST("result", drift_is_told);
	return g_test_run();
}
