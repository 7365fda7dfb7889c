#include "synthetic.h"

#include "analysis/comparison.h"
#include "analysis/measure.h"
#include "report/compare_text.h"

/* A folder's results: one configuration, whose runs take these times at each of `points` counts. */
static cJSON *results_of(const char *plan, int points, const double *seconds, size_t count)
{
	cJSON *results = json("[{'config': {'name': 'a'}, 'plan': {%s}}]", plan);
	for (int threads = 1; threads <= points; threads++) {
		for (size_t i = 0; i < count; i++) {
			cJSON *more =
				json("{'status': %d, 'perf': {'task-clock': %g, 'page-faults': "
				     "%zu}, 'characterization': {'instructions': %g}}",
				     seconds[i] < 0, 1e9 * seconds[i], 100 + i, 1e6 * seconds[i]);
			json_result_add_run(results->child, threads, run_of(seconds[i], more));
		}
	}
	result_derive(results->child, NULL);
	return results;
}
#define TIMES(...) (double[]){ __VA_ARGS__ }, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double)

/* Takes both. */
static cJSON *compare(cJSON *base, cJSON *changed, bool paired)
{
	cJSON *comparison =
		comparison_derive(&(struct comparison_side){ "old", base },
				  &(struct comparison_side){ "new", changed },
				  &(struct comparison_rules){ 0.01, 0.05, paired }, NULL);
	cJSON_Delete(base);
	cJSON_Delete(changed);
	return comparison;
}

static void assert_verdict(const char *plan, double factor, double noise, const char *verdict)
{
	g_autoptr(cJSON) comparison =
		compare(results_of(plan, 1, TIMES(1 - noise, 1, 1 + noise)),
			results_of(plan, 1, TIMES(factor - noise, factor, factor + noise)), false);
	g_assert_cmpstr(text_at(comparison, "comparisons.0.verdict"), ==, verdict);
	g_assert_cmpint(json_flag(comparison, "regression"), ==, g_str_equal(verdict, "slower"));
}

static void the_whole_interval_decides(void)
{
	static const char *const plans[] = { "", "'work': 100" };
	for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
		assert_verdict(plans[i], 1.05, 0.001, "slower");
		assert_verdict(plans[i], 0.95, 0.001, "faster");
		assert_verdict(plans[i], 1.005, 0.001, "no difference");
		assert_verdict(plans[i], 1.011, 0.001, "cannot tell");
		assert_verdict(plans[i], 1.05, 0.05, "cannot tell");
	}
}

static void one_run_decides_only_for_instructions(void)
{
	g_autoptr(cJSON) timed =
		compare(results_of("", 1, TIMES(1)), results_of("", 1, TIMES(2)), false);
	g_assert_cmpstr(text_at(timed, "comparisons.0.verdict"), ==, "cannot tell");
	g_assert_true(mentions(at(timed, "comparisons.0.reason"), "--repeat"));
	static const char counted[] = "'characterize': true";
	g_autoptr(cJSON) exact = compare(results_of(counted, 1, TIMES(1)),
					 results_of(counted, 1, TIMES(1.02)), false);
	g_assert_true(json_flag(exact, "regression"));
}

static void many_comparisons_share_one_alpha(void)
{
	g_autoptr(cJSON) one = compare(results_of("", 1, TIMES(0.99, 1, 1.01)),
				       results_of("", 1, TIMES(1.04, 1.05, 1.06)), false);
	g_autoptr(cJSON) many = compare(results_of("", 20, TIMES(0.99, 1, 1.01)),
					results_of("", 21, TIMES(1.04, 1.05, 1.06)), false);
	g_assert_true(json_flag(one, "regression"));
	g_assert_false(json_flag(many, "regression"));
	g_assert_true(mentions(at(many, "warnings"), "only new has it: a, 21 threads"));
}

static void drift_is_no_regression_and_a_failed_round_is_left_out(void)
{
	g_autoptr(cJSON) comparison =
		compare(results_of("", 1, TIMES(1.001, -1, 1.4, 1.601, 1.8, 2.001)),
			results_of("", 1, TIMES(1, 1.2, 1.401, 1.6, 1.801, 2)), true);
	g_assert_cmpstr(text_at(comparison, "comparisons.0.verdict"), ==, "no difference");
	g_assert_cmpfloat(number_at(comparison, "comparisons.0.base.failed"), ==, 1);
	g_assert_true(mentions(at(comparison, "warnings"), "1 of its runs failed"));
}

