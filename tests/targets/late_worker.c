/* The window opens after 1 s. The main thread computes at once, and a worker after a 0.5 s sleep.
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "shumai.h"

static volatile long sum;

static inline __attribute__((always_inline)) void step(void)
{
	for (int i = 0; i < 100000; i++)
		sum += i;
}

static __attribute__((noinline)) void compute(void)
{
	struct timespec used;
	do {
		step();
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_nsec < 100000000);
}

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "late");
	usleep(500000);
	compute();
	return unused;
}

int main(void)
{
	pthread_t worker;
	sleep(1);
	shumai_begin();
	pthread_create(&worker, NULL, work, NULL);
	shumai_region_begin("early");
	compute();
	shumai_region_end("early");
	pthread_join(worker, NULL);
	shumai_end();
	return 0;
}
