/* The diagnosis: evidence that looks like one cause, and has another. */
#include "planted_runs.h"

/* Series of CPU time in intervals of half a second. */
#define SERIES(seconds, cpu)                                                                       \
	"'series': {'interval': 0.5, 'seconds': " #seconds ", 'cpu': [" cpu "]}"
#define ONE_AT_A_TIME SERIES(4, "0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5")
#define EQUAL_SHARES                                                                               \
	"'threads_seen': 4, 'workers': 4, 'looks': 400, 'threads': [{'tid': 1, 'cpu': 1}, "        \
	"{'tid': 2, 'cpu': 1}, {'tid': 3, 'cpu': 1}, {'tid': 4, 'cpu': 1}]"

static bool has_kind(const cJSON *scaling, const char *kind)
{
	const cJSON *found;
	bool has = false;
	cJSON_ArrayForEach(found, at(scaling, "bottlenecks"))
		has |= g_str_equal(text_at(found, "kind"), kind);
	return has;
}

/* Thread 2 waits again and again on a condition for thread 1, which never waits. */
static char *one_sided(const char *basis, int waits, const char *series)
{
	return g_strdup_printf(EQUAL_SHARES
			       ", %s, 'locks': [{'name': 'it', 'kind': 'condition', 'waits': %d}], "
			       "'waits': [" WAIT(2, "'slept': 6, 'basis': '%s'", 1,
						 "running") "], "
							    "'ran_alone': [{'name': 'fill', 'cpu': "
							    "4, 'idle': 12, 'threads': 4}]",
			       series, waits, basis);
}

static void threads_that_a_condition_starves_wait_for_a_lock(void)
{
	g_autofree char *woken = one_sided("waker", 500, ONE_AT_A_TIME);
	assert_diagnosis((struct planted){ 4, 4, .more = woken }, "lock", "75%");
	g_autofree char *guessed = one_sided("statistical", 500, ONE_AT_A_TIME);
	g_autoptr(cJSON) scaling = explain((struct planted){ 4, 4, .more = guessed });
	g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, "unknown");
	g_assert_false(has_kind(scaling, "imbalance"));
}

static void one_sided_waits_of_threads_that_overlap_are_uneven_work(void)
{
	static const char *const series[] = { SERIES(2.5, "2, 0.5, 0.5, 0.5, 0.5"),
					      SERIES(2.5, "0.8, 0.8, 0.8, 0.8, 0.8"),
					      SERIES(2.5, "0.6, 0.6, 0.6, 0.6, 0.6") };
	for (size_t i = 0; i < G_N_ELEMENTS(series); i++) {
		g_autofree char *more = one_sided("waker", 500, series[i]);
		assert_diagnosis((struct planted){ 2.5, 4, .more = more }, "imbalance", "fill");
	}
}

static void a_few_waits_make_no_unfair_lock(void)
{
	g_autofree char *more = one_sided("waker", 3, ONE_AT_A_TIME);
	g_autoptr(cJSON) scaling = explain((struct planted){ 4, 4, .more = more });
	g_assert_false(has_kind(scaling, "lock"));
}

static void an_early_end_in_locked_code_is_the_cost_of_any_lock(void)
{
	static const char *const kinds[] = { "mutex", "rwlock", "futex" };
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autofree char *more = g_strdup_printf(
			EQUAL_SHARES
			", 'locks': [{'name': 'it', 'kind': '%s', 'exclusive': true}], "
			"'waits': [" WAIT(2, "'slept': 6", 1,
					  "running") "], 'ran_alone': [{'name': "
						     "'fill', 'cpu': 4, 'idle': 12, 'locked_out': "
						     "6, 'absent': 6, 'threads': 4}]",
			kinds[i]);
		assert_diagnosis((struct planted){ 4, 4, .more = more }, "lock", "75%");
	}
}

