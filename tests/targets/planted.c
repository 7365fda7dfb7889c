/*
 * planted CASE THREADS [fixed]: a fixed amount of work, with a known reason why it does not scale.
 * `fixed` gives a twin without that reason. tests/planted.txt has the answers.
 *
 * Every case has threads that only wait, and none of them is a cause: the main thread, a ticking
 * logger, and a spare for each worker. Some names mislead on purpose.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shumai.h"
#include "work.h"

enum {
	STEPS = 200000000,
	JOBS = 400,
	JOB = STEPS / JOBS,
	TEAM_ROUNDS = 50,
	MOST_THREADS = 64,
};

static long thread_count;
static bool fixed;

/* A function with a loop of its own, so that it is the innermost frame. */
#define WORK(name)                                                                                 \
	REAL_FRAME static void name(uint64_t steps)                                                \
	{                                                                                          \
		for (uint64_t i = 0, state = steps; i < steps; i++) {                              \
			state = state * 6364136223846793005U + 1;                                  \
			__asm__ volatile("" : "+r"(state));                                        \
		}                                                                                  \
	}

WORK(compute)
WORK(sort_output)
WORK(decode_block)
WORK(unlock_puzzle)
WORK(spin_lattice)

/* Threads share one list of jobs, so that they end together however unfair a lock is. */
static bool next_job(int jobs)
{
	static _Alignas(128) atomic_int taken;
	return atomic_fetch_add(&taken, 1) < jobs;
}

static void none(long index)
{
	while (next_job(JOBS))
		spin_lattice(JOB);
}

/* Locks. */

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t routes = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int ledger_word, busy_flag;

/* A mutex on a bare futex, as in Rust: 0 is free, 1 held, and 2 held with waiters. */
static inline __attribute__((always_inline)) void take_word(atomic_int *word)
{
	if (atomic_compare_exchange_strong(word, &(int){ 0 }, 1))
		return;
	while (atomic_exchange(word, 2))
		syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 2, NULL);
}

