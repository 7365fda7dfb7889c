/* The diagnosis: each cause is found by its evidence. */
#include "planted_runs.h"

#include "analysis/controls.h"
#include "analysis/growth.h"

static void a_lock_is_named_and_an_idle_helper_is_not(void)
{
	struct planted planted = { 4, 4,
				   .more = THREADS(2.5) ", 'locks': [" MUTEX "], 'waits': [" HELPER
							", " WAIT(2, "'slept': 12", 1,
								  "running") "]" };
	assert_diagnosis(
		planted, "lock",
		"75% of the ideal is lost to a lock: put (b.c:7) waits for it, held by fill. "
		"Without that: at most 4.0x. (Held for 96%");
	g_autoptr(cJSON) scaling = explain(planted);
	g_assert_cmpstr(text_at(scaling, "cause"), ==, "blocking");
	g_assert_cmpstr(text_at(scaling, "blocked_in.name"), ==, "put");
}

static void spinning_is_the_cost_of_the_lock(void)
{
	static const char more[] =
		THREADS(4) ", 'locks': [" MUTEX
			   "], 'waits': [" WAIT(2, "'spun': 11", 1, "running") "]";
	assert_diagnosis((struct planted){ 4, 16, .more = more, "main;put" }, "lock", "75%");
}

static void a_second_lock_limits_the_gain(void)
{
	static const char more[] =
		THREADS(2.5) ", 'locks': [" MUTEX
			     ", {'name': 'next', 'kind': 'mutex', 'held': 0.5}], 'waits': [" WAIT(
				     2, "'slept': 12", 1, "running") "]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "lock", "at most 2.0x");
}

static void peers_that_take_turns_on_a_condition_are_a_lock(void)
{
	static const char more[] =
		THREADS(2.5) ", 'locks': [{'name': 'it', 'kind': 'condition', 'contended': 0.99}], "
			     "'waits': [" WAIT(2, "'slept': 6", 1, "running") ", " WAIT(
				     1, "'slept': 6", 2, "running") "]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "lock", "in turn");
}

static void a_chain_is_followed_to_its_source(void)
{
	static const char more[] =
		THREADS(2.5) ", 'locks': [{'name': 'it', 'kind': 'condition'}], 'waits': [" WAIT(
			2, "'slept': 12", 9, "io") "]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "dependency",
			 "put waits on it for fill");
}

static void a_sleeper_that_one_look_saw_is_no_source(void)
{
	static const char more[] =
		"'threads_seen': 4, 'looks': 1, "
		"'locks': [{'name': 'it', 'kind': 'condition'}], 'waits': [" WAIT(2, "'slept': 12",
										  9, "timer") "]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "unknown", "put");
}

static void a_consumer_that_never_gets_an_item_waits_for_the_source(void)
{
	static const char more[] =
		"'threads_seen': 3, 'workers': 4, 'looks': 400, 'threads': [{'tid': 1, 'cpu': 4}, "
		"{'tid': 2, 'cpu': 0.001}, {'tid': 9, 'cpu': 0.001}], "
		"'locks': [{'name': 'it', 'kind': 'condition'}], 'waits': [" WAIT(
			1, "'slept': 0.1", 9, "io") ", " WAIT(2, "'slept': 11.9", 9, "io") "]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "dependency", "for fill");
}

#define IDLE(how, lone)                                                                            \
	THREADS(2.5)                                                                               \
	", 'locks': [{'name': 'it', 'kind': 'futex'}], 'waits': [" HELPER                          \
	", " WAIT(2, "'" how "': 6", 1,                                                            \
		  "running") "], "                                                                 \
			     "'ran_alone': [{'name': 'fill', 'cpu': 2, 'idle': 6, " lone "}]"

