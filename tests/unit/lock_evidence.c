/* What the lock meter keeps is bounded, and its sums stay whole. */
#include "meters/locks/ended.h"

static double total_slept(const struct evidence *evidence, pid_t least_tid)
{
	double slept = 0;
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges)
		slept += edge->waiter.tid >= least_tid ? edge->slept : 0;
	return slept;
}

static void add_wait(struct evidence *evidence, uint32_t account, struct doing waiter, pid_t by)
{
	struct doing holder = { by, ACTIVITY_RUNNING, 0, waiter.stack };
	evidence_add_edge(evidence, (struct edge){ waiter, holder, holder, account, .slept = 1 },
			  1);
}

static void test_ended_threads(void)
{
	enum {
		THREADS = 50000,
		FIRST_CONSUMER = 1000000,
	};
	struct samples samples = { .stacks = stacks_new(NULL) };
	uint32_t produce = stacks_push(samples.stacks, STACK_EMPTY, 1),
		 consume = stacks_push(samples.stacks, STACK_EMPTY, 2);
	struct evidence evidence;
	evidence_init(&evidence, &samples);
	for (pid_t tid = 1; tid <= THREADS; tid++) {
		uint32_t producer = ended_open_account(&evidence, tid),
			 consumer = ended_open_account(&evidence, FIRST_CONSUMER + tid);
		add_wait(&evidence, consumer,
			 (struct doing){ FIRST_CONSUMER + tid, ACTIVITY_OBJECT, 1, consume }, tid);
		evidence_add_company(&evidence,
				     (struct company){ produce, .tid = tid, .seconds = 1 });
		ended_close_account(&evidence, producer, produce);
		ended_close_account(&evidence, consumer, consume);
		ended_fold(&evidence);
	}
	g_assert_cmpuint(evidence.accounts->len, <, 1000);
	g_assert_cmpuint(evidence.edges.count, <, 1000);
	g_assert_cmpuint(evidence.companies.count, <, 1000);
	/* No producer stands in for a consumer, or the other way round. */
	g_assert_cmpfloat(total_slept(&evidence, FIRST_CONSUMER), ==, THREADS);
	FOR_EACH_IN_SET(struct edge, edge, &evidence.edges)
		g_assert_cmpint(edge->by.tid, <, FIRST_CONSUMER);
	evidence_clear(&evidence);
	stacks_free(samples.stacks);
}

static void test_many_threads_and_locks(void)
{
	enum {
		THREADS = 1000,
		WAITS = 300000,
	};
	struct evidence evidence;
	evidence_init(&evidence, NULL);
	for (int i = 0; i < WAITS; i++) {
		struct doing waiter = { 1 + i % THREADS, ACTIVITY_OBJECT, 1 + i % 4093, 2 };
		add_wait(&evidence, i % THREADS, waiter, 1 + i / THREADS);
	}
	g_assert_cmpuint(evidence.edges.count, <, WAITS / 2);
	g_assert_cmpfloat(total_slept(&evidence, 0), ==, WAITS);
	evidence_clear(&evidence);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/locks/ended-threads", test_ended_threads);
	g_test_add_func("/locks/many-threads-and-locks", test_many_threads_and_locks);
	return g_test_run();
}
