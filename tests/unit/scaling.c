/* The scaling breakdown, on made-up runs of four threads against one that takes 4 s. */
#include "synthetic.h"

#include "analysis/growth.h"

struct planted {
	double seconds;
	double cpu;
	double blocked;
	double runnable;
	const char *more;	/* members of the run */
	const char *extra_cpu;	/* the stack of the CPU time beyond 4 s */
	const char *wait_stack; /* of all blocked time */
};

static cJSON *explain(struct planted planted)
{
	static int count;
	g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,4 -r 1 true", count++);
	sweep_add(&sweep, 1,
		  run_of(4, json("{'threads_seen': 1, 'time': {'cpu': 4, 'blocked': 0, 'runnable': "
				 "0}}")),
		  tree_of("main;work", 4000), NULL);
	struct call_tree *cpu = tree_of("main;work", 4000);
	if (planted.extra_cpu)
		add_stack(cpu, planted.extra_cpu, 1000 * (planted.cpu - 4));
	cJSON *more = json("{'time': {'cpu': %g, 'blocked': %g, 'runnable': %g}, %s}", planted.cpu,
			   planted.blocked, planted.runnable,
			   planted.more ? planted.more : "'threads_seen': 4");
	sweep_add(&sweep, 4, run_of(planted.seconds, more), cpu,
		  planted.wait_stack ? tree_of(planted.wait_stack, 1e6 * planted.blocked) : NULL);

	const cJSON *result = sweep_finish(&sweep);
	g_assert_true(cJSON_IsNull(at(result, "bench_results.0.scaling")));
	const cJSON *scaling = at(result, "bench_results.1.scaling");
	double sum = 0;
	const cJSON *cause;
	cJSON_ArrayForEach(cause, at(scaling, "causes"))
		sum += cause->valuedouble;
	assert_near(sum, 4 - 4 / planted.seconds, 1e-9);
	assert_near(number_at(scaling, "lost"), sum, 1e-9);
	g_autoptr(GBytes) graph =
		folder_read(store_folder(sweep.store), text_at(scaling, "diff_svg"), NULL);
	g_assert_nonnull(graph);
	return cJSON_Duplicate(scaling, true);
}

static void assert_diagnosis(struct planted planted, const char *cause, const char *words)
{
	g_autoptr(cJSON) scaling = explain(planted);
	g_assert_cmpstr(text_at(scaling, "cause"), ==, cause);
	if (!mentions(at(scaling, "finding"), words))
		g_error("no \"%s\" in %s", words, cJSON_Print(scaling));
	g_assert_cmpint(cJSON_GetArraySize(at(scaling, "finding")), <=, 3);
	g_assert_cmpint(cJSON_GetArraySize(at(scaling, "functions")), ==,
			planted.extra_cpu != NULL);
}

static void one_lock(void)
{
	assert_diagnosis(
		(struct planted){ 4, 4, 12,
				  .wait_stack = "main;insert;pthread_mutex_lock;futex_wait" },
		"blocking", "insert (program.c:7), calling pthread_mutex_lock");
	assert_diagnosis(
		(struct planted){
			4, 4, 12,
			.wait_stack =
				"libgomp.so.1+0x10;loop;GOMP_critical_start;libgomp.so.1+0x20" },
		"blocking", "loop (program.c:7), calling GOMP_critical_start");
	assert_diagnosis((struct planted){ 4, 4, 12 }, "blocking", "No wait profile");
}

static void a_gain_that_offsets_a_loss_is_named(void)
{
	g_autoptr(cJSON) scaling = explain((struct planted){ 2, 3, 0, 5 });
	g_assert_true(
		mentions(scaling, "2.50 went to waiting for a CPU, and 0.50 was gained elsewhere"));
}

static void a_spin_lock(void)
{
	assert_diagnosis((struct planted){ 4, 16, .extra_cpu = "main;spin_lock" }, "cpu_cost",
			 "4.00x the CPU time; 100% of the growth is in spin_lock (program.c:7). By "
			 "its name");
}

static void a_nameless_critical_section_is_no_barrier(void)
{
	assert_diagnosis(
		(struct planted){ 4, 16, .extra_cpu = "main;GOMP_parallel;loop;libgomp.so.1+0x20" },
		"cpu_cost", "OpenMP spins there");
}

static void one_disturbed_run_is_not_the_cause(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 true");
	for (int run = 0; run < 3; run++) {
		sweep_add_plain(&sweep, 1, 1,
				json("{'time': {'cpu': 1, 'blocked': 0, 'runnable': 0}}"));
		sweep_add_plain(
			&sweep, 2, run ? 1 : 9,
			json("{'time': {'cpu': 1, 'blocked': 1, 'runnable': %d}}", run ? 0 : 16));
	}
	g_assert_cmpfloat(
		number_at(sweep_finish(&sweep), "bench_results.1.scaling.causes.blocking"), ==, 1);
}

static void false_sharing(void)
{
	assert_diagnosis((struct planted){ 3, 12, .extra_cpu = "main;count_block" }, "cpu_cost",
			 "count_block (program.c:7). ");
	g_autoptr(cJSON) scaling =
		explain((struct planted){ 3, 12, .extra_cpu = "main;count_block" });
	g_assert_false(mentions(scaling, "By its name"));
	assert_near(number_at(scaling, "functions.0.after"), 8, 1e-9);
	assert_near(number_at(scaling, "baseline_scale"), 1, 1e-9);
}