static inline __attribute__((always_inline)) void give_word(atomic_int *word)
{
	if (atomic_exchange(word, 0) == 2)
		syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

static inline __attribute__((always_inline)) void take_flag(atomic_int *flag)
{
	while (atomic_exchange(flag, 1))
		while (atomic_load(flag))
			;
}

/* It backs off: it spins for a moment, and then yields. */
static inline __attribute__((always_inline)) void take_flag_politely(atomic_int *flag)
{
	for (int tries = 0; atomic_exchange(flag, 1); tries++) {
		if (tries > 300)
			sched_yield();
		for (int i = 0; i < 8 && tries <= 300; i++)
#ifdef __x86_64__
			__asm__ volatile("pause");
#else
			__asm__ volatile("yield");
#endif
	}
}

/* Defines a worker that holds a lock in `holder` for most of each job. */
#define LOCKED(worker, holder, take, give)                                                         \
	REAL_FRAME static void holder(void)                                                        \
	{                                                                                          \
		if (!fixed)                                                                        \
			(take);                                                                    \
		compute(JOB);                                                                      \
		if (!fixed)                                                                        \
			(give);                                                                    \
		NO_TAIL_CALL();                                                                    \
	}                                                                                          \
	static void worker(long index)                                                             \
	{                                                                                          \
		while (next_job(JOBS)) {                                                           \
			holder();                                                                  \
			decode_block(JOB / 10);                                                    \
		}                                                                                  \
	}

LOCKED(mutex, post_interest, pthread_mutex_lock(&accounts), pthread_mutex_unlock(&accounts))
LOCKED(rwlock, add_route, pthread_rwlock_wrlock(&routes), pthread_rwlock_unlock(&routes))
LOCKED(bare_futex, close_books, take_word(&ledger_word), give_word(&ledger_word))
LOCKED(spinning, rehash, take_flag(&busy_flag), atomic_store(&busy_flag, 0))
LOCKED(backing_off, resize, take_flag_politely(&busy_flag), atomic_store(&busy_flag, 0))

/* A lock made of a flag and a condition. Nothing in its memory says that it is a lock. */
static void set_gate(bool closed)
{
	static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t gate_opened = PTHREAD_COND_INITIALIZER;
	static atomic_bool is_closed;
	pthread_mutex_lock(&guard);
	while (closed && atomic_load(&is_closed))
		pthread_cond_wait(&gate_opened, &guard);
	is_closed = closed;
	if (!closed)
		pthread_cond_signal(&gate_opened);
	pthread_mutex_unlock(&guard);
}

/* The holder takes the lock again before the waiter is awake, and so finishes its share first. */
#define UNFAIR(worker, take, give)                                                                 \
	REAL_FRAME static void worker(long index)                                                  \
	{                                                                                          \
		for (long i = 0; i < JOBS / thread_count; i++) {                                   \
			(take);                                                                    \
			compute(JOB);                                                              \
			(give);                                                                    \
		}                                                                                  \
	}

UNFAIR(hog_rwlock, pthread_rwlock_wrlock(&routes), pthread_rwlock_unlock(&routes))
UNFAIR(hog_flag, take_flag(&busy_flag), atomic_store(&busy_flag, 0))
UNFAIR(hog_gate, set_gate(true), set_gate(false))

REAL_FRAME static void flush_journal(void)
{
	pthread_mutex_lock(&accounts);
	usleep(400);
	pthread_mutex_unlock(&accounts);
	NO_TAIL_CALL();
}

static void sleeping_holder(long index)
{
	while (next_job(JOBS)) {
		flush_journal();
		compute(JOB / 10);
	}
}

/* Writers queue, each on a condition variable of its own, and the first one writes. */
struct writer {
	pthread_cond_t turn;
	struct writer *next;
};

REAL_FRAME static void write_in_turn(void)
{
	static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
	static struct writer *first, *last;
	struct writer self = { PTHREAD_COND_INITIALIZER };
	pthread_mutex_lock(&guard);
	*(first ? &last->next : &first) = &self;
	last = &self;
	while (first != &self)
		pthread_cond_wait(&self.turn, &guard);
	pthread_mutex_unlock(&guard);
	compute(JOB);
	pthread_mutex_lock(&guard);
	first = self.next;
	if (first)
		pthread_cond_signal(&first->turn);
	pthread_mutex_unlock(&guard); // NOLINT(clang-analyzer-core.StackAddressEscape)
}

static void writer_queue(long index)
{
	while (next_job(JOBS)) {
		write_in_turn();
		decode_block(JOB / 10);
	}
}

/* Waiting for another thread's work. */

static sem_t items;

REAL_FRAME static void take_items(long index)
{
	while (next_job(JOBS)) {
		sem_wait(&items);
		compute(JOB / 2);
	}
}

REAL_FRAME static void read_sensor(void)
{
	usleep(500);
	NO_TAIL_CALL();
}

static void slow_source(void)
{
	for (int i = 0; i < JOBS; i++) {
		read_sensor();
		sem_post(&items);
	}
}

static void busy_source(void)
{
	for (int i = 0; i < JOBS; i++) {
		decode_block(JOB);
		sem_post(&items);
	}
}

/* A pool that exists throughout, and whose master computes between its two batches. */
static void master(void)
{
	static const int batch = JOBS / 2;
	for (int round = 0; round < 2; round++) {
		sort_output(STEPS / 2);
		for (int i = 0; i < batch; i++)
			sem_post(&items);
		for (int left = batch; left; sem_getvalue(&items, &left))
			usleep(2000);
	}
}

/* Nothing to do. */

static void serial_part(void)
{
	sort_output(STEPS * 3 / 4);
}

/* It costs a third of what the mutex does. */
static void brief_serial_part(void)
{
	sort_output(STEPS * 3 / 10);
}

static uint64_t uneven_share(long index, uint64_t steps)
{
	uint64_t small = steps / 3 / thread_count;
	return fixed ? steps / thread_count : index ? small : steps - small * (thread_count - 1);
}

static void uneven(long index)
{
	unlock_puzzle(uneven_share(index, STEPS));
}

static pthread_barrier_t barrier;

static void uneven_rounds(long index)
{
	for (int round = 0; round < 20; round++) {
		unlock_puzzle(uneven_share((index + round) % thread_count, STEPS / 20));
		pthread_barrier_wait(&barrier);
	}
}

/*
 * A master hands out uneven shares and waits for them. Its conditions and the workers' are made in
 * one place, and each side waits for the other, yet nobody takes turns.
 */
static struct team {
	pthread_mutex_t guard;
	pthread_cond_t started, finished;
	long round, left;
} * team;

static void make_team(void)
{
	REQUIRE((team = malloc(sizeof *team)));
	*team = (struct team){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
			       PTHREAD_COND_INITIALIZER };
}

static void serve_team(long index)
{
	for (long round = 1; round <= TEAM_ROUNDS; round++) {
		pthread_mutex_lock(&team->guard);
		while (team->round < round)
			pthread_cond_wait(&team->started, &team->guard);
		pthread_mutex_unlock(&team->guard);
		unlock_puzzle(uneven_share((index + round) % thread_count, STEPS / TEAM_ROUNDS));
		pthread_mutex_lock(&team->guard);
		if (--team->left == 0)
			pthread_cond_signal(&team->finished);
		pthread_mutex_unlock(&team->guard);
	}
}

static void lead_team(void)
{
	pthread_mutex_lock(&team->guard);
	while (team->round < TEAM_ROUNDS) {
		team->round++;
		team->left = thread_count;
		pthread_cond_broadcast(&team->started);
		while (team->left)
			pthread_cond_wait(&team->finished, &team->guard);
	}
	pthread_mutex_unlock(&team->guard);
}

#ifdef _OPENMP
static void openmp_serial(void)
{
	for (int round = 0; round < 50; round++) {
		sort_output(STEPS / 100);
#pragma omp parallel num_threads(thread_count)
		compute(STEPS / 100 / thread_count);
	}
}

static void openmp_uneven(void)
{
	for (int round = 0; round < 50; round++) {
#pragma omp parallel for num_threads(thread_count) schedule(static, 1)
		for (long i = 0; i < thread_count; i++)
			unlock_puzzle(uneven_share(i, STEPS / 50));
	}
}
#endif

/* More CPU time. */

static _Alignas(128) atomic_uint tallies[MOST_THREADS * 32];

REAL_FRAME static void count_apart(long index)
{
	for (long i = 0; i < STEPS / 5 / thread_count; i++)
		atomic_fetch_add(&tallies[fixed ? index * 32 : index], 1);
}

REAL_FRAME static void count_together(long index)
{
	for (long i = 0; i < STEPS / 5 / thread_count; i++)
		atomic_fetch_add(&tallies[fixed ? index * 32 : 0], 1);
}

static atomic_uint *bins;

REAL_FRAME static void make_bins(void)
{
	REQUIRE((bins = aligned_alloc(128, sizeof tallies)));
}

REAL_FRAME static void fill_bins(long index)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_bins);
	atomic_uint *own = &bins[fixed ? index * 32 : index];
	for (long i = 0; i < STEPS / 5 / thread_count; i++)
		atomic_fetch_add(own, 1);
}

