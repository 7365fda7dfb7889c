#include "synthetic.h"

#include "store/merge.h"

static cJSON *merge(const char *paths, GError **error)
{
	static int count;
	g_autofree char *name = g_strdup_printf("merged-%d", count++);
	g_autoptr(Folder) output = folder_create(name, NULL);
	g_auto(GStrv) list = g_strsplit(paths, " ", -1);
	g_auto(Results) results = { 0 }, stored = { 0 };
	bool merged = merge_folders((const char *const *)list, output, &results, error);
	g_assert_cmpint(merged, ==, results_load(output, &stored, NULL));
	return merged ? model_to_json(result, stored.items[0]) : NULL;
}

static void assert_refused(const char *paths, const char *cause)
{
	g_autoptr(GError) error = NULL;
	g_assert_null(merge(paths, &error));
	if (!strstr(error->message, cause))
		g_error("no \"%s\" in \"%s\"", cause, error->message);
}

/* Stores every planned run, each of 4 s of work, as if on a machine with that "env". */
static void make_shard(const char *arguments, const char *env)
{
	g_auto(Sweep) sweep = sweep_open("-r 1 %s", arguments);
	const GArray *counts = configuration_of(&sweep)->thread_counts;
	for (guint i = 0; i < counts->len; i++) {
		int threads = g_array_index(counts, int, i);
		g_autofree char *log = NULL;
		close(store_create_log(sweep.store, configuration_of(&sweep), threads, &log, NULL));
		cJSON *more =
			json("{'log': '%s', 'time': {'cpu': 4, 'blocked': 0, 'runnable': 0}}", log);
		sweep_add(&sweep, threads, run_of(4.0 / threads, more), tree_of("main", 40), NULL);
	}
	sweep_finish(&sweep);
	struct result *result = result_of(&sweep);
	g_autoptr(cJSON) facts = json("{%s}", env);
	model_clear(environment, &result->env);
	model_from_json(environment, &result->env, facts);
	g_assert_true(result_write(store_folder(sweep.store), result, NULL, NULL));
}

static void shards_make_one_curve(void)
{
	make_shard("-o a -t 1,2,4 --shard 0/2 true", "'hostname': 'first', 'usable_cpus': 2");
	make_shard("-o b -t 1,2,4 --shard 1/2 true", "'hostname': 'second', 'usable_cpus': 4");
	g_autoptr(cJSON) result = merge("b a", NULL);
	g_assert_cmpfloat(number_at(result, "bench_results.2.summary.speedup"), ==, 4);
	g_assert_true(mentions(at(result, "bench_results.2.scaling.finding"), "scales well"));
	g_assert_cmpstr(text_at(result, "parts.1.env.hostname"), ==, "second");
	g_assert_cmpstr(text_at(result, "bench_results.2.runs.0.log"), ==,
			"true.files/t4-run-1.log");
	g_assert_cmpint(cJSON_GetArraySize(at(result, "warnings")), ==, 0);
}

static void shards_of_different_hardware_make_none(void)
{
	make_shard("-o a -t 1,2,4 --shard 0/2 true", "'cpu_model': 'slow'");
	make_shard("-o b -t 1,2,4 --shard 1/2 true", "'cpu_model': 'fast'");
	g_autoptr(cJSON) result = merge("a b", NULL);
	g_assert_cmpfloat(number_at(result, "bench_results.1.summary.speedup"), ==, 2);
	g_assert_true(cJSON_IsNull(at(result, "bench_results.2.summary.speedup")));
	g_assert_true(cJSON_IsNull(at(result, "scaling.amdahl")));
	g_assert_true(mentions(at(result, "bench_results.2.hardware"), "fast"));
	g_assert_true(mentions(at(result, "warnings"), "different hardware"));
}

static void misfits_are_refused_by_name(void)
{
	static const char binary[] = "'binary': {'path': '/bin/true', 'sha256': '1'}";
	make_shard("-o a -t 1-4 --shard 0/4 true", binary);
	make_shard("-o d -t 1-4 --shard 3/4 true", binary);
	assert_refused("a d", "missing: shard 1-2 (of 4");
	assert_refused("a a d", "shard 0 is given twice");

	make_shard("-o first -t 1,2 --shard 0/2 true", binary);
	make_shard("-o rebuilt -t 1,2 --shard 1/2 true",
		   "'binary': {'path': '/bin/true', 'sha256': '2'}");
	make_shard("-o other -t 1,3 --shard 1/2 true", binary);
	make_shard("-o short -t 1,2 --shard 1/2 -r 2 true", binary);
	make_shard("-o whole -t 1,2 true", binary);
	assert_refused("first rebuilt", "rebuilt ran another binary");
	assert_refused("first other", "differs in \"threads\"");
	assert_refused("first short", "short has 1 of the 2 runs of true at -t 2");
	assert_refused("first d", "d is one of 4 shards");
	assert_refused("first whole", "whole is a whole run");
	assert_refused("whole whole", "both whole and whole hold true, 1 thread");
	assert_refused("first nowhere", "nowhere");
}