static void a_function_that_takes_a_lock_is_serial_only_without_other_threads(void)
{
	for (int absent = 0; absent <= 5; absent += 5) {
		g_autofree char *more = g_strdup_printf(
			THREADS(2.5) ", 'locks': [{'name': 'it', 'kind': 'mutex', 'exclusive': "
				     "true}], "
				     "'waits': [" WAIT(
					     2, "'slept': 7", 1,
					     "running") "], "
							"'ran_alone': [{'name': 'put', 'cpu': 1.7, "
							"'idle': 5, 'absent': %d, 'threads': 1}]",
			absent);
		g_autoptr(cJSON) scaling = explain((struct planted){ 4, 4, .more = more });
		g_assert_cmpint(has_kind(scaling, "serial"), ==, absent > 0);
	}
}

/* Of 6 s of idle time, so much is beside code that all threads run, and the rest beside a serial
 * part. */
static cJSON *explain_idle(double uneven, double runnable)
{
	g_autofree char *more = g_strdup_printf(
		EQUAL_SHARES ", 'locks': [{'name': 'it', 'kind': 'futex'}], 'waits': [" WAIT(
			2, "'slept': 3", 1, "running") "], 'ran_alone': [{'name': 'prepare', "
						       "'cpu': %g, 'idle': %g, 'threads': 1}, "
						       "{'name': 'fill', 'cpu': %g, 'idle': %g, "
						       "'parallel': 2, 'threads': 4}]",
		(6 - uneven) / 3, 6 - uneven, uneven / 3, uneven);
	return explain((struct planted){ 2.5, 4, runnable, more });
}

static void workers_that_get_their_cpus_late_have_no_uneven_work(void)
{
	for (int uneven = 2; uneven <= 6; uneven += 4) {
		g_autoptr(cJSON) prompt = explain_idle(uneven, 0);
		g_assert_true(has_kind(prompt, "imbalance"));
		g_autoptr(cJSON) late = explain_idle(uneven, 4);
		g_assert_false(has_kind(late, "imbalance"));
		g_assert_true(mentions(at(late, "finding"), "--pin"));
	}
}

static void ragged_ends_beside_a_serial_part_are_no_uneven_work(void)
{
	g_autoptr(cJSON) scaling = explain_idle(1, 0);
	g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, "serial");
	g_assert_false(has_kind(scaling, "imbalance"));
}

static void one_worker_has_no_uneven_work(void)
{
	static const char more[] =
		"'threads_seen': 2, 'workers': 4, 'looks': 400, 'threads': [{'tid': 1, 'cpu': 4}, "
		"{'tid': 9, 'cpu': 0.1}], 'ran_alone': [{'name': 'fill', 'cpu': 3, 'idle': 9, "
		"'threads': 1}, {'name': 'read', 'cpu': 1, 'idle': 3, 'threads': 2}]";
	assert_diagnosis((struct planted){ 4, 4, .more = more }, "serial", "at most 4.0x");
}

static void a_serial_program_is_named_by_what_has_most_of_its_time(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 1 true");
	for (int threads = 1; threads <= 2; threads++) {
		struct call_tree *cpu = tree_of("main;load", 300);
		add_stack(cpu, "main;save;pack", 250);
		add_stack(cpu, "main;save;filter", 250);
		add_stack(cpu, "main;save;checksum", 200);
		sweep_add(&sweep, threads,
			  run_of(1, json("{'threads_seen': 1, 'threads': [{'tid': 1, 'cpu': 1}], "
					 "'time': {'cpu': 1, 'blocked': 0, 'runnable': 0}}")),
			  cpu, NULL);
	}
	g_assert_cmpstr(
		text_at(sweep_finish(&sweep), "bench_results.1.scaling.bottlenecks.0.function"), ==,
		"save");
}