/*
 * One thread takes most of the memory's bandwidth only by reading several rows at once. The twin
 * finishes each block while that is in the cache.
 */
REAL_FRAME static void relax_grid(long index)
{
	const long passes = 20, rows = 8, lines = (256 << 20) / 64 / thread_count;
	const long block = fixed ? 1024 : lines;
	volatile uint64_t *grid = aligned_alloc(4096, block * 64);
	REQUIRE(grid);
	/* Page faults would take as long as the passes, and they scale. */
	madvise((void *)grid, block * 64, MADV_HUGEPAGE);
	memset((void *)grid, 1, block * 64);
	for (long pass = 0; pass < passes * (lines / block); pass++) {
		/* An odd width keeps the rows from falling into the same cache sets. */
		for (long column = 0, width = block / rows - 7; column < width; column++) {
			for (long row = 0; row < rows; row++)
				grid[(row * width + column) * 8]++;
		}
	}
	free((void *)grid);
}

static void repeated_work(long index)
{
	spin_lattice(fixed ? STEPS / thread_count : STEPS);
}

static const struct scene {
	const char *name;
	void (*worker)(long index);
	void (*beside)(void); /* the main thread runs it while the workers run */
	void (*after)(void);
} scenes[] = {
	{ "none", none },
	{ "mutex", mutex },
	{ "rwlock", rwlock },
	{ "futex", bare_futex },
	{ "spin", spinning },
	{ "back-off", backing_off },
	{ "unfair-rwlock", hog_rwlock },
	{ "unfair-spin", hog_flag },
	{ "unfair-gate", hog_gate },
	{ "sleeping-holder", sleeping_holder },
	{ "writer-queue", writer_queue },
	{ "mutex-and-serial", mutex, .after = brief_serial_part },
	{ "slow-source", take_items, slow_source },
	{ "busy-source", take_items, busy_source },
	{ "pool", take_items, master },
	{ "serial", none, .after = serial_part },
	{ "uneven", uneven },
	{ "barrier", uneven_rounds },
	{ "fork-join", serve_team, lead_team },
#ifdef _OPENMP
	{ "openmp-serial", .after = openmp_serial },
	{ "openmp-uneven", .after = openmp_uneven },
#endif
	{ "false-sharing", count_apart },
	{ "true-sharing", count_together },
	{ "heap-sharing", fill_bins },
	{ "memory", relax_grid },
	{ "repeated-work", repeated_work },
	{ NULL },
}, *scene = scenes;

static void *work(void *index)
{
	scene->worker(*(long *)index);
	return NULL;
}

static void *wait_for_lock_contention(void *unused)
{
	static sem_t never;
	for (;;)
		sem_wait(&never);
	return unused;
}

static void *log_now_and_then(void *unused)
{
	for (;;)
		usleep(10000);
	return unused;
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 3);
	while (scene->name && strcmp(scene->name, argv[1]) != 0)
		scene++;
	thread_count = strtol(argv[2], NULL, 10);
	fixed = argc > 3;
	REQUIRE(scene->name && thread_count >= 1 && thread_count <= MOST_THREADS);
	pthread_barrier_init(&barrier, NULL, thread_count);
	sem_init(&items, 0, 0);
	make_team();

	pthread_t helper, threads[MOST_THREADS];
	long indexes[MOST_THREADS], workers = scene->worker ? thread_count : 0;
	REQUIRE(pthread_create(&helper, NULL, log_now_and_then, NULL) == 0);
	shumai_begin();
	for (long i = 0; i < workers; i++) {
		indexes[i] = i;
		REQUIRE(pthread_create(&helper, NULL, wait_for_lock_contention, NULL) == 0);
		REQUIRE(pthread_create(&threads[i], NULL, work, &indexes[i]) == 0);
	}
	if (scene->beside)
		scene->beside();
	for (long i = 0; i < workers; i++)
		pthread_join(threads[i], NULL);
	if (scene->after)
		scene->after();
	shumai_end();
	return 0;
}
