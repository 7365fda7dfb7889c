#include "synthetic.h"

#include "analysis/comparison.h"
#include "analysis/derive.h"
#include "report/compare_text.h"
#include "store/provenance.h"

static struct result *result_with(const char *plan)
{
	g_autoptr(cJSON) members = json("{'config': {'name': 'a'}, 'plan': {%s}}", plan);
	struct result *result = model_new(result);
	model_from_json(result, result, members);
	return result;
}

/* One configuration, whose runs take these times at each of `points` counts. */
static struct result *timed_result(const char *plan, int points, const double *seconds,
				   size_t count)
{
	struct result *result = result_with(plan);
	for (int threads = 1; threads <= points; threads++) {
		for (size_t i = 0; i < count; i++) {
			cJSON *more =
				json("{'status': %d, 'perf': {'task-clock': %g, 'page-faults': "
				     "%zu}, 'characterization': {'instructions': %g}}",
				     seconds[i] < 0, 1e9 * seconds[i], 100 + i, 1e6 * seconds[i]);
			list_add(&result_ensure_point(result, threads)->runs,
				 run_of(seconds[i], more));
		}
	}
	result_derive(result, NULL);
	return result;
}
#define TIMES(...) (double[]){ __VA_ARGS__ }, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double)

/* Takes both. Gives compare.json, with what is printed under "text" and "markdown". */
static cJSON *compare(struct result *base, struct result *changed, bool paired)
{
	g_auto(Results) before = { 0 }, after = { 0 };
	list_add(&before, base);
	list_add(&after, changed);
	g_autoptr(Comparison) comparison =
		comparison_derive(&(struct comparison_side){ "old", &before },
				  &(struct comparison_side){ "new", &after },
				  &(struct comparison_rules){ 0.01, 0.05, paired }, NULL);
	provenance_differences(&comparison->environment, base, changed);
	compare_functions(comparison->points.items[0], paired);
	cJSON *all = model_to_json(comparison, comparison);
	g_autofree char *text = printed_by(compare_print_text, comparison);
	g_autofree char *markdown = printed_by(compare_print_markdown, comparison);
	json_set_text(all, "text", text);
	json_set_text(all, "markdown", markdown);
	json_set(all, "complete", cJSON_CreateBool(comparison_is_complete(comparison)));
	return all;
}

static void assert_verdict(const char *plan, double factor, double noise, const char *verdict)
{
	g_autoptr(cJSON) comparison = compare(
		timed_result(plan, 1, TIMES(1 - noise, 1, 1 + noise)),
		timed_result(plan, 1, TIMES(factor - noise, factor, factor + noise)), false);
	g_assert_cmpstr(text_at(comparison, "comparisons.0.verdict"), ==, verdict);
	g_assert_cmpint(cJSON_IsTrue(json_get(comparison, "regression")), ==,
			g_str_equal(verdict, "slower"));
}

/* Two lucky starts of a server and one unlucky are no proof, however many runs each served. */
static void a_block_is_one_observation(void)
{
	for (int in_blocks = 0; in_blocks < 2; in_blocks++) {
		struct result *base =
			timed_result("", 1, TIMES(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1));
		struct result *changed = timed_result(
			"", 1,
			TIMES(1.2, 1.2, 1.2, 1.2, 1.1, 1.1, 1.1, 1.1, 1.02, 1.02, 1.02, 1.02));
		const struct run_list *runs = &base->points.items[0]->runs;
		for (unsigned i = 0; i < runs->len; i++)
			runs->items[i]->block = in_blocks * (1 + (int)i / 4);
		g_autoptr(cJSON) comparison = compare(base, changed, true);
		g_assert_cmpstr(text_at(comparison, "comparisons.0.verdict"), ==,
				in_blocks ? "cannot tell" : "slower");
		g_assert_cmpfloat_with_epsilon(at(comparison, "comparisons.0.change")->valuedouble,
					       0.1, 0.01);
	}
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
		compare(timed_result("", 1, TIMES(1)), timed_result("", 1, TIMES(2)), false);
	g_assert_cmpstr(text_at(timed, "comparisons.0.verdict"), ==, "cannot tell");
	g_assert_true(mentions(at(timed, "comparisons.0.reason"), "--repeat"));
	static const char counted[] = "'characterize': true";
	g_autoptr(cJSON) exact = compare(timed_result(counted, 1, TIMES(1)),
					 timed_result(counted, 1, TIMES(1.02)), false);
	g_assert_true(cJSON_IsTrue(json_get(exact, "regression")));
	g_assert_cmpstr(text_at(exact, "comparisons.0.unit"), ==, "instructions");
	g_assert_true(cJSON_IsNull(at(exact, "comparisons.0.low")));
}

