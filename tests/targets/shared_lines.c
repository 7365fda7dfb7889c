/*
 * shared_lines CASE THREADS: threads that use memory in a known way, for a fixed time. Each has
 * a CPU of its own, so that they do run at once.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

/* With markers in the program, every case would have to pass one. */
#ifdef MARKED
#include <shumai.h>
#else
#define shumai_begin() (void)0
#define shumai_end() (void)0
#endif

enum {
	MOST_THREADS = 8,
	APART = 16,
};

static _Alignas(128) struct {
	atomic_long hits[MOST_THREADS * APART];
} stats;
static _Alignas(128) volatile long table[8];
static _Alignas(128) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(128) atomic_int flag;
static _Alignas(128) atomic_long *counters;

REAL_FRAME static void count(atomic_long *counter)
{
	for (int i = 0; i < 10000; i++)
		++*counter;
}

static void adjacent(long index)
{
	count(&counters[index]);
}

static void padded(long index)
{
	count(&counters[index * APART]);
}

static void same(long index)
{
	count(counters);
}

/* The first thread's one window spans the others' short ones, which go on to its end. */
static void marked(long index)
{
	static _Thread_local int steps;
	if (!steps++)
		shumai_begin();
	adjacent(index);
	if (index && steps % 100 == 0) {
		shumai_end();
		shumai_begin();
	}
}

/* A third thread marks for the first time when the others are nearly done. */
static void marked_late(long index)
{
	static _Thread_local int steps;
	if (index == 2 && !steps)
		usleep(350000);
	if (!steps++)
		shumai_begin();
	count(&counters[index == 2 ? APART : index]);
}

static void read_only(long index)
{
	for (int i = 0; i < 10000; i++)
		(void)table[index];
}

static void handed_over(long index)
{
	pthread_mutex_lock(&mutex);
	for (int i = 0; i < 10000000; i++)
		table[0]++;
	pthread_mutex_unlock(&mutex);
	usleep(1000);
}

static void locks(long index)
{
	for (int i = 0; i < 1000; i++) {
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
		while (atomic_exchange(&flag, 1))
			while (atomic_load(&flag))
				;
		spin_steps(100);
		atomic_store_explicit(&flag, 0, memory_order_release);
	}
}

static const struct scene {
	const char *name;
	void (*step)(long index);
} scenes[] = {
	{ "adjacent", adjacent },   { "heap", adjacent },	    { "local", adjacent },
	{ "processes", adjacent },  { "forked", adjacent },	    { "padded", padded },
	{ "same", same },	    { "handed-over", handed_over }, { "locks", locks },
	{ "read-only", read_only }, { "marked", marked }, { "marked-late", marked_late }, { NULL },
}, *scene = scenes;

static void take_cpu(long index)
{
	cpu_set_t allowed, own = { 0 };
	sched_getaffinity(0, sizeof allowed, &allowed);
	int cpu = -1;
	for (long left = index % CPU_COUNT(&allowed); left >= 0;)
		left -= ++cpu >= 0 && CPU_ISSET(cpu, &allowed);
	CPU_SET(cpu, &own);
	sched_setaffinity(0, sizeof own, &own);
}

static void *work(void *index)
{
	take_cpu(*(long *)index);
	for (double end = wall_seconds() + 0.4; wall_seconds() < end;)
		scene->step(*(long *)index);
	return NULL;
}

REAL_FRAME static void make_counters(void)
{
	REQUIRE((counters = aligned_alloc(128, sizeof stats)));
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);
	while (scene->name && strcmp(scene->name, argv[1]) != 0)
		scene++;
	long workers = strtol(argv[2], NULL, 10), indexes[MOST_THREADS];
	REQUIRE(scene->name && workers >= 1 && workers <= MOST_THREADS);
	_Alignas(128) atomic_long local[APART] = { 0 };
	counters = strcmp(scene->name, "local") == 0 ? local : stats.hits;
	if (strcmp(scene->name, "heap") == 0)
		make_counters();
	int maps = strcmp(scene->name, "processes") == 0;
	int forks = maps || strcmp(scene->name, "forked") == 0;
	if (maps)
		counters =
			mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	pthread_t threads[MOST_THREADS];
	for (long i = 0; i < workers; i++) {
		indexes[i] = i;
		if (!forks)
			REQUIRE(pthread_create(&threads[i], NULL, work, &indexes[i]) == 0);
		else if (fork() == 0)
			_exit(work(&indexes[i]) != NULL);
	}
	for (long i = 0; i < workers; i++)
		REQUIRE(forks ? wait(NULL) > 0 : pthread_join(threads[i], NULL) == 0);
	counters = NULL;
	return 0;
}
