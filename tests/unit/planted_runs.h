/* Made-up runs of four threads against one that takes 4 s, and their diagnosis. */
#ifndef TESTS_PLANTED_RUNS_H
#define TESTS_PLANTED_RUNS_H

#include "synthetic.h"

/* Threads 1 to 4 work, and thread 9 is a helper that sleeps on `inbox` at every count. */
#define THREADS(cpu)                                                                               \
	"'threads_seen': 5, 'workers': 4, 'looks': 400, 'threads': [{'tid': 1, 'cpu': " #cpu "}, " \
	"{'tid': 2, 'cpu': 0.5}, {'tid': 3, 'cpu': 0.5}, {'tid': 4, 'cpu': 0.5}, "                 \
	"{'tid': 9, 'cpu': 0.001, 'blocked': 2}]"
#define HELPER "{'tid': 9, 'on': 'object', 'object': 'inbox', 'name': 'spin_lock', 'slept': 20}"
/* Thread `tid` waits in `put` on `it`, for `by`, which runs in `fill` or does something else. */
#define WAIT(tid, how, by, doing)                                                                  \
	"{'tid': " #tid ", 'on': 'object', 'object': 'it', 'name': 'put', " how ", "               \
	"'by': {'tid': " #by ", 'doing': '" doing "'}, "                                           \
	"'source': {'tid': " #by ", 'doing': '" doing "', 'name': 'fill'}}"
#define MUTEX                                                                                      \
	"{'name': 'it', 'named': true, 'kind': 'mutex', 'exclusive': true, 'held': 0.96, "         \
	"'waiters': [{'name': 'put', 'file': 'a/b.c', 'line': 7}], 'holders': [{'name': 'fill'}]}"

struct planted {
	double seconds, cpu, runnable;
	const char *more;      /* members of the run */
	const char *extra_cpu; /* the stack of the CPU time beyond 4 s */
	const char *controls;
	const char *base; /* members of the baseline's run */
};

static inline cJSON *explain(struct planted planted)
{
	static int count;
	g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,4 -r 1 true", count++);
	sweep_add(&sweep, 1,
		  run_of(4, json("{'time': {'cpu': 4, 'blocked': 0, 'runnable': 0}, %s}",
				 planted.base ?: "'threads_seen': 1")),
		  tree_of("main;work", 4000), NULL);
	struct call_tree *cpu = tree_of("main;work", 4000);
	if (planted.extra_cpu)
		add_stack(cpu, planted.extra_cpu, 1000 * (planted.cpu - 4));
	cJSON *more = json("{'time': {'cpu': %g, 'blocked': %g, 'runnable': %g}, %s}", planted.cpu,
			   4 * planted.seconds - planted.cpu - planted.runnable, planted.runnable,
			   planted.more ?: "'threads_seen': 4");
	sweep_add(&sweep, 4, run_of(planted.seconds, more), cpu, NULL);
	if (planted.controls) {
		g_autoptr(cJSON) controls = json("%s", planted.controls);
		model_from_json(control_runs, &result_point(result_of(&sweep), 4)->controls,
				controls);
	}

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

/* There must be one bottleneck, and the finding must have those words. */
static inline void assert_diagnosis(struct planted planted, const char *kind, const char *words)
{
	g_autoptr(cJSON) scaling = explain(planted);
	if (g_strcmp0(text_at(scaling, "bottlenecks.0.kind"), kind) != 0 ||
	    at(scaling, "bottlenecks.1") || !mentions(at(scaling, "finding"), words))
		g_error("not %s with \"%s\": %s", kind, words, cJSON_Print(scaling));
}

#endif