static void many_comparisons_share_one_alpha(void)
{
	g_autoptr(cJSON) one = compare(timed_result("", 1, TIMES(0.99, 1, 1.01)),
				       timed_result("", 1, TIMES(1.04, 1.05, 1.06)), false);
	g_autoptr(cJSON) many = compare(timed_result("", 20, TIMES(0.99, 1, 1.01)),
					timed_result("", 21, TIMES(1.04, 1.05, 1.06)), false);
	g_assert_true(cJSON_IsTrue(json_get(one, "regression")));
	g_assert_false(cJSON_IsTrue(json_get(many, "regression")));
	g_assert_true(mentions(at(many, "warnings"), "only new has it: a, 21 threads"));
}

static void drift_is_no_regression_and_a_failed_round_is_left_out(void)
{
	g_autoptr(cJSON) comparison =
		compare(timed_result("", 1, TIMES(1.001, -1, 1.4, 1.601, 1.8, 2.001)),
			timed_result("", 1, TIMES(1, 1.2, 1.401, 1.6, 1.801, 2)), true);
	g_assert_cmpstr(text_at(comparison, "comparisons.0.verdict"), ==, "no difference");
	g_assert_cmpfloat(number_at(comparison, "comparisons.0.base.failed"), ==, 1);
	g_assert_true(mentions(at(comparison, "warnings"), "1 of its runs failed"));
}

/* Runs that each need so much CPU time, and wait up to as long again for a CPU. */
static struct result *crowded(GRand *random, const char *plan, int threads, double cpu)
{
	struct result *result = result_with(plan);
	for (int i = 0; i < 10; i++) {
		double wait = g_rand_double(random);
		list_add(&result_ensure_point(result, 0)->runs,
			 run_of(cpu + wait,
				json("{'threads_seen': %d, 'time': {'cpu': %g, 'runnable': %.17g}}",
				     threads, cpu, wait)));
	}
	result_derive(result, NULL);
	return result;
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
	const char *text = text_at(timed, "text");
	g_assert_nonnull(strstr(text, "leaves out the time"));
	g_assert_cmpfloat(number_at(threaded, "comparisons.0.cpu_wait_removed"), ==, 0);
	g_assert_cmpstr(text_at(threaded, "comparisons.0.verdict"), ==, "cannot tell");
}

/* 100 calls in a second, which last that long together and wait 0.01 s for a CPU. */
static struct result *paced_calls(double seconds)
{
	struct result *result = result_with("");
	for (int i = 0; i < 5; i++) {
		struct run *run = run_of(seconds, json("{'operations': 100, 'threads_seen': 1, "
						       "'time': {'cpu': 0.01, 'runnable': 0.01}}"));
		run->metrics.window.calls_span = 1;
		list_add(&result_ensure_point(result, 1)->runs, run);
	}
	result_derive(result, NULL);
	return result;
}