/* Rank N of three takes N + 1 seconds. */
static void make_rank(const char *options, int rank, const char *members)
{
	char number[] = { '0' + rank, 0 };
	g_setenv("PMI_RANK", number, true);
	g_setenv("PMI_SIZE", "3", true);
	g_auto(Sweep) sweep = sweep_open("%s true", options);
	g_unsetenv("PMI_RANK");
	cJSON *more =
		json("{'time': {'cpu': %d}, 'profile': {'samples': 10}, %s}", rank + 1, members);
	sweep_add(&sweep, 0, run_of(rank + 1, more), tree_of(rank ? "main;work" : "main;lead", 10),
		  NULL);
}

static void a_job_lasts_as_long_as_its_slowest_rank(void)
{
	for (int rank = 0; rank < 3; rank++)
		make_rank("-o job", rank,
			  rank == 1 ? "'operations': 10, 'perf': {'a': 1, 'b': null}, 'bandwidth': "
				      "{'total': 7, 'scope': 'socket'}"
				    : "'operations': 10, 'perf': {'a': 1, 'b': 5}, 'bandwidth': "
				      "{'total': 7, 'scope': 'socket'}, "
				      "'regions': {'r': {'calls': 2, 'latency': {'median': 1, "
				      "'max': 4}}}");
	g_autoptr(cJSON) result = merge("job", NULL);
	const cJSON *point = at(result, "bench_results.0");
	g_assert_cmpfloat(number_at(point, "summary.median"), ==, 10);
	g_assert_cmpfloat(number_at(point, "perf.a"), ==, 3);
	g_assert_true(cJSON_IsNull(at(point, "perf.b")));
	g_assert_cmpfloat(number_at(point, "bandwidth.total"), ==, 7);
	g_assert_cmpfloat(number_at(point, "regions.r.calls"), ==, 4);
	g_assert_cmpfloat(number_at(point, "regions.r.latency.max"), ==, 4);
	g_assert_true(cJSON_IsNull(at(point, "regions.r.latency.median")));
	g_assert_cmpfloat(number_at(point, "profile.samples"), ==, 30);
	assert_near(number_at(point, "profile.hottest.0.share"), 2 / 3.0, 1e-9);
	g_assert_cmpfloat(number_at(point, "ranks.1.result"), ==, 5);
	g_assert_cmpfloat(number_at(point, "imbalance.seconds"), ==, 0.5);
	g_assert_cmpfloat(number_at(point, "imbalance.slowest_rank"), ==, 2);
	assert_refused("job/rank-0 job/rank-1", "missing: rank 2");
}

static void one_rank_gives_the_score_and_any_can_fail_the_run(void)
{
	for (int rank = 0; rank < 3; rank++) {
		make_rank("-o scored --score (.)", rank, rank ? "'score': null" : "'score': 42");
		make_rank("-o failed", rank, rank == 1 ? "'status': 139" : "'status': 0");
	}
	g_autoptr(cJSON) scored = merge("scored", NULL);
	g_assert_cmpfloat(number_at(scored, "bench_results.0.summary.median"), ==, 42);
	g_assert_null(at(scored, "bench_results.0.unavailable.result"));
	g_autoptr(cJSON) failed = merge("failed", NULL);
	g_assert_true(cJSON_IsNull(at(failed, "bench_results.0.summary.median")));
	g_assert_cmpfloat(number_at(failed, "bench_results.0.runs.0.status"), ==, 139);
	g_assert_true(mentions(at(failed, "bench_results.0.runs.0.failure"), "rank 1"));
}

static void a_time_is_not_shown_as_a_rate(void)
{
	make_rank("-o counted", 0, "'status': 0");
	make_rank("-o counted", 1, "'operations': 100");
	make_rank("-o counted", 2, "'operations': 100");
	g_autoptr(cJSON) job = merge("counted", NULL);
	g_assert_cmpstr(text_at(job, "unit"), ==, "ops/s");
	g_assert_true(cJSON_IsNull(at(job, "bench_results.0.ranks.0.result")));
	g_assert_cmpfloat(number_at(job, "bench_results.0.ranks.1.result"), >, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("merge", shards_make_one_curve);
	ADD_TEST("merge", shards_of_different_hardware_make_none);
	ADD_TEST("merge", misfits_are_refused_by_name);
	ADD_TEST("merge", a_job_lasts_as_long_as_its_slowest_rank);
	ADD_TEST("merge", one_rank_gives_the_score_and_any_can_fail_the_run);
	ADD_TEST("merge", a_time_is_not_shown_as_a_rate);
	return g_test_run();
}