/* One thread works alone for half of a run of 4 s, in which two threads give that speed-up. */
static char *kind_for_score(const char *window, const char *series, double speedup,
			    double base_seconds)
{
	static int count;
	g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,2 -r 1 --score '(.)' true", count++);
	sweep_add_plain(&sweep, 1, base_seconds,
			json("{'score': 1, 'threads_seen': 1, 'time': {'cpu': %g, 'blocked': 0, "
			     "'runnable': 0}}",
			     base_seconds));
	sweep_add_plain(
		&sweep, 2, 4,
		json("{'score': %g, 'window': {'kind': '%s', 'count': 1, 'seconds': 4}, %s, "
		     "'time': {'cpu': 6, 'blocked': 2, 'runnable': 0}, 'threads_seen': 2, "
		     "'workers': 2, "
		     "'looks': 400, 'threads': [{'tid': 1, 'cpu': 4}, {'tid': 2, 'cpu': 2}], "
		     "'ran_alone': [{'name': 'fill', 'cpu': 2, 'idle': 2, 'threads': 1}]}",
		     speedup, window, series));
	return g_strdup(
		text_at(sweep_finish(&sweep), "bench_results.1.scaling.bottlenecks.0.kind"));
}

static void a_score_is_not_blamed_on_the_set_up(void)
{
	static const char before[] = SERIES(4, "0.5, 0.5, 0.5, 0.5, 1, 1, 1, 1");
	static const char after[] = SERIES(4, "1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5");
	static const char between[] = SERIES(4, "1, 1, 0.5, 0.5, 0.5, 0.5, 1, 1");
	static const struct {
		const char *window, *series;
		double base_seconds;
		const char *kind;
	} cases[] = {
		{ "whole", before, 4, "unknown" },
		{ "whole", after, 4, "unknown" },
		{ "whole", "'series': null", 4, "unknown" },
		{ "whole", between, 4, "serial" },
		{ "markers", before, 4, "serial" },
		/* The whole run got as much shorter as the score got higher. */
		{ "whole", before, 6, "serial" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *kind = kind_for_score(cases[i].window, cases[i].series, 1.5,
						       cases[i].base_seconds);
		g_assert_cmpstr(kind, ==, cases[i].kind);
	}
}

static void causes_share_only_what_the_cpus_allow(void)
{
	static const struct {
		const char *kind;
		struct planted planted;
	} cases[] = {
		{ "lock",
		  { 4, 4, 0,
		    THREADS(2.5) ", 'usable_cpus': 2, 'locks': [" MUTEX
				 "], 'waits': [" WAIT(2, "'slept': 12", 1, "running") "]" } },
		{ "serial",
		  { 3, 4, 2,
		    THREADS(2.5) ", 'usable_cpus': 2, 'workers': 2, 'ran_alone': [{'name': 'fill', "
				 "'cpu': 2, "
				 "'idle': 2, 'threads': 1}]" } },
		{ "false_sharing",
		  { 4, 8, 8,
		    THREADS(2) ", 'usable_cpus': 2, 'sharing': [{'kind': 'false_sharing', "
			       "'object': 'hits', 'share': 0.3}]" } },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(cJSON) scaling = explain(cases[i].planted);
		g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, cases[i].kind);
		assert_near(number_at(scaling, "attainable"), 2, 1e-9);
		assert_near(number_at(scaling, "bottlenecks.0.lost"),
			    2 - 4 / cases[i].planted.seconds, 0.01);
		assert_near(number_at(scaling, "bottlenecks.0.speedup_without"), 2, 0.01);
		g_assert_true(
			mentions(at(scaling, "finding.1"), "of the 2.0x that the CPUs allow"));
		g_assert_cmpstr(text_at(scaling, "bottlenecks.1.kind"), ==, "oversubscribed");
		assert_near(number_at(scaling, "bottlenecks.1.lost"), 2, 1e-9);
		g_assert_true(cJSON_IsNull(at(scaling, "bottlenecks.1.speedup_without")));
		g_assert_null(at(scaling, "bottlenecks.2"));
	}
}