static void a_serial_phase_is_not_the_blocking_of_its_join(void)
{
	static const char threads[] =
		"'threads_seen': 5, 'threads': [{'tid': 1, 'pid': 1, 'cpu': 2, 'blocked': 0.5}, "
		"{'tid': 2, 'pid': 1, 'cpu': 0.5}, {'tid': 3, 'pid': 1, 'cpu': 0.5}]";
	g_autoptr(cJSON) scaling = explain((struct planted){ 2.5, 4, 0.5, .more = threads });
	g_assert_cmpfloat(number_at(scaling, "causes.blocking"), ==, 0);
	assert_diagnosis((struct planted){ 2.5, 4, 0.5, .more = threads }, "serial",
			 "main thread computed for 80%");
}

static void uneven_work_however_the_others_wait(void)
{
	static const char threads[] = "'threads_seen': 4, 'threads': [{'tid': 1, 'pid': 1, 'cpu': "
				      "0.5}, {'tid': 2, 'pid': 1, 'cpu': 2.5}]";
	static const char *const stacks[] = { "main;___pthread_barrier_wait;futex_wait",
					      "main;__pthread_clockjoin_ex",
					      "start_thread;libgomp.so.1+0x10;libgomp.so.1+0x20" };
	assert_diagnosis((struct planted){ 2.5, 4, .more = threads }, "serial", "Uneven work");
	for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++)
		assert_diagnosis(
			(struct planted){ 2.5, 4, 6, .more = threads, .wait_stack = stacks[i] },
			"serial", "Uneven work");
	assert_diagnosis((struct planted){ 2.5, 10, .more = threads,
					   .extra_cpu = "main;GOMP_parallel;libgomp.so.1+0x20" },
			 "serial", "uneven work");
}

static void workers_that_are_processes_are_no_main_threads(void)
{
	static const char threads[] =
		"'threads_seen': 5, 'threads': [{'tid': 1, 'pid': 1, 'cpu': 0, 'blocked': 2.5}, "
		"{'tid': 2, 'pid': 2, 'cpu': 2.5, 'blocked': 0.001}, {'tid': 3, 'pid': 3, 'cpu': "
		"0.5}]";
	assert_diagnosis((struct planted){ 2.5, 4, 2.5, .more = threads }, "serial", "Uneven work");
}

static void too_many_threads(void)
{
	assert_diagnosis((struct planted){ 4, 4, 0, 12, "'usable_cpus': 1" }, "cpu_wait",
			 "4 share 1 usable CPU.");
}

static void two_causes_are_both_told(void)
{
	assert_diagnosis((struct planted){ 4, 4, 7, 5, .wait_stack = "main;read" }, "blocking",
			 "1.75 went to blocking, 1.25 to waiting for a CPU");
}

static void good_scaling_gets_no_diagnosis(void)
{
	assert_diagnosis((struct planted){ 1.05, 4, 0.1 }, NULL, "scales well");
}

static void noise_gets_no_diagnosis(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 true");
	static const double seconds[] = { 0.5, 1, 1.5 };
	for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
		for (int threads = 1; threads <= 2; threads++)
			sweep_add_plain(&sweep, threads, seconds[i],
					json("{'time': {'cpu': 1, 'blocked': 0, 'runnable': 0}}"));
	}
	const cJSON *scaling = at(sweep_finish(&sweep), "bench_results.1.scaling");
	g_assert_true(cJSON_IsNull(at(scaling, "cause")));
	g_assert_true(mentions(scaling, "vary too much"));
}

static struct call_tree *sampled(GRand *random, int samples, double extra_share)
{
	struct call_tree *tree = call_tree_new();
	for (int i = 0; i < samples; i++) {
		char name[] = { 'a' + g_rand_int_range(random, 0, 20), 0 };
		add_stack(tree, g_rand_double(random) < extra_share ? "c" : name, 1);
	}
	return tree;
}

static void functions_grow_only_beyond_sampling_noise(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int false_alarms = 0;
	for (int trial = 0; trial < 100; trial++) {
		struct profile_change same = { 0 }, grown = { 0 };
		g_autoptr(CallTree) base = sampled(random, 300, 0);
		g_autoptr(CallTree) twin = sampled(random, 600, 0);
		g_autoptr(CallTree) slower = sampled(random, 750, 0.2);
		struct weighed_profile before = { base, 1 };
		growth_describe(&same, before, (struct weighed_profile){ twin, 1 },
				GROWTH_EITHER_WAY);
		growth_describe(&grown, before, (struct weighed_profile){ slower, 1.25 },
				GROWTH_UP);
		false_alarms += same.functions.len > 0;
		g_assert_cmpstr(grown.functions.items[0]->place.name, ==, "c");
		model_clear(profile_change, &same);
		model_clear(profile_change, &grown);
	}
	g_assert_cmpint(false_alarms, <=, 3);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("scaling", one_lock);
	ADD_TEST("scaling", a_gain_that_offsets_a_loss_is_named);
	ADD_TEST("scaling", a_spin_lock);
	ADD_TEST("scaling", a_nameless_critical_section_is_no_barrier);
	ADD_TEST("scaling", one_disturbed_run_is_not_the_cause);
	ADD_TEST("scaling", false_sharing);
	ADD_TEST("scaling", a_serial_phase_is_not_the_blocking_of_its_join);
	ADD_TEST("scaling", uneven_work_however_the_others_wait);
	ADD_TEST("scaling", workers_that_are_processes_are_no_main_threads);
	ADD_TEST("scaling", too_many_threads);
	ADD_TEST("scaling", two_causes_are_both_told);
	ADD_TEST("scaling", good_scaling_gets_no_diagnosis);
	ADD_TEST("scaling", noise_gets_no_diagnosis);
	ADD_TEST("scaling", functions_grow_only_beyond_sampling_noise);
	return g_test_run();
}
