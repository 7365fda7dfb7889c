/* crowd WAVES THREADS LOCKS ROUNDS: waves of threads, which sleep while they hold one of the locks.
 */
#include <pthread.h>
#include <unistd.h>

#include "work.h"

static pthread_mutex_t *locks;
static long lock_count, rounds;

/* The lock is not named after such a wrapper. */
REAL_FRAME static void *xcalloc(size_t count, size_t size)
{
	void *block = calloc(count, size);
	REQUIRE(block);
	return block;
}

REAL_FRAME static void *visit(void *thread)
{
	unsigned seed = (unsigned)gettid();
	for (long round = 0; round < rounds; round++) {
		pthread_mutex_t *lock = &locks[rand_r(&seed) % lock_count];
		pthread_mutex_lock(lock);
		usleep(100);
		pthread_mutex_unlock(lock);
	}
	return thread;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 5);
	long waves = strtol(argv[1], NULL, 10), count = strtol(argv[2], NULL, 10);
	lock_count = strtol(argv[3], NULL, 10);
	rounds = strtol(argv[4], NULL, 10);
	pthread_t *threads = xcalloc(count, sizeof *threads);
	locks = xcalloc(lock_count, sizeof *locks);
	while (waves-- > 0) {
		for (long i = 0; i < count; i++)
			REQUIRE(pthread_create(&threads[i], NULL, visit, NULL) == 0);
		for (long i = 0; i < count; i++)
			pthread_join(threads[i], NULL);
	}
	free(threads);
	return 0;
}