static void sleep_while_all_cpus_are_busy_takes_nothing_from_a_serial_part(void)
{
	static const char *const waits[] = { WAIT(2, "'slept': 3", 1, "running"),
					     "{'tid': 2, 'on': 'io', 'name': 'put', 'slept': 3}" };
	for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
		g_autofree char *more = g_strdup_printf(
			"%s, 'usable_cpus': 2, 'workers': 2, 'waits': [%s], "
			"'locks': [{'name': 'it', 'kind': 'mutex', 'exclusive': true}], "
			"'ran_alone': [{'name': 'prepare', 'cpu': 2, 'idle': 2, 'threads': 1}]",
			THREADS(2.5), waits[i]);
		g_autoptr(cJSON) scaling = explain((struct planted){ 3, 4, 1, more });
		g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, "serial");
		g_assert_cmpstr(text_at(scaling, "bottlenecks.1.kind"), ==, "oversubscribed");
	}
}

/* Two threads scale well on two CPUs. Eight have a serial part, and take 3 s ± `spread`. */
static void assert_lead_beyond_cpus(double spread, const char *kind, int lead)
{
	g_auto(Sweep) sweep = sweep_open("-o out-%g -t 1,2,8 -r 3 true", spread);
	for (int run = -1; run <= 1; run++) {
		for (int threads = 1; threads <= 2; threads++)
			sweep_add_plain(
				&sweep, threads, 4.0 / threads,
				json("{'usable_cpus': 2, 'time': {'cpu': 4, 'runnable': 0}}"));
		sweep_add_plain(
			&sweep, 8, 3 + run * spread,
			json("{%s, 'usable_cpus': 2, 'workers': 2, "
			     "'time': {'cpu': 4, 'runnable': 2}, "
			     "'ran_alone': [{'name': 'fill', 'cpu': 2, 'idle': 2, 'threads': 1}]}",
			     THREADS(2.5)));
	}
	const cJSON *result = sweep_finish(&sweep);
	g_assert_cmpstr(text_at(result, "bench_results.2.scaling.bottlenecks.0.kind"), ==, kind);
	assert_near(number_at(result, "scaling.lead"), lead, 1e-9);
}

static void noise_beyond_the_cpus_has_no_cause_and_does_not_lead(void)
{
	assert_lead_beyond_cpus(0.1, "serial", 8);
	assert_lead_beyond_cpus(1.1, "unknown", 2);
}

static void a_lock_takes_no_idle_time_in_which_no_code_ran(void)
{
	g_autofree char *more = g_strdup_printf(
		"%s, 'locks': [{'name': 'it', 'kind': 'mutex', 'exclusive': true}], 'waits': [%s], "
		"'ran_alone': [{'name': 'fill', 'cpu': 0.7, 'idle': 2.1, 'locked_out': 2, "
		"'threads': 4}]",
		EQUAL_SHARES, WAIT(2, "'slept': 2", 1, "running"));
	g_autoptr(cJSON) scaling = explain((struct planted){ 3, 4, .more = more });
	g_assert_cmpstr(text_at(scaling, "bottlenecks.0.kind"), ==, "unknown");
	g_assert_cmpfloat(number_at(scaling, "bottlenecks.1.lost"), <, 2.5 / 3);
}

/* A run lists only its busiest threads: here the one that starts the others, and three of those. */
static char *diagnose_crowd(int cpus, double main_cpu, bool some_seem_idle)
{
	g_auto(Sweep) sweep =
		sweep_open("-o out-%d-%g-%d -t 1,1000 -r 1 true", cpus, main_cpu, some_seem_idle);
	sweep_add_plain(&sweep, 1, 1, json("{'time': {'cpu': 1, 'blocked': 0, 'runnable': 0}}"));
	sweep_add_plain(&sweep, 1000, 1,
			json("{'threads_seen': 1001, 'usable_cpus': %1$d, 'looks': 100, "
			     "'time': {'cpu': 1, 'blocked': 0, 'runnable': 0}, 'threads': ["
			     "{'tid': 1, 'cpu': %2$g}, {'tid': 2, 'cpu': %3$g}, "
			     "{'tid': 3, 'cpu': %3$g, 'idle': %4$s}, "
			     "{'tid': 4, 'cpu': %3$g, 'idle': %4$s}]}",
			     cpus, main_cpu, (1 - main_cpu) / 1000,
			     some_seem_idle ? "true" : "false"));
	return cJSON_Print(at(sweep_finish(&sweep), "bench_results.1.scaling"));
}

