/* Cases for tests/unit/data_names.c. A size of 0 stands for a lock. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

typedef void expectation(const void *address, size_t size, const char *text);

typedef struct {
	long jobs;
	pthread_mutex_t lock;
} queue_t;

pthread_mutex_t table_lock;
static pthread_cond_t ready;
static sem_t permits;
static struct {
	long total, hits[4];
	union {
		char padding[64];
		struct {
			int count;
		};
	} cells[2][3];
} stats;
static queue_t far_in_bss[1 << 16];

__attribute__((noinline)) static void use_queue(expectation *expect, queue_t *queue)
{
	expect(&queue->lock, 0, "queue_t::lock");
	expect(queue + 1, 8, "");
	free(queue);
}

void cases(expectation *expect)
{
	static pthread_rwlock_t guard;
	queue_t local = { 0 };
#ifdef NO_DWARF
	expect(&table_lock, 0, "table_lock");
	expect(&stats.hits[1], 8, "stats+16");
	return;
#endif
	expect(&table_lock, 0, "table_lock");
	expect((char *)&ready + 44, 4, "ready");
	expect((char *)&permits + 4, 4, "permits");
	expect(&guard, 0, "cases::guard");
	expect(&stats.hits[1], 8, "stats.hits[1]");
	expect(&stats.hits[0], 16, "stats.hits");
	expect(&stats.cells[1][2].count, 4, "stats.cells[1][2].count");
	expect(&far_in_bss[60000].lock, 0, "far_in_bss[60000].lock");
#ifndef SPLIT_DWARF
	expect(&local.lock, 0, "cases::local.lock");
	use_queue(expect, calloc(2, sizeof(queue_t)));
#endif
}