static void idle_workers_are_told_by_what_ran_meanwhile(void)
{
	assert_diagnosis(
		(struct planted){ 2.5, 4, .more = IDLE("slept", "'parallel': 0, 'threads': 1") },
		"serial", "fill runs alone");
	assert_diagnosis(
		(struct planted){ 2.5, 10, .more = IDLE("spun", "'parallel': 0, 'threads': 1") },
		"serial", "spun");
	assert_diagnosis(
		(struct planted){ 2.5, 4, .more = IDLE("slept", "'parallel': 2, 'threads': 4") },
		"imbalance", "fill runs on");
	assert_diagnosis(
		(struct planted){ 2.5, 4, .more = IDLE("slept", "'parallel': 0.5, 'threads': 1") },
		"dependency", "for fill");
}

static void a_lock_that_is_held_but_costs_nothing_is_not_the_cause(void)
{
	static const char more[] = THREADS(2.5) ", 'locks': [" MUTEX "], 'waits': [" WAIT(
		2, "'slept': 0.1", 1, "running") "], 'ran_alone': [{'name': 'fill', 'cpu': 2, "
						 "'idle': 6, 'parallel': 0, 'threads': 1}]";
	assert_diagnosis((struct planted){ 2.5, 4, .more = more }, "serial", "fill runs alone");
}

static void a_wait_for_somebody_unseen_is_unknown(void)
{
	static const char more[] =
		THREADS(2.5) ", 'waits': [{'tid': 2, 'on': 'poll', 'name': 'put', 'slept': 12}], "
			     "'ran_alone': [{'name': 'fill', 'cpu': 4, 'idle': 12, 'parallel': 0, "
			     "'threads': 4}]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "unknown", "in put");
}

/* Thread 9 works beside the four that were asked for, and waits in poll for so many seconds. */
#define PAUSES_BESIDE_WORKERS(polled)                                                              \
	"'threads_seen': 5, 'workers': 4, 'looks': 400, 'threads': [{'tid': 1, 'cpu': 1}, "        \
	"{'tid': 2, 'cpu': 1}, {'tid': 3, 'cpu': 1}, {'tid': 4, 'cpu': 0.5}, "                     \
	"{'tid': 9, 'cpu': 0.5}], 'locks': [" MUTEX "], 'waits': [{'tid': 9, 'on': 'poll', "       \
	"'slept': " #polled "}, {'tid': 9, 'on': 'object', 'object': 'it', 'slept': 1}]"

static bool blames_a_lock(const char *more)
{
	g_autoptr(cJSON) scaling = explain((struct planted){ 1.5, 4, .more = more });
	const cJSON *found;
	bool blames = false;
	cJSON_ArrayForEach(found, at(scaling, "bottlenecks"))
		blames |= g_str_equal(text_at(found, "kind"), "lock");
	return blames;
}

static void an_event_loop_with_time_to_spare_holds_up_no_work(void)
{
	g_assert_true(blames_a_lock(PAUSES_BESIDE_WORKERS(0)));
	g_assert_false(blames_a_lock(PAUSES_BESIDE_WORKERS(0.5)));
}

#define EARLY_END "'ran_alone': [{'name': 'fill', 'cpu': 2, 'idle': 6, 'absent': 6, 'threads': 4}]"

static void an_early_end_beside_a_lock_or_a_back_off_is_no_imbalance(void)
{
	static const char lock[] =
		THREADS(2.5) ", 'locks': [" MUTEX
			     "], 'waits': [" WAIT(2, "'slept': 6", 1, "running") "], " EARLY_END;
	assert_diagnosis((struct planted){ 4, 4, .more = lock }, "lock", "75%");
	static const char back_off[] = THREADS(2.5) ", 'waits': [{'tid': 2, 'on': 'timer', 'name': "
						    "'put', 'slept': 7}], " EARLY_END;
	assert_diagnosis((struct planted){ 4, 4, .more = back_off }, "unknown", "back off");
}