/* Runs that each need so much CPU time, and wait up to as long again for a CPU. */
static cJSON *crowded(GRand *random, const char *plan, int threads, double cpu)
{
	cJSON *results = json("[{'config': {'name': 'a'}, 'plan': {%s}}]", plan);
	for (int i = 0; i < 10; i++) {
		double wait = g_rand_double(random);
		json_result_add_run(
			results->child, 0,
			run_of(cpu + wait,
			       json("{'threads_seen': %d, 'time': {'cpu': %g, 'runnable': %.17g}}",
				    threads, cpu, wait)));
	}
	result_derive(results->child, NULL);
	return results;
}

static void only_a_lone_threads_wait_for_a_cpu_is_left_out(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	static const char work[] = "'work': 1";
	g_autoptr(cJSON) timed =
		compare(crowded(random, "", 1, 1), crowded(random, "", 1, 1.03), true);
	g_autoptr(cJSON) rated =
		compare(crowded(random, work, 1, 1), crowded(random, work, 1, 1.03), false);
	g_autoptr(cJSON) threaded =
		compare(crowded(random, "", 1, 1), crowded(random, "", 2, 1.03), true);
	assert_near(number_at(timed, "comparisons.0.low"), 0.03, 1e-6);
	assert_near(number_at(rated, "comparisons.0.high"), 1 / 1.03 - 1, 1e-6);
	g_autofree char *text = printed_by(compare_print_text, timed);
	g_assert_nonnull(strstr(text, "leaves out the time"));
	g_assert_cmpfloat(number_at(threaded, "comparisons.0.cpu_wait_removed"), ==, 0);
	g_assert_cmpstr(text_at(threaded, "comparisons.0.verdict"), ==, "cannot tell");
}

static void unlike_things_are_not_compared(void)
{
	g_autoptr(cJSON) units = compare(results_of("", 1, TIMES(1, 1)),
					 results_of("'work': 1", 1, TIMES(1, 1)), false);
	g_autoptr(cJSON) failed =
		compare(results_of("", 1, TIMES(1, 1)), results_of("", 1, TIMES(-1, -1)), false);
	g_assert_false(comparison_is_complete(units));
	g_assert_false(comparison_is_complete(failed));
	g_assert_true(cJSON_IsNull(at(units, "comparisons.0.change")));
}

static void what_differs_is_listed_and_stays_text(void)
{
	cJSON *base = results_of("", 2, TIMES(0.999, 1, 1.001));
	cJSON *changed = results_of("", 2, TIMES(1.199, 1.2, 1.201));
	json_set(base->child, "env",
		 json("{'load': [1], 'cpu_num': 2, 'binary': {'compiler': 'gcc'}}"));
	json_set(changed->child, "env",
		 json("{'load': [2], 'cpu_num': 2, 'binary': {'compiler': '<b>|\\u001b[2J'}}"));
	g_autoptr(cJSON) comparison = compare(base, changed, false);
	g_assert_cmpint(cJSON_GetArraySize(at(comparison, "environment")), ==, 1);
	g_assert_cmpstr(text_at(comparison, "environment.0.key"), ==, "env.binary.compiler");
	g_assert_cmpint(cJSON_GetArraySize(at(comparison, "comparisons.0.counters")), ==, 1);
	assert_near(number_at(comparison, "comparisons.0.counters.0.change"), 0.2, 1e-6);

	g_autofree char *text = printed_by(compare_print_text, comparison);
	g_autofree char *markdown = printed_by(compare_print_markdown, comparison);
	g_assert_nonnull(strstr(text, "+20.0%"));
	g_assert_nonnull(strstr(markdown, "\\<b\\>\\|"));
	g_assert_true(!strchr(text, '\033') && !strchr(markdown, '\033'));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("comparison", the_whole_interval_decides);
	ADD_TEST("comparison", one_run_decides_only_for_instructions);
	ADD_TEST("comparison", many_comparisons_share_one_alpha);
	ADD_TEST("comparison", drift_is_no_regression_and_a_failed_round_is_left_out);
	ADD_TEST("comparison", only_a_lone_threads_wait_for_a_cpu_is_left_out);
	ADD_TEST("comparison", unlike_things_are_not_compared);
	ADD_TEST("comparison", what_differs_is_listed_and_stays_text);
	return g_test_run();
}