static void a_crowd_of_workers_works_though_its_starter_is_busier(void)
{
	for (int cpus = 2; cpus <= 2000; cpus *= 1000) {
		g_autofree char *shared = diagnose_crowd(cpus, 0.25, false);
		g_assert_null(strstr(shared, "threads worked"));
		g_autofree char *serial = diagnose_crowd(cpus, 0.99, false);
		g_assert_nonnull(strstr(serial, "nly 1 of the 1000 threads worked"));
	}
}

static void no_thread_is_missing_while_enough_work_to_fill_the_cpus(void)
{
	g_autofree char *scaling = diagnose_crowd(2, 0.25, true);
	g_assert_null(strstr(scaling, "threads worked"));
	g_assert_null(strstr(scaling, "imbalance"));
}

static void a_serial_part_promises_only_a_bound(void)
{
	static const char more[] =
		THREADS(2.5) ", 'locks': [{'name': 'it', 'kind': 'mutex', 'exclusive': true}], "
			     "'waits': [" WAIT(2, "'slept': 7", 1,
					       "running") "], "
							  "'ran_alone': [{'name': 'prepare', "
							  "'cpu': 1.7, 'idle': 5, 'threads': 1}]";
	g_autoptr(cJSON) scaling = explain((struct planted){ 4, 4, .more = more });
	g_assert_true(mentions(at(scaling, "finding.1"), "a lock") &&
		      mentions(at(scaling, "finding.1"), "that: about"));
	g_assert_true(mentions(at(scaling, "finding.2"), "a serial part") &&
		      mentions(at(scaling, "finding.2"), "that: at most"));
	g_assert_true(cJSON_IsTrue(at(scaling, "bottlenecks.1.speedup_is_bound")));
}

/* Both counts have the same threads, as in Go. At the second, they wait that long for a mutex. */
static bool is_said_to_ignore_count(int threads, double seconds, double cpu, double waited)
{
	static int count;
	static const char run[] = "{'threads_seen': 4, 'looks': 100, 'threads': [{'tid': 1, 'cpu': "
				  "0.5}, {'tid': 2, 'cpu': 0.5}, {'tid': 3}], "
				  "'time': {'cpu': %g, 'blocked': 2, 'runnable': 0}, 'locks': "
				  "[{'name': 'it', 'exclusive': true, 'slept': %g}]}";
	g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,%d -r 1 true", count++, threads);
	sweep_add_plain(&sweep, 1, 1, json(run, 1.0, 0.0));
	sweep_add_plain(&sweep, threads, seconds, json(run, cpu, waited));
	return mentions(sweep_finish(&sweep), "ignore the");
}

static void a_program_that_reacts_to_the_count_does_not_ignore_it(void)
{
	for (int threads = 2; threads <= 8; threads *= 4) {
		g_assert_true(is_said_to_ignore_count(threads, 1, 1, 0));
		g_assert_false(is_said_to_ignore_count(threads, 0.6, 1, 0));
		g_assert_false(is_said_to_ignore_count(threads, 1, 1.6, 0));
		g_assert_false(is_said_to_ignore_count(threads, 1, 1, 0.9));
	}
}

/* Whether four threads that take that much CPU time, against 4 s, are told of --work-per-thread. */
static bool seems_work_per_thread(double cpu, const char *more)
{
	static int count;
	static const char run[] = "{'looks': 100, 'time': {'cpu': %g, 'runnable': 0}, %s}";
	g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,4 -r 1 true", count++);
	sweep_add_plain(&sweep, 1, 4, json(run, 4.0, "'threads_seen': 1"));
	sweep_add_plain(&sweep, 4, cpu / 4, json(run, cpu, more));
	return mentions(at(sweep_finish(&sweep), "warnings"), "--work-per-thread");
}