static void the_lines_of_a_locks_own_block_are_no_false_sharing(void)
{
	static const char more[] = THREADS(2) ", 'locks': [{'name': 'mutex allocated in open', "
					      "'kind': 'mutex', 'exclusive': true}], "
					      "'waits': [{'tid': 2, 'on': 'object', 'object': "
					      "'mutex allocated in open', 'spun': 2}], "
					      "'sharing': [{'kind': 'false_sharing', 'object': "
					      "'memory allocated in open', 'share': 0.3}]";
	assert_diagnosis((struct planted){ 2, 8, .more = more, "main;get" }, "lock", "50%");
}

static void a_pool_with_a_condition_for_each_thread_is_no_lock(void)
{
	static const char more[] =
		THREADS(2.5) ", 'locks': [{'name': 'it', 'kind': 'condition', 'objects': 2}], "
			     "'waits': [" WAIT(2, "'slept': 2", 3, "running") ", " WAIT(
				     3, "'slept': 2", 2,
				     "running") "], 'ran_alone': [{'name': 'fill', 'cpu': 2, "
						"'idle': 4, 'parallel': 2, 'threads': 4}]";
	assert_diagnosis((struct planted){ 2, 4, .more = more }, "unknown", "for each other");
	static const char woken[] =
		THREADS(2.5) ", 'locks': [{'name': 'it', 'kind': 'condition', 'objects': 2}], "
			     "'waits': [" WAIT(2, "'slept': 4", 3, "running") ", " WAIT(
				     3, "'slept': 4", 2,
				     "running") ", " WAIT(3, "'slept': 3, 'basis': 'waker'", 1,
							  "running") "]";
	assert_diagnosis((struct planted){ 4, 4, .more = woken }, "unknown", "for each other");
}

static void a_master_and_its_workers_do_not_take_turns(void)
{
	static const char more[] = THREADS(
		2.5) ", 'locks': [{'name': 'it', 'kind': 'condition', 'objects': 2, 'contended': "
		     "0.99}], "
		     "'waits': [{'tid': 2, 'on': 'object', 'object': 'it', 'name': 'serve', "
		     "'slept': 3, "
		     "'by': {'tid': 1, 'doing': 'object'}, 'source': {'tid': 3, 'doing': "
		     "'running'}}, "
		     "{'tid': 3, 'on': 'object', 'object': 'it', 'name': 'serve', 'slept': 3, "
		     "'by': {'tid': 1, 'doing': 'object'}, 'source': {'tid': 2, 'doing': "
		     "'running'}}, " WAIT(1, "'slept': 2", 2,
					  "running") "], "
						     "'ran_alone': [{'name': 'fill', 'cpu': 2, "
						     "'idle': 6, 'parallel': 2, 'threads': 4}]";
	assert_diagnosis((struct planted){ 2.5, 4, .more = more }, "imbalance", "fill runs on");
}

static void a_queue_and_its_mutex_are_one_lock(void)
{
	static const char more[] = THREADS(
		2.5) ", 'locks': [{'name': 'it', 'kind': 'condition', 'contended': 0.99, "
		     "'waiters': [{'name': 'sleep', 'stack': ['main', 'put', 'sleep']}], "
		     "'holders': [{'name': 'fill', 'stack': ['main', 'put', 'fill']}]}, "
		     "{'name': 'guard', 'named': true, 'kind': 'mutex', 'exclusive': true, 'held': "
		     "0.5, "
		     "'holders': [{'name': 'put'}]}], "
		     "'waits': [" WAIT(2, "'slept': 4", 1, "running") ", " WAIT(
			     1, "'slept': 4", 2, "running") ", "
							    "{'tid': 3, 'on': 'object', 'object': "
							    "'guard', 'slept': 4}]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "lock",
			 "held by put. Without that: at most 4.0x");
}

static void calls_that_cover_little_of_the_run_decide_nothing(void)
{
	static const char calls[] = "'operations': 100, 'window': {'seconds': 4, 'calls_span': 8}";
	g_autofree char *base = g_strdup_printf("'threads_seen': 1, %s", calls);
	g_autofree char *more =
		g_strdup_printf("%s, %s, 'locks': [%s], 'waits': [%s]", THREADS(2.5), calls, MUTEX,
				WAIT(2, "'slept': 12", 1, "running"));
	assert_diagnosis((struct planted){ 4, 4, .more = more, .base = base }, "unknown",
			 "cover only 50%");
}

