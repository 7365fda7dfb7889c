/* The diagnosis of a server, on made-up runs in which four clients are no faster than one. */
#include "synthetic.h"

#define REQUEST "main;read_request;epoll_wait"

struct planted {
	double server_cpu, client_cpu; /* in the window of 1 s */
	/* Where the three further clients' threads are: a stack, its own frame and the activity. */
	const char *wait, *function, *on;
	double at_baseline; /* the seconds for which one client's thread waits there */
	int tid;	    /* of the thread that does; thread 1 takes the requests */
	const char *series;
};

static cJSON *run_at(struct planted planted, int clients)
{
	return json("{'threads_seen': %d, 'looks': 100, "
		    "'threads': [{'tid': 1, 'cpu': %g}, {'tid': 2, 'cpu': 0.05}], "
		    "'waits': [{'tid': 1, 'on': 'poll', 'name': 'read_request', 'slept': 0.3}, "
		    "{'tid': %d, 'on': '%s', 'name': '%s', 'slept': %g}], "
		    "'time': {'cpu': %g, 'blocked': %g, 'runnable': 0}, "
		    "'client': {'cpus': %g, 'busiest': %g, 'usable_cpus': 8}, 'series': {%s}}",
		    clients, planted.server_cpu, planted.tid ?: 1, planted.on ?: "poll",
		    planted.function ?: "read_request", planted.at_baseline + clients - 1,
		    planted.server_cpu, clients - planted.server_cpu, planted.client_cpu,
		    planted.client_cpu, planted.series ?: "");
}

static void assert_diagnosis(struct planted planted, const char *kind, const char *words)
{
	static int count;
	g_auto(Sweep) sweep =
		sweep_open("-o out-%d --clients 1,4 -r 1 --load x{clients} true", count++);
	double idle = 1e6 * (1 - planted.server_cpu);
	struct call_tree *waits = tree_of(REQUEST, idle);
	add_stack(waits, planted.wait, 3e6);
	sweep_add(&sweep, 1, run_of(1, run_at(planted, 1)), tree_of("main;work", 1000),
		  tree_of(REQUEST, idle));
	sweep_add(&sweep, 4, run_of(1, run_at(planted, 4)), tree_of("main;work", 1000), waits);
	const cJSON *scaling = at(sweep_finish(&sweep), "bench_results.1.scaling");
	if (g_strcmp0(text_at(scaling, "bottlenecks.0.kind"), kind) != 0 ||
	    at(scaling, "bottlenecks.1") || !mentions(at(scaling, "finding"), words) ||
	    !mentions(at(scaling, "finding"), "4 clients give"))
		g_error("not %s with \"%s\": %s", kind, words, cJSON_Print(scaling));
}

static void a_saturated_side_is_the_bottleneck(void)
{
	assert_diagnosis((struct planted){ 0.2, 0.97, REQUEST }, "client", "client ran for 97%");
	assert_diagnosis((struct planted){ 0.97, 0.2, REQUEST }, "serial",
			 "ran for 97% of the time");
}

static void only_the_time_under_load_counts(void)
{
	const char *lingers =
		"'cpu': [1, 1, 1, 1, 0, 0, 0, 0], 'client_cpu': [1, 1, 1, 1, 0, 0, 0, 0]";
	const char *prepares =
		"'cpu': [0, 0, 0, 0, 0, 0, 0, 9], 'client_cpu': [9, 9, 9, 9, 9, 9, 9, 1]";
	assert_diagnosis((struct planted){ 0.1, 0.48, REQUEST, .series = lingers }, "client",
			 "96%");
	assert_diagnosis((struct planted){ 0.12, 0.89, REQUEST, .series = prepares }, "serial",
			 "96%");
}

static void assert_idle(const char *wait, const char *function, const char *on, double at_baseline,
			int tid)
{
	assert_diagnosis((struct planted){ 0.2, 0.2, wait, function, on, at_baseline, tid },
			 "unknown", "waited for requests");
}

static void an_idle_connection_is_no_bottleneck(void)
{
	assert_idle(REQUEST, "read_request", "poll", 0, 1);
	assert_idle("main;read_block;read", "read_block", "io", 0, 1);
	assert_idle("main;LockRow;epoll_wait", "LockRow", "poll", 0, 1);
	/* An event loop that has no connection yet, and a pool that waits for work. */
	assert_idle(REQUEST, "read_request", "wake_up", 0.5, 2);
	assert_idle("main;next_job;poll", "next_job", "wake_up", 0, 2);
}

static void a_wait_that_no_client_can_end_is_a_bottleneck(void)
{
	struct planted planted = { 0.2, 0.2, "main;update;doze;epoll_wait", "doze", "wake_up" };
	assert_diagnosis(planted, "lock", "under update");
	planted.at_baseline = 0.3;
	assert_diagnosis(planted, "dependency", "doze");
	assert_diagnosis((struct planted){ 0.2, 0.2, "main;flush_log;db+0x10;fdatasync" }, "io",
			 "flush_log");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("load", a_saturated_side_is_the_bottleneck);
	ADD_TEST("load", only_the_time_under_load_counts);
	ADD_TEST("load", an_idle_connection_is_no_bottleneck);
	ADD_TEST("load", a_wait_that_no_client_can_end_is_a_bottleneck);
	return g_test_run();
}