static void that_wait_is_a_share_of_the_span_of_the_calls(void)
{
	g_autoptr(cJSON) paced = compare(paced_calls(0.05), paced_calls(0.1), false);
	g_assert_cmpfloat(fabs(number_at(paced, "comparisons.0.change")), <, 1e-9);
	assert_near(number_at(paced, "comparisons.0.cpu_wait_removed"), 0.01, 1e-6);
}

static void an_estimated_counter_keeps_its_mark(void)
{
	struct result *sides[] = { timed_result("", 1, TIMES(1, 1, 1)),
				   timed_result("", 1, TIMES(2, 2, 2)) };
	named_number_set(&sides[1]->points.items[0]->metrics.counts.coverage, "task-clock", 0.5);
	g_autoptr(cJSON) comparison = compare(sides[0], sides[1], false);
	g_assert_true(cJSON_IsTrue(at(comparison, "comparisons.0.counters.0.estimated")));
	g_assert_true(mentions(at(comparison, "text"), "~2 s"));
}

static void unlike_things_are_not_compared(void)
{
	g_autoptr(cJSON) units = compare(timed_result("", 1, TIMES(1, 1)),
					 timed_result("'work': 100", 1, TIMES(1, 1)), false);
	g_autoptr(cJSON) failed = compare(timed_result("", 1, TIMES(1, 1)),
					  timed_result("", 1, TIMES(-1, -1)), false);
	g_assert_false(cJSON_IsTrue(json_get(units, "complete")));
	g_assert_false(cJSON_IsTrue(json_get(failed, "complete")));
	g_assert_true(cJSON_IsNull(at(units, "comparisons.0.change")));
	g_assert_true(cJSON_IsNull(at(units, "comparisons.0.new.median")));
	g_assert_cmpint(cJSON_GetArraySize(at(units, "comparisons.0.counters")), ==, 0);
	g_assert_true(mentions(at(failed, "markdown"), "### Not everything could be compared"));
}

/* Runs whose CPU time is about the sum of two functions', which have these samples. */
static struct result *profiled_result(double noise, double parse, double check)
{
	struct result *result = result_with("");
	struct point *point = result_ensure_point(result, 1);
	for (int i = 0; i < 21; i++) {
		double cpu = (parse + check) / 1000 * (1 + noise * (i % 3 - 1));
		list_add(&point->runs, run_of(cpu, json("{'time': {'cpu': %.17g}}", cpu)));
	}
	result_derive(result, NULL);
	point->profile.cpu.tree = tree_of("main;parse", parse);
	add_stack(point->profile.cpu.tree, "main;check", check);
	return result;
}

static void the_function_behind_a_small_change_is_named_unless_the_timing_is_noisy(void)
{
	static const struct {
		double noise, parse, check;
		const char *named;
	} cases[] = { { 0.002, 1050, 10, "parse" },
		      { 0.002, 1000, 0, NULL },
		      { 0.2, 1050, 10, NULL },
		      { 0.002, 0, 10, "parse" } };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(cJSON) comparison = compare(
			profiled_result(0, 1000, 10),
			profiled_result(cases[i].noise, cases[i].parse, cases[i].check), true);
		const cJSON *first =
			cJSON_GetArrayItem(at(comparison, "comparisons.0.functions"), 0);
		g_assert_cmpstr(json_text(first, "name"), ==, cases[i].named);
	}
}

static void what_differs_is_listed_and_stays_text(void)
{
	struct result *base = timed_result("", 2, TIMES(0.999, 1, 1.001));
	struct result *changed = timed_result("", 2, TIMES(1.199, 1.2, 1.201));
	numbers_add(&base->env.load, 1);
	numbers_add(&changed->env.load, 2);
	text_set(&base->env.binary.compiler, "gcc");
	text_set(&changed->env.binary.compiler, "<b>|\033[2J");
	g_autoptr(cJSON) comparison = compare(base, changed, false);
	g_assert_cmpint(cJSON_GetArraySize(at(comparison, "environment")), ==, 1);
	g_assert_cmpstr(text_at(comparison, "environment.0.key"), ==, "env.binary.compiler");
	g_assert_cmpint(cJSON_GetArraySize(at(comparison, "comparisons.0.counters")), ==, 1);
	assert_near(number_at(comparison, "comparisons.0.counters.0.change"), 0.2, 1e-6);

	const char *text = text_at(comparison, "text");
	const char *markdown = text_at(comparison, "markdown");
	g_assert_nonnull(strstr(text, "+20.0%"));
	g_assert_nonnull(strstr(markdown, "\\<b\\>\\|"));
	g_assert_true(!strchr(text, '\033') && !strchr(markdown, '\033'));
}