static void names_prove_nothing(void)
{
	assert_diagnosis((struct planted){ 4, 16, .extra_cpu = "main;spin_lock" }, "unknown",
			 "4.00x the CPU time; control runs would");
	assert_diagnosis((struct planted){ 4, 4 }, "unknown", "--no-waits");
}

static void control_runs_are_missing_for_their_real_reason(void)
{
	static const char more[] = "'threads_seen': 4, 'profile': {'samples': 1000}";
	assert_diagnosis((struct planted){ 4, 16, .more = more }, "unknown", "--budget");
	assert_diagnosis((struct planted){ 1.25, 5, .more = more }, "unknown", "the runs' noise");
}

static void an_interrupted_run_is_no_obstacle_to_control_runs(void)
{
	for (int interrupted = 0; interrupted < 2; interrupted++) {
		static const char more[] = "{'time': {'cpu': %d}, 'profile': {'samples': 1000}}";
		g_auto(Sweep) sweep = sweep_open("-o interrupted-%d -t 1,4 -r 1 true", interrupted);
		struct run *failed = run_of(1, json(more, 1));
		text_set(&failed->failure, "it ended early");
		failed->failure_code = interrupted ? FAILURE_INTERRUPTED : FAILURE_EXIT_STATUS;
		sweep_add(&sweep, 1, failed, tree_of("main;work", 1000), NULL);
		sweep_add(&sweep, 1, run_of(4, json(more, 4)), tree_of("main;work", 4000), NULL);
		sweep_add(&sweep, 4, run_of(4, json(more, 16)), tree_of("main;work", 16000), NULL);
		const struct result *result = result_of(&sweep);
		g_assert_cmpint(controls_may_help(result, result_point(result, 4)), ==,
				interrupted);
	}
}

