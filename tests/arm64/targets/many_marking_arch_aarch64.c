/* many_marking THREADS: that many threads, all alive at once, each mark a million instructions. */
#include <pthread.h>

#include "shumai.h"
#include "work.h"

static pthread_barrier_t barrier;

static void instructions(uint64_t count)
{
	__asm__ volatile("1: subs %0, %0, #2; b.gt 1b" : "+r"(count) : : "cc");
}

static void *mark_once(void *unused)
{
	pthread_barrier_wait(&barrier);
	instructions(500000);
	shumai_begin();
	instructions(1000000);
	shumai_end();
	instructions(500000);
	pthread_barrier_wait(&barrier);
	return unused;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	unsigned count = strtoul(argv[1], NULL, 10);
	pthread_t threads[count];
	pthread_attr_t small_stack;
	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 256 << 10);
	pthread_barrier_init(&barrier, NULL, count);
	for (unsigned i = 0; i < count; i++)
		REQUIRE(pthread_create(&threads[i], &small_stack, mark_once, NULL) == 0);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
