/* Threads that meet at the locks of an array: at each in turn (`even`), or mostly at one (`hot`).
 */
#include <stdatomic.h>

#include "cases.h"

enum {
	BUCKETS = 1000,
	VISITS = 200
};

static struct {
	long visits;
	pthread_mutex_t lock;
} __attribute__((aligned(64))) buckets[BUCKETS];
static atomic_int turn;
static int has_hot_bucket;

REAL_FRAME static void *visit(void *unused)
{
	for (int now; (now = turn) < VISITS;) {
		int bucket = has_hot_bucket && now % 4 ? 7 : now % (BUCKETS - 1) + 1;
		pthread_mutex_lock(&buckets[bucket].lock);
		if (turn == now) {
			buckets[bucket].visits++;
			usleep(2000);
			turn++;
		}
		pthread_mutex_unlock(&buckets[bucket].lock);
	}
	return unused;
}

static void even(void)
{
	in_threads(4, visit);
}

static void hot(void)
{
	has_hot_bucket = 1;
	even();
}

RUN_CASES(CASE(even), CASE(hot))