static void cpu_time_goes_by_lines_and_controls(void)
{
	static const char line[] =
		THREADS(2) ", 'sharing': [{'kind': 'false_sharing', 'object': 'hits', 'share': "
			   "0.3, 'places': [{'function': 'count'}]}]";
	assert_diagnosis((struct planted){ 2, 8, .more = line, "main;count" }, "false_sharing",
			 "count uses hits");
	static const char *const cases[][2] = {
		{ "memory", "{'alone': [1], 'streaming': [1.8], 'computing': [1]}" },
		{ "shared_core", "{'alone': [1], 'streaming': [1.8], 'computing': [1.8]}" },
		{ "extra_work", "{'alone': [1], 'streaming': [1.02], 'computing': [1]}" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_diagnosis((struct planted){ 2, 8, 0, THREADS(2), "main;count", cases[i][1] },
				 cases[i][0], "50% of the ideal");
}

static void controls_give_a_verdict_only_where_they_agree(void)
{
	static const char *const cases[][5] = {
		{ "memory", "1, 1.02, 1.9", "1.8, 1.7, 1.75", "1, 1.6, 1.01",
		  "that stream through" },
		{ "shared_core", "1, 1.02", "1.75, 1.8", "1.8, 1.7",
		  "1.73x the CPU time beside helpers that only compute" },
		{ "memory", "1.1, 1, 1.1, 1.05, 1.2", "1.1, 1.7, 1.8, 1.9, 1.8",
		  "1, 1.1, 1, 1, 1.2", "that stream through" },
		{ "extra_work", "1, 1.1, 1.05, 1", "1.02, 1.9, 1.1, 1", "1.1, 1, 1.2, 1",
		  "no lock" },
		{ "unknown", "1, 1.1, 1.05", "1.02, 1.9, 1.1", "1.1, 1, 1.2", "control runs" },
		{ "unknown", "1, 1.7, 1.8", "1.8, 1.1, 1.9", "1, 1.1, 1", "vary too much" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *controls =
			g_strdup_printf("{'alone': [%s], 'streaming': [%s], 'computing': [%s]}",
					cases[i][1], cases[i][2], cases[i][3]);
		g_autoptr(cJSON) scaling =
			explain((struct planted){ 2, 8, 0, THREADS(2), "main;count", controls });
		g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, cases[i][0]);
		g_assert_null(at(scaling, "bottlenecks.1"));
		g_assert_nonnull(strstr(text_at(scaling, "bottlenecks.0.evidence"), cases[i][4]));
	}
}

static void a_shared_core_and_memory_split_the_loss(void)
{
	g_autoptr(cJSON) scaling =
		explain((struct planted){ 2, 8, 0, THREADS(2), "main;count",
					  "{'alone': [1], 'streaming': [2], 'computing': [1.4]}" });
	g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, "memory");
	g_assert_cmpstr(text_at(scaling, "bottlenecks.1.kind"), ==, "shared_core");
	assert_near(number_at(scaling, "bottlenecks.0.lost"), 1.2, 0.01);
	assert_near(number_at(scaling, "bottlenecks.1.lost"), 0.8, 0.01);
}

static void memory_comes_with_its_bandwidth_and_the_peak(void)
{
	g_autoptr(cJSON) scaling =
		explain((struct planted){ 2, 8, 0, THREADS(2), "main;count",
					  "{'alone': [1], 'streaming': [1.1], 'computing': [1], "
					  "'simulated_bytes': 6e10, 'peak': 4e10}" });
	g_assert_true(mentions(at(scaling, "bottlenecks.0.evidence"),
			       "it moves 30 GB/s, by simulation; the machine's peak is 40 GB/s"));
}

static void extra_work_must_show_again_among_the_controls(void)
{
	static const char *const cases[][2] = { { "extra_work", "1.9, 2" },
						{ "unknown", "1.05, 2" } };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *controls = g_strdup_printf(
			"{'alone': [1], 'streaming': [1], 'computing': [1], 'again': [%s]}",
			cases[i][1]);
		assert_diagnosis((struct planted){ 2, 8, 0, THREADS(2), "main;count", controls },
				 cases[i][0], "50% of the ideal");
	}
}

static void what_memory_explains_in_part_is_no_extra_work(void)
{
	g_autoptr(cJSON) scaling = explain(
		(struct planted){ 2, 8, 0, THREADS(2), "main;count",
				  "{'alone': [1], 'streaming': [1.35], 'computing': [1]}" });
	g_autofree char *text = cJSON_Print(scaling);
	g_assert_nonnull(strstr(text, "that stream through"));
	g_assert_null(strstr(text, "extra_work"));
}