/* Runs in which main joins one worker, which computes and then sleeps in flush_log. */
static struct result *waiting_result(double cpu, double sleep)
{
	struct result *result = result_with("");
	struct point *point = result_ensure_point(result, 1);
	for (int i = 0; i < 3; i++)
		list_add(&point->runs,
			 run_of(cpu + sleep, json("{'time': {'cpu': %g, 'blocked': %g}}", cpu,
						  cpu + 2 * sleep)));
	result_derive(result, NULL);
	point->profile.wait.tree = tree_of("main;pthread_join", cpu + sleep);
	add_stack(point->profile.wait.tree, "worker;flush_log", sleep);
	return result;
}

static void a_new_wait_is_named_but_not_the_join_that_follows_it(void)
{
	g_autoptr(cJSON) sleeps = compare(waiting_result(1, 0), waiting_result(1, 0.5), false);
	g_assert_cmpint(cJSON_GetArraySize(at(sleeps, "comparisons.0.waits")), ==, 1);
	g_assert_cmpstr(text_at(sleeps, "comparisons.0.waits.0.name"), ==, "flush_log");
	assert_near(number_at(sleeps, "comparisons.0.waits.0.share"), 0.5, 1e-9);
	g_assert_true(mentions(at(sleeps, "text"), "flush_log"));
	g_assert_true(mentions(at(sleeps, "markdown"), "waits in"));

	g_autoptr(cJSON) computes = compare(waiting_result(1, 0.2), waiting_result(2, 0.2), false);
	g_assert_cmpint(cJSON_GetArraySize(at(computes, "comparisons.0.waits")), ==, 0);

	/* On one side only, the joining thread counts as idle. */
	struct result *longer = waiting_result(2, 0.2);
	struct point *point = longer->points.items[0];
	FOR_EACH(run, point->runs)
		run->metrics.time.idle = 2.2;
	call_tree_free(point->profile.wait.tree);
	point->profile.wait.tree = tree_of("worker;flush_log", 0.2);
	point->profile.idle.tree = tree_of("main;pthread_join", 2.2);
	g_autoptr(cJSON) idles = compare(waiting_result(1, 0.2), longer, false);
	g_assert_cmpint(cJSON_GetArraySize(at(idles, "comparisons.0.waits")), ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("comparison", the_whole_interval_decides);
	ADD_TEST("comparison", a_block_is_one_observation);
	ADD_TEST("comparison", one_run_decides_only_for_instructions);
	ADD_TEST("comparison", many_comparisons_share_one_alpha);
	ADD_TEST("comparison", drift_is_no_regression_and_a_failed_round_is_left_out);
	ADD_TEST("comparison", only_a_lone_threads_wait_for_a_cpu_is_left_out);
	ADD_TEST("comparison", that_wait_is_a_share_of_the_span_of_the_calls);
	ADD_TEST("comparison", an_estimated_counter_keeps_its_mark);
	ADD_TEST("comparison", unlike_things_are_not_compared);
	ADD_TEST("comparison",
		 the_function_behind_a_small_change_is_named_unless_the_timing_is_noisy);
	ADD_TEST("comparison", what_differs_is_listed_and_stays_text);
	ADD_TEST("comparison", a_new_wait_is_named_but_not_the_join_that_follows_it);
	return g_test_run();
}
