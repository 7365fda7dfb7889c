/*
 * contention CASE: two workers wait for one thing. In each case `glance` takes the lock most often,
 * but `hog` is what is waited for. A logger in a timed wait and a main thread in a join are no
 * cause.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum {
	ROUNDS = 40
};

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER, *mutex = &table_mutex;
static pthread_rwlock_t table_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t table_spin;
static pthread_barrier_t step_barrier;
static sem_t items_semaphore;
static int table_word;
static const char *chosen;

static int is(const char *name)
{
	return strcmp(chosen, name) == 0;
}

static inline __attribute__((always_inline)) void take(void)
{
	int unlocked = 0;
	if (is("rwlock"))
		pthread_rwlock_wrlock(&table_rwlock);
	else if (is("spin"))
		pthread_spin_lock(&table_spin);
	else if (!is("futex"))
		pthread_mutex_lock(mutex);
	else if (!__atomic_compare_exchange_n(&table_word, &unlocked, 1, 0, __ATOMIC_SEQ_CST,
					      __ATOMIC_SEQ_CST))
		while (__atomic_exchange_n(&table_word, 2, __ATOMIC_SEQ_CST))
			syscall(SYS_futex, &table_word, FUTEX_WAIT_PRIVATE, 2, NULL);
}

static inline __attribute__((always_inline)) void release(void)
{
	if (is("rwlock"))
		pthread_rwlock_unlock(&table_rwlock);
	else if (is("spin"))
		pthread_spin_unlock(&table_spin);
	else if (!is("futex"))
		pthread_mutex_unlock(mutex);
	else if (__atomic_exchange_n(&table_word, 0, __ATOMIC_SEQ_CST) == 2)
		syscall(SYS_futex, &table_word, FUTEX_WAKE_PRIVATE, 1);
	NO_TAIL_CALL();
}

REAL_FRAME static void hog(void)
{
	take();
	spin(0.004);
	release();
}

REAL_FRAME static void glance(void)
{
	take();
	release();
}

CALLER(prepare_step, spin)
CALLER(update_entry, spin)

/* Its sections are far shorter than a sampling interval, and as much of it lies outside them. */
REAL_FRAME static void work_in_and_out(void)
{
	prepare_step(0.00002);
	pthread_mutex_lock(mutex);
	update_entry(0.00008);
	pthread_mutex_unlock(mutex);
	prepare_step(0.00002);
	NO_TAIL_CALL();
}

REAL_FRAME static void *work(void *is_first)
{
	for (int round = 0; round < ROUNDS; round++) {
		if (is("barrier") || is("semaphore")) {
			prepare_step(is_first ? 0.008 : 0.0005);
			if (is("barrier"))
				pthread_barrier_wait(&step_barrier);
			else
				(is_first ? sem_post : sem_wait)(&items_semaphore);
			continue;
		}
		for (int i = 0; is("sections") && i < 60; i++)
			work_in_and_out();
		if (is("sections"))
			continue;
		hog();
		for (int i = 0; i < 4; i++)
			spin(0.0001), glance();
	}
	return NULL;
}

REAL_FRAME static void *keep_log(void *unused)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t never = PTHREAD_COND_INITIALIZER;
	pthread_mutex_lock(&lock);
	for (struct timespec until; clock_gettime(CLOCK_REALTIME, &until) == 0;) {
		until.tv_nsec += 20000000;
		until.tv_sec += until.tv_nsec / 1000000000;
		until.tv_nsec %= 1000000000;
		pthread_cond_timedwait(&never, &lock, &until);
	}
	return unused;
}

static void work_in_processes(void)
{
	pthread_mutexattr_t shared;
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	mutex = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutex_init(mutex, &shared);
	pid_t child = fork();
	work(NULL);
	if (child)
		wait(NULL);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	chosen = argv[1];
	pthread_spin_init(&table_spin, 0);
	pthread_barrier_init(&step_barrier, NULL, 2);
	sem_init(&items_semaphore, 0, 0);
	if (is("processes")) {
		work_in_processes();
		return 0;
	}
	spin(0.02); /* so that this thread does not count as idle */
	pthread_t logger, workers[2];
	pthread_create(&logger, NULL, keep_log, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&workers[i], NULL, work, i ? NULL : workers);
	for (int i = 0; i < 2; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