static void a_run_with_origins_names_the_lines_unless_it_missed_them(void)
{
	static const char *const cases[][2] = {
		{ "{'object': 'made in f', 'share': 0.5, 'certain': true}", "made in f" },
		{ "", "bins" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(Sweep) sweep = sweep_open("-o out-%zu -t 2 -r 1 true", i);
		sweep_add_plain(
			&sweep, 2, 1,
			json("{'sharing': [{'object': 'bins', 'share': 0.5, 'certain': true}]}"));
		sweep_add_plain(&sweep, 2, 1,
				json("{'origins': true, 'sharing': [%s]}", cases[i][0]));
		const cJSON *lines = at(sweep_finish(&sweep), "bench_results.0.sharing");
		g_assert_cmpint(cJSON_GetArraySize(lines), ==, 1);
		g_assert_cmpstr(text_at(lines, "0.object"), ==, cases[i][1]);
		assert_near(number_at(lines, "0.share"), 0.5, 0);
	}
}

static void too_many_threads(void)
{
	assert_diagnosis((struct planted){ 4, 4, 12, "'usable_cpus': 1" }, "oversubscribed",
			 "on 1 usable CPU.");
	static const char helpers_lock[] =
		THREADS(2.5) ", 'usable_cpus': 1, 'locks': [" MUTEX "], "
			     "'waits': [" WAIT(9, "'slept': 0.5", 9, "timer") "]";
	assert_diagnosis((struct planted){ 4, 4, 12, helpers_lock }, "oversubscribed", "1 usable");
}

static void other_programs_promise_nothing_and_do_not_lead(void)
{
	static const char more[] =
		THREADS(2.5) ", 'machine': {'busy': 0.5}, 'ran_alone': [{'name': 'fill', 'cpu': 1, "
			     "'idle': 3, 'parallel': 0, 'threads': 1}]";
	g_autoptr(cJSON) scaling = explain((struct planted){ 3, 4, 5, more });
	g_assert_cmpstr(text_at(scaling, "bottlenecks.0.object"), ==, "other programs");
	g_assert_true(cJSON_IsNull(at(scaling, "bottlenecks.0.speedup_without")));
	g_assert_true(mentions(at(scaling, "finding.1"), "fill runs alone"));
}

static void good_scaling_gets_no_diagnosis(void)
{
	assert_diagnosis((struct planted){ 1.05, 4 }, NULL, "scales well");
}

/* The threads are busy for the whole of each run. */
static void add_busy(const Sweep *sweep, int threads, double seconds, int busy, double score)
{
	sweep_add_plain(sweep, threads, seconds,
			json("{'threads_seen': %d, 'score': %g, 'time': {'cpu': %g, 'blocked': 0, "
			     "'runnable': 0}}",
			     busy, score, busy * seconds));
}

static void assert_unknown(Sweep *sweep, const char *words)
{
	const cJSON *scaling = at(sweep_finish(sweep), "bench_results.1.scaling");
	g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, "unknown");
	g_assert_true(mentions(at(scaling, "finding"), words));
	g_assert_false(mentions(scaling, "the CPU time"));
}

static void noise_gets_neither_blame_nor_praise(void)
{
	for (int speedup = 1; speedup <= 2; speedup++) {
		g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,2 true", speedup);
		for (int run = 1; run <= 3; run++) {
			add_busy(&sweep, 1, run, 1, 1);
			add_busy(&sweep, 2, (double)run / speedup, 2, 1);
		}
		assert_unknown(&sweep, "vary too much");
	}
}

static void a_score_of_a_part_says_nothing_of_the_window(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 1 --score '(.)' true");
	add_busy(&sweep, 1, 2, 1, 100);
	add_busy(&sweep, 2, 1, 2, 140);
	assert_unknown(&sweep, "only a part");
}

static void a_fixed_number_of_threads_is_no_serial_part(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 1 true");
	add_busy(&sweep, 1, 1, 4, 1);
	add_busy(&sweep, 2, 1, 4, 1);
	assert_unknown(&sweep, "4 threads worked at both counts");
}

static void one_disturbed_run_is_not_the_cause(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 true");
	for (int run = 0; run < 3; run++) {
		add_busy(&sweep, 1, 1, 1, 1);
		sweep_add_plain(
			&sweep, 2, run ? 1 : 9,
			json("{'time': {'cpu': 1, 'blocked': 1, 'runnable': %d}}", run ? 0 : 16));
	}
	g_assert_cmpfloat(
		number_at(sweep_finish(&sweep), "bench_results.1.scaling.causes.blocking"), ==, 1);
}

static void a_server_that_lacks_requests_has_no_uneven_work(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,4 -r 1 --load x true");
	add_busy(&sweep, 1, 4, 1, 1);
	sweep_add_plain(&sweep, 4, 4,
			json("{'time': {'cpu': 4, 'blocked': 12, 'runnable': 0}, " THREADS(
				2.5) ", 'ran_alone': [{'name': 'fill', 'cpu': 4, 'idle': 12, "
				     "'threads': 4}]}"));
	assert_unknown(&sweep, "client");
}

