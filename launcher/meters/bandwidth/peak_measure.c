#include "meters/bandwidth/peak_measure.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

#include "base/error.h"
#include "base/number_list.h"
#include "meters/bandwidth/kernels.h"
#include "target/cpus.h"

static const double AMPLE_SET = 1e9, SET_OVER_CACHES = 4;
static const double SHORTEST_TRIAL_SECONDS = 0.02;
/* A trial is undisturbed if each worker had its CPU for this share of the time. */
static const double UNDISTURBED_SHARE = 0.9;

enum {
	TRIALS_OF_BEST_STYLE = 3,
	/* A guest's CPUs move about the host, which can halve the rates for a while. */
	TURNS = 3,
	MOST_TURNS = 5,
};

struct team {
	pthread_barrier_t barrier; /* of the workers and the thread that leads them */
	size_t bytes;		   /* of each worker */
	kernel *job;		   /* NULL: go home */
	struct kernel_style style;
	int passes;
	int size;
	struct worker *workers;
	bool trial_disturbed; /* the last one */
};

struct formatted {
	double rate;
	struct kernel_style style;
	bool had_quiet_trial;
};

struct worker {
	struct team *team;
	GThread *thread;
	int cpu;
	char *buffer;
	double start, end, cpu_seconds;
};

static double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *work(void *data)
{
	struct worker *worker = data;
	struct team *team = worker->team;
	cpu_set_t own = { 0 };
	CPU_SET(worker->cpu, &own);
	sched_setaffinity(0, sizeof own, &own);
	for (;;) {
		pthread_barrier_wait(&team->barrier);
		if (!team->job)
			return NULL;
		double cpu_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
		worker->start = seconds_on(CLOCK_MONOTONIC);
		for (int pass = 0; pass < team->passes; pass++)
			team->job(worker->buffer, team->bytes, team->style);
		worker->end = seconds_on(CLOCK_MONOTONIC);
		worker->cpu_seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
		pthread_barrier_wait(&team->barrier);
	}
}

/* From the first worker's start to the last one's end. */
static double seconds_of_trial(struct team *team)
{
	pthread_barrier_wait(&team->barrier);
	pthread_barrier_wait(&team->barrier);
	double start = INFINITY, end = 0;
	team->trial_disturbed = false;
	for (int i = 0; i < team->size; i++) {
		const struct worker *worker = &team->workers[i];
		start = fmin(start, worker->start);
		end = fmax(end, worker->end);
		team->trial_disturbed |=
			worker->cpu_seconds < UNDISTURBED_SHARE * (worker->end - worker->start);
	}
	return end - start;
}

static double rate_of_trial(struct team *team)
{
	double seconds;
	while ((seconds = seconds_of_trial(team)) < SHORTEST_TRIAL_SECONDS)
		team->passes *= 2;
	return (double)team->bytes * team->size * team->passes / seconds;
}

static void try_style(struct team *team, struct kernel_style style, struct formatted *best)
{
	team->style = style;
	double rate = rate_of_trial(team);
	if (rate > best->rate) {
		best->rate = rate;
		best->style = style;
	}
}

static void take_turn(struct team *team, enum kernel_kind kind, struct formatted *best)
{
	team->job = kernels_for_this_cpu()[kind];
	for (int past_caches = 0; past_caches <= (kind != KERNEL_READ); past_caches++) {
		for (int streams = 1; streams <= KERNEL_MOST_STREAMS; streams *= 2)
			try_style(team, (struct kernel_style){ streams, past_caches }, best);
	}
	for (int trial = 0; trial < TRIALS_OF_BEST_STYLE; trial++) {
		try_style(team, best->style, best);
		best->had_quiet_trial |= !team->trial_disturbed;
	}
}

static struct peak best_rates(struct team *team)
{
	struct formatted best[KERNEL_KINDS] = { 0 };
	bool disturbed = true;
	for (int turn = 0; turn < (disturbed ? MOST_TURNS : TURNS); turn++) {
		disturbed = false;
		for (enum kernel_kind kind = 0; kind < KERNEL_KINDS; kind++) {
			take_turn(team, kind, &best[kind]);
			disturbed |= !best[kind].had_quiet_trial;
		}
	}
	return (struct peak){ .threads = team->size,
			      .read = best[KERNEL_READ].rate,
			      .write = best[KERNEL_WRITE].rate,
			      .triad = best[KERNEL_TRIAD].rate,
			      .disturbed = disturbed };
}