static void contention_is_not_taken_for_work_per_thread(void)
{
	static const char spin[] =
		THREADS(4) ", 'waits': [" WAIT(2, "'spun': 11", 1, "running") "]";
	g_assert_true(seems_work_per_thread(16, THREADS(4)));
	g_assert_false(seems_work_per_thread(16, spin));
	g_assert_true(seems_work_per_thread(27, spin));
	static const char *const kinds[] = { "false_sharing", "true_sharing" };
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		for (int percent = 10; percent <= 90; percent += 80) {
			g_autofree char *more = g_strdup_printf(
				THREADS(4) ", 'sharing': [{'kind': '%s', 'object': 'hits', "
					   "'certain': true, 'share': %g}]",
				kinds[i], percent / 100.0);
			g_assert_cmpint(seems_work_per_thread(18, more), ==, percent == 10);
		}
	}
}

/* Workers spin for 6 s of a run of 2.5 s. The serial code runs for `serial` seconds. */
static double lost_to_serial_code(double serial)
{
	g_autofree char *more = g_strdup_printf(
		EQUAL_SHARES ", 'locks': [{'name': 'it', 'kind': 'barrier'}], 'waits': [" WAIT(
			2, "'spun': 6", 1, "running") "], 'ran_alone': [{'name': 'prepare', "
						      "'cpu': %g, 'idle': %g, 'threads': 1}]",
		serial, 3 * serial);
	g_autoptr(cJSON) scaling = explain((struct planted){ 2.5, 10, .more = more });
	const cJSON *found;
	double lost = 0;
	cJSON_ArrayForEach(found, at(scaling, "bottlenecks"))
		lost += g_str_equal(text_at(found, "kind"), "serial") ? number_at(found, "lost")
								      : 0;
	return lost;
}

static void a_serial_part_costs_no_more_than_it_lasts(void)
{
	assert_near(lost_to_serial_code(2), 3 * 2 / 2.5, 1e-6);
	assert_near(lost_to_serial_code(0.7), 3 * 0.7 / 2.5, 1e-6);
}

/* The main thread, 9, waits for the workers' lock for that long at the baseline, and 1 s later. */
static double lost_to_lock_beside_main_thread(double main_waited)
{
	static int count;
	g_auto(Sweep) sweep = sweep_open("-o out-%d -t 1,2 -r 1 true", count++);
	sweep_add_plain(&sweep, 1, 4,
			json("{'threads_seen': 2, 'looks': 400, 'time': {'cpu': 4, 'runnable': 0}, "
			     "'threads': [{'tid': 1, 'cpu': 3.5}, {'tid': 9, 'cpu': 0.5}], "
			     "'locks': [" MUTEX
			     "], 'waits': [" WAIT(9, "'slept': %g", 1, "running") "]}",
			     main_waited));
	sweep_add_plain(
		&sweep, 2, 3,
		json("{'threads_seen': 3, 'looks': 300, 'time': {'cpu': 4, 'runnable': 0}, "
		     "'threads': [{'tid': 1, 'cpu': 1.75}, {'tid': 2, 'cpu': 1.75}, "
		     "{'tid': 9, 'cpu': 0.5}], 'locks': [{'name': 'it', 'exclusive': true}], "
		     "'waits': [" WAIT(9, "'slept': 1", 1,
				       "running") ", " WAIT(2, "'slept': 1.2", 1, "running") "]}"));
	const cJSON *found = at(sweep_finish(&sweep), "bench_results.1.scaling.bottlenecks.0");
	g_assert_cmpstr(text_at(found, "kind"), ==, "lock");
	return number_at(found, "lost");
}