static void few_looks_are_admitted(void)
{
	static const char more[] = "'threads_seen': 4, 'looks': 3, 'locks': [" MUTEX
				   "], 'waits': [" WAIT(2, "'slept': 12", 1, "running") "]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "lock", "only 3 readings");
}

static void the_highest_count_that_fits_leads(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2,8 -r 1 true");
	add_busy(&sweep, 1, 1, 1, 1);
	add_busy(&sweep, 2, 1, 2, 1);
	add_busy(&sweep, 8, 1, 2, 1);
	result_of(&sweep)->env.usable_cpus = 2;
	g_assert_cmpfloat(number_at(sweep_finish(&sweep), "scaling.lead"), ==, 2);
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
	ADD_TEST("scaling", a_lock_is_named_and_an_idle_helper_is_not);
	ADD_TEST("scaling", spinning_is_the_cost_of_the_lock);
	ADD_TEST("scaling", a_second_lock_limits_the_gain);
	ADD_TEST("scaling", peers_that_take_turns_on_a_condition_are_a_lock);
	ADD_TEST("scaling", a_chain_is_followed_to_its_source);
	ADD_TEST("scaling", a_consumer_that_never_gets_an_item_waits_for_the_source);
	ADD_TEST("scaling", idle_workers_are_told_by_what_ran_meanwhile);
	ADD_TEST("scaling", a_lock_that_is_held_but_costs_nothing_is_not_the_cause);
	ADD_TEST("scaling", a_wait_for_somebody_unseen_is_unknown);
	ADD_TEST("scaling", an_early_end_beside_a_lock_or_a_back_off_is_no_imbalance);
	ADD_TEST("scaling", a_pool_with_a_condition_for_each_thread_is_no_lock);
	ADD_TEST("scaling", a_master_and_its_workers_do_not_take_turns);
	ADD_TEST("scaling", a_queue_and_its_mutex_are_one_lock);
	ADD_TEST("scaling", other_programs_promise_nothing_and_do_not_lead);
	ADD_TEST("scaling", control_runs_are_missing_for_their_real_reason);
	ADD_TEST("scaling", calls_that_cover_little_of_the_run_decide_nothing);
	ADD_TEST("scaling", the_lines_of_a_locks_own_block_are_no_false_sharing);
	ADD_TEST("scaling", names_prove_nothing);
	ADD_TEST("scaling", cpu_time_goes_by_lines_and_controls);
	ADD_TEST("scaling", controls_give_a_verdict_only_where_they_agree);
	ADD_TEST("scaling", extra_work_must_show_again_among_the_controls);
	ADD_TEST("scaling", what_memory_explains_in_part_is_no_extra_work);
	ADD_TEST("scaling", a_run_with_origins_names_the_lines_unless_it_missed_them);
	ADD_TEST("scaling", a_shared_core_and_memory_split_the_loss);
	ADD_TEST("scaling", memory_comes_with_its_bandwidth_and_the_peak);
	ADD_TEST("scaling", too_many_threads);
	ADD_TEST("scaling", good_scaling_gets_no_diagnosis);
	ADD_TEST("scaling", noise_gets_neither_blame_nor_praise);
	ADD_TEST("scaling", a_score_of_a_part_says_nothing_of_the_window);
	ADD_TEST("scaling", a_fixed_number_of_threads_is_no_serial_part);
	ADD_TEST("scaling", one_disturbed_run_is_not_the_cause);
	ADD_TEST("scaling", a_server_that_lacks_requests_has_no_uneven_work);
	ADD_TEST("scaling", an_event_loop_with_time_to_spare_holds_up_no_work);
	ADD_TEST("scaling", a_sleeper_that_one_look_saw_is_no_source);
	ADD_TEST("scaling", few_looks_are_admitted);
	ADD_TEST("scaling", the_highest_count_that_fits_leads);
	ADD_TEST("scaling", functions_grow_only_beyond_sampling_noise);
	ADD_TEST("scaling", an_interrupted_run_is_no_obstacle_to_control_runs);
	return g_test_run();
}