static struct peak lead(struct team *team)
{
	pthread_barrier_init(&team->barrier, NULL, team->size + 1);
	for (int i = 0; i < team->size; i++)
		team->workers[i].thread = g_thread_new("bandwidth", work, &team->workers[i]);
	/* Each worker touches its pages first, which puts them on its own node. */
	team->job = kernels_for_this_cpu()[KERNEL_WRITE];
	seconds_of_trial(team);

	struct peak peak = best_rates(team);

	team->job = NULL;
	pthread_barrier_wait(&team->barrier);
	for (int i = 0; i < team->size; i++)
		g_thread_join(team->workers[i].thread);
	pthread_barrier_destroy(&team->barrier);
	return peak;
}

static bool measure(const int *cpus, int threads, double working_set, struct peak *peak,
		    GError **error)
{
	/* An odd number of grains keeps the streams from all falling into the same cache sets. */
	size_t bytes = ((size_t)(working_set / threads / KERNEL_GRAIN) | 1) * KERNEL_GRAIN;
	const size_t huge_page = 2 << 20, stride = (bytes / huge_page + 1) * huge_page;
	size_t mapped = stride * threads + huge_page;
	char *memory =
		mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return FAIL(error, "cannot map %.0f MB: %s", (double)mapped / 1e6,
			    g_strerror(errno));
	madvise(memory, mapped, MADV_HUGEPAGE);
	char *aligned = memory + (huge_page - (uintptr_t)memory % huge_page);

	g_autofree struct worker *workers = g_new(struct worker, threads);
	struct team team = {
		.bytes = bytes, .style.streams = 1, .passes = 1, .size = threads, .workers = workers
	};
	for (int i = 0; i < threads; i++)
		workers[i] =
			(struct worker){ &team, .cpu = cpus[i], .buffer = aligned + i * stride };
	*peak = lead(&team);
	munmap(memory, mapped);
	return true;
}

double peak_room(const struct environment *machine)
{
	return fmin(machine->memory_available, machine->memory_limit) / 2;
}

double peak_smallest_working_set(const struct environment *machine)
{
	double cached = 0;
	FOR_EACH(cache, machine->caches) {
		double instances = fmax(machine->cpu_num / cache->shared_by, 1);
		cached = fmax(cached, instances * cache->bytes);
	}
	return SET_OVER_CACHES * cached;
}

/* A guest may be told less than the truth about its caches, so take plenty where there is room. */
double peak_usual_working_set(const struct environment *machine)
{
	return fmax(2 * peak_smallest_working_set(machine), fmin(AMPLE_SET, peak_room(machine)));
}

/* Doubles, but stops at the number of cores on the way to that of CPUs. */
static int next_thread_count(int threads, int cores, int cpus)
{
	int limit = threads < cores ? cores : cpus;
	return threads == cpus ? 0 : MIN(2 * threads, limit);
}

static GArray *spread_cpus(const struct environment *machine, GError **error)
{
	GArray *cpus = number_list_parse(machine->affinity ?: "0", 0, G_MAXUINT16, error);
	if (cpus)
		cpus_sort(cpus, CPUS_SPREAD);
	return cpus;
}

bool peak_measure_one(const struct environment *machine, int threads, struct peak *peak)
{
	g_autoptr(GArray) cpus = spread_cpus(machine, NULL);
	double working_set = fmax(2 * peak_smallest_working_set(machine), AMPLE_SET / 2);
	return cpus && threads <= (int)cpus->len && working_set <= peak_room(machine) &&
	       measure((int *)cpus->data, threads, working_set, peak, NULL);
}

GArray *peaks_measure(const struct environment *machine, double working_set,
		      void (*progress)(const struct peak *peak), GError **error)
{
	if (working_set > peak_room(machine)) {
		(void)FAIL(error,
			   "the working set of %.0f MB is more than half of the %.0f MB of free "
			   "memory; "
			   "--working-set takes a smaller one",
			   working_set / 1e6, 2 * peak_room(machine) / 1e6);
		return NULL;
	}
	g_autoptr(GArray) cpus = spread_cpus(machine, error);
	if (!cpus)
		return NULL;
	int usable = (int)fmax(fmin(machine->usable_cpus, cpus->len), 1);
	int cores = (int)fmin(machine->cores, usable);
	g_autoptr(GArray) peaks = g_array_new(false, false, sizeof(struct peak));
	for (int threads = 1; threads; threads = next_thread_count(threads, cores, usable)) {
		struct peak peak;
		if (!measure((int *)cpus->data, threads, working_set, &peak, error))
			return NULL;
		progress(&peak);
		g_array_append_val(peaks, peak);
	}
	return g_steal_pointer(&peaks);
}