static void a_main_thread_that_waits_less_hides_no_lock(void)
{
	for (int waited = 1; waited <= 3; waited++)
		assert_near(lost_to_lock_beside_main_thread(waited), 1.2 / 3, 1e-6);
}

static void threads_that_are_not_there_wait_for_no_lock(void)
{
	static const char more[] = THREADS(
		2.5) ", 'locks': [{'name': 'it', 'kind': 'mutex', 'exclusive': true}], "
		     "'waits': [" WAIT(
			     2, "'slept': 9", 1,
			     "running") "], 'ran_alone': [{'cpu': 0.8, "
					"'idle': 2.4, 'absent': 2.4, 'parallel': 1, 'threads': 2}]";
	g_autoptr(cJSON) scaling = explain((struct planted){ 4, 4, .more = more });
	assert_near(number_at(scaling, "bottlenecks.0.lost"), (12 - 2.4) / 4, 1e-6);
}

static void a_run_without_thread_times_leaves_the_diagnosis_to_another(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 3 true");
	sweep_add_plain(&sweep, 1, 4, json("{'time': {'cpu': 4, 'runnable': 0}}"));
	sweep_add_plain(&sweep, 2, 4, json("{'time': {'cpu': 4}}"));
	for (int seconds = 3; seconds <= 5; seconds++)
		sweep_add_plain(&sweep, 2, seconds,
				json("{'profiled': true, 'profile_only': true, 'time': {'cpu': 4, "
				     "'runnable': %s}}",
				     seconds == 4 ? "null" : "0"));
	assert_near(number_at(sweep_finish(&sweep), "bench_results.1.scaling.lost"), 1, 1e-9);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("look-alikes", threads_that_a_condition_starves_wait_for_a_lock);
	ADD_TEST("look-alikes", one_sided_waits_of_threads_that_overlap_are_uneven_work);
	ADD_TEST("look-alikes", a_few_waits_make_no_unfair_lock);
	ADD_TEST("look-alikes", an_early_end_in_locked_code_is_the_cost_of_any_lock);
	ADD_TEST("look-alikes", workers_that_get_their_cpus_late_have_no_uneven_work);
	ADD_TEST("look-alikes", ragged_ends_beside_a_serial_part_are_no_uneven_work);
	ADD_TEST("look-alikes", a_function_that_takes_a_lock_is_serial_only_without_other_threads);
	ADD_TEST("look-alikes", one_worker_has_no_uneven_work);
	ADD_TEST("look-alikes", a_serial_program_is_named_by_what_has_most_of_its_time);
	ADD_TEST("look-alikes", a_score_is_not_blamed_on_the_set_up);
	ADD_TEST("look-alikes", causes_share_only_what_the_cpus_allow);
	ADD_TEST("look-alikes", sleep_while_all_cpus_are_busy_takes_nothing_from_a_serial_part);
	ADD_TEST("look-alikes", noise_beyond_the_cpus_has_no_cause_and_does_not_lead);
	ADD_TEST("look-alikes", a_lock_takes_no_idle_time_in_which_no_code_ran);
	ADD_TEST("look-alikes", a_crowd_of_workers_works_though_its_starter_is_busier);
	ADD_TEST("look-alikes", no_thread_is_missing_while_enough_work_to_fill_the_cpus);
	ADD_TEST("look-alikes", a_serial_part_promises_only_a_bound);
	ADD_TEST("look-alikes", a_program_that_reacts_to_the_count_does_not_ignore_it);
	ADD_TEST("look-alikes", contention_is_not_taken_for_work_per_thread);
	ADD_TEST("look-alikes", a_serial_part_costs_no_more_than_it_lasts);
	ADD_TEST("look-alikes", a_main_thread_that_waits_less_hides_no_lock);
	ADD_TEST("look-alikes", threads_that_are_not_there_wait_for_no_lock);
	ADD_TEST("look-alikes", a_run_without_thread_times_leaves_the_diagnosis_to_another);
	return g_test_run();
}
