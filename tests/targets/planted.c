/* planted CAUSE THREADS: a fixed amount of work, with one reason why it does not scale. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "shumai.h"
#include "work.h"

enum {
	STEPS = 200000000,
	CHUNK = 20000,
	MOST_THREADS = 64,
};

static uint64_t thread_count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
/* Threads share one list of jobs, so that they end together however unfair a lock is. */
static atomic_uint next_job;
static atomic_flag taken = ATOMIC_FLAG_INIT;
static _Alignas(64) atomic_uint counters[MOST_THREADS];
static pthread_barrier_t barrier;

REAL_FRAME static void *none(void *index)
{
	spin_steps(STEPS / thread_count);
	return index;
}

REAL_FRAME static void *lock(void *index)
{
	while (atomic_fetch_add(&next_job, 1) < 40) {
		pthread_mutex_lock(&mutex);
		spin_steps(STEPS / 40);
		pthread_mutex_unlock(&mutex);
		spin_steps(STEPS / 800);
	}
	return index;
}

REAL_FRAME static void take_spin_lock(void)
{
	while (atomic_flag_test_and_set(&taken))
		;
}

REAL_FRAME static void *spin_lock(void *index)
{
	while (atomic_fetch_add(&next_job, 1) < STEPS / CHUNK) {
		take_spin_lock();
		spin_steps(CHUNK);
		atomic_flag_clear(&taken);
		spin_steps(CHUNK / 20);
	}
	return index;
}

REAL_FRAME static void *false_sharing(void *index)
{
	atomic_uint *own = &counters[*(uint64_t *)index];
	for (uint64_t i = 0; i < STEPS / 5 / thread_count; i++)
		atomic_fetch_add(own, 1);
	return index;
}

REAL_FRAME static void *uneven(void *index)
{
	uint64_t small = STEPS / 10 / thread_count;
	spin_steps(*(uint64_t *)index ? small : STEPS - small * (thread_count - 1));
	pthread_barrier_wait(&barrier);
	return index;
}

static const struct cause {
	const char *name;
	void *(*worker)(void *);
	uint64_t serial_steps;
} causes[] = {
	{ "none", none, 0 },
	{ "lock", lock, 0 },
	{ "spin-lock", spin_lock, 0 },
	{ "false-sharing", false_sharing, 0 },
	{ "uneven", uneven, 0 },
	{ "serial", none, STEPS },
	{ NULL, NULL, 0 },
};

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);
	const struct cause *cause = causes;
	while (cause->name && strcmp(cause->name, argv[1]) != 0)
		cause++;
	thread_count = strtoul(argv[2], NULL, 10);
	REQUIRE(cause->name && thread_count >= 1 && thread_count <= MOST_THREADS);
	pthread_barrier_init(&barrier, NULL, thread_count);

	pthread_t threads[MOST_THREADS];
	uint64_t indexes[MOST_THREADS];
	shumai_begin();
	spin_steps(cause->serial_steps);
	for (uint64_t i = 0; i < thread_count; i++) {
		indexes[i] = i;
		REQUIRE(pthread_create(&threads[i], NULL, cause->worker, &indexes[i]) == 0);
	}
	for (uint64_t i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	shumai_end();
	return 0;
}
