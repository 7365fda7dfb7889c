#include "runner/control_helpers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#include "meters/bandwidth/kernels.h"
#include "meters/bandwidth/peak_measure.h"
#include "store/environment.h"

/* A guest may be told less than the truth about its caches. */
static const double LEAST_WORKING_SET = 256e6;

struct helper {
	struct helpers *all;
	GThread *thread;
	int cpu; /* or -1 */
	char *buffer;
};

struct helpers {
	int count;
	size_t bytes; /* of each */
	char *memory;
	pthread_barrier_t turned; /* of the helpers and the launcher's own thread */
	GMutex lock;
	GCond changed;
	atomic_uint orders;
	enum helper_work work; /* HELPER_WORKS: go home */
	struct helper each[];
};

/* Independent chains fill a core's integer and floating-point units, as real work does. */
static void compute(void)
{
	uint64_t a = 1, b = 2, c = 3, d = 4;
	double x = 1, y = 2;
	for (int i = 0; i < 100000; i++) {
		a = a * 6364136223846793005U + 1;
		b ^= b << 13 | 1;
		c += c >> 7 ^ i;
		d = (d << 5 | d >> 59) + i;
		x = x * 0.999 + 1;
		y = y * 0.998 + 2;
	}
	__asm__ volatile("" : : "g"(a + b + c + d), "g"(x + y));
}

/* With one stream, a helper would lose out to a target that has several. */
static void stream(const struct helper *helper, enum kernel_kind kind)
{
	kernels_for_this_cpu()[kind](helper->buffer, helper->all->bytes,
				     (struct kernel_style){ .streams = KERNEL_MOST_STREAMS });
}

static void rest(struct helpers *all, unsigned order)
{
	g_mutex_lock(&all->lock);
	while (all->orders == order)
		g_cond_wait(&all->changed, &all->lock);
	g_mutex_unlock(&all->lock);
}

static void *serve(void *data)
{
	struct helper *helper = data;
	struct helpers *all = helper->all;
	cpu_set_t own = { 0 };
	if (helper->cpu >= 0) {
		CPU_SET(helper->cpu, &own);
		sched_setaffinity(0, sizeof own, &own);
	}
	/* Each touches its own pages first, which puts them on its node. */
	stream(helper, KERNEL_WRITE);
	for (unsigned order = 0;; order++) {
		enum helper_work work = all->work;
		pthread_barrier_wait(&all->turned);
		if (work == HELPER_WORKS)
			return NULL;
		while (all->orders == order) {
			if (work == HELPERS_STREAM)
				stream(helper, KERNEL_TRIAD);
			else if (work == HELPERS_COMPUTE)
				compute();
			else
				rest(all, order);
		}
	}
}

struct helpers *helpers_new(int count, const int *cpus, double memory_to_leave)
{
	const struct environment *machine = environment_machine();
	double working_set = fmax(peak_smallest_working_set(machine), LEAST_WORKING_SET);
	/* An odd number of grains keeps the streams out of each other's cache sets. */
	size_t bytes = ((size_t)(working_set / count / KERNEL_GRAIN) | 1) * KERNEL_GRAIN;
	if (working_set > peak_room(machine) - memory_to_leave / 2)
		return NULL;
	char *memory = mmap(NULL, bytes * count, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return NULL;
	/* Otherwise each start of the target would turn the pages into copy-on-write ones. */
	madvise(memory, bytes * count, MADV_DONTFORK);
	madvise(memory, bytes * count, MADV_HUGEPAGE);
	struct helpers *helpers = g_malloc(sizeof *helpers + count * sizeof *helpers->each);
	*helpers = (struct helpers){ count, bytes, memory };
	pthread_barrier_init(&helpers->turned, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		struct helper *helper = &helpers->each[i];
		*helper = (struct helper){ helpers, NULL, cpus ? cpus[i] : -1, memory + i * bytes };
		helper->thread = g_thread_new("control", serve, helper);
	}
	pthread_barrier_wait(&helpers->turned);
	return helpers;
}

void helpers_set(struct helpers *helpers, enum helper_work work)
{
	g_mutex_lock(&helpers->lock);
	helpers->work = work;
	helpers->orders++;
	g_cond_broadcast(&helpers->changed);
	g_mutex_unlock(&helpers->lock);
	pthread_barrier_wait(&helpers->turned);
}

/* wait4 tells a target's peak memory only where it is above ours, which the helpers have raised. */
static void reset_own_peak_memory(void)
{
	FILE *file = fopen("/proc/self/clear_refs", "we");
	if (!file)
		return;
	fputs("5", file);
	fclose(file);
}

void helpers_free(struct helpers *helpers)
{
	helpers_set(helpers, HELPER_WORKS);
	for (int i = 0; i < helpers->count; i++)
		g_thread_join(helpers->each[i].thread);
	pthread_barrier_destroy(&helpers->turned);
	g_cond_clear(&helpers->changed);
	g_mutex_clear(&helpers->lock);
	munmap(helpers->memory, helpers->bytes * helpers->count);
	g_free(helpers);
	reset_own_peak_memory();
}
