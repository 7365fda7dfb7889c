/* A program that leaves its sweep to shumai_run, and one that reports where its threads run. */
#include <fcntl.h>
#include <sched.h>
#include <shumai.h>
#include <signal.h>

#include "cases.h"

static uint64_t worker(void *mode, int thread_id, int thread_cnt)
{
	if (thread_id == 0)
		printf("round of %d\n", thread_cnt);
	if (strcmp(mode, "no barrier") != 0) {
		unwanted(0.01 * (thread_id + 1));
		shumai_wait_for_start();
	}
	if (strcmp(mode, "crash") == 0 && thread_cnt == 2)
		abort();
	while (shumai_running())
		wanted(0.0005);
	unwanted(0.01);
	if (strcmp(mode, "repeats") == 0)
		return 1000 / thread_cnt;
	return (thread_id + 1) * strtoull(shumai_param("batch-size", "10"), NULL, 10);
}

static uint64_t careless_worker(void *mode, int thread_id, int thread_cnt)
{
	(void)thread_id, (void)thread_cnt;
	uint64_t count = 0;
	shumai_wait_for_start();
	if (strcmp(mode, "fixed work") == 0) {
		wanted(0.03);
		return 0;
	}
	bool reports = strcmp(mode, "twice") == 0;
	do {
		wanted(0.0005);
		if (reports)
			shumai_add_ops(1);
		count += reports;
	} while (shumai_running());
	printf("count=%d\n", (int)count);
	return count;
}

static uint64_t announcing_worker(void *unused, int thread_id, int thread_cnt)
{
	(void)unused, (void)thread_cnt;
	if (thread_id == 0)
		puts("START");
	while (shumai_running())
		wanted(0.0005);
	if (thread_id == 0)
		puts("STOP");
	return 1;
}

static int count_lines(const char *path, bool (*matches)(const char *line))
{
	char line[512];
	int count = 0;
	FILE *file = fopen(path, "r");
	while (file && fgets(line, sizeof line, file))
		count += matches(line);
	if (file)
		fclose(file);
	return count;
}

static bool is_ring(const char *line)
{
	return strstr(line, "[perf_event]");
}

static bool sends_signals(const char *line)
{
	return strncmp(line, "flags:", 6) == 0 && strtol(line + 6, NULL, 8) & O_ASYNC;
}

/* The launcher's perf rings, and its events that signal a deep thread. */
static int count_samplers(void)
{
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/maps", getppid());
	int count = count_lines(path, is_ring);
	for (int fd = 0; fd < 200; fd++) {
		snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", getppid(), fd);
		count += count_lines(path, sends_signals);
	}
	return count;
}

static uint64_t counting_worker(void *unused, int thread_id, int thread_cnt)
{
	(void)unused, (void)thread_cnt;
	while (shumai_running())
		wanted(0.0005);
	if (thread_id == 0)
		printf("one more than the samplers: %d\n", 1 + count_samplers());
	fflush(stdout);
	return 1;
}

static void *stay_deep(void *unused)
{
	volatile char deep[128 * 1024];
	for (deep[0] = 1; deep[0];)
		wanted(0.001);
	return unused;
}

static void sampled(void)
{
	pthread_t outlasts_the_rounds;
	REQUIRE(pthread_create(&outlasts_the_rounds, NULL, stay_deep, NULL) == 0);
	REQUIRE(shumai_run(counting_worker, NULL) == 0);
}

static volatile sig_atomic_t told_to_stop;

static void note_signal(int number)
{
	told_to_stop = number;
}

static uint64_t polite_worker(void *unused, int thread_id, int thread_cnt)
{
	(void)unused, (void)thread_id, (void)thread_cnt;
	shumai_wait_for_start();
	if (case_arguments[2])
		kill(getppid(), SIGTERM);
	while (!told_to_stop)
		usleep(1000);
	return 0;
}

/* It ends its round at SIGTERM. With an argument, it has the launcher send that. */
static void polite(void)
{
	signal(SIGTERM, note_signal);
	shumai_run(polite_worker, NULL);
}

static void announced(void)
{
	REQUIRE(shumai_run(announcing_worker, NULL) == 0);
}

static void careless(void)
{
	REQUIRE(shumai_run(careless_worker, case_arguments[2]) == 0);
}

static void harness(void)
{
	puts("loading");
	unwanted(0.03);
	shumai_note("rows", 42);
	REQUIRE(shumai_run(worker, case_arguments[2] ? case_arguments[2] : "") == 0);
	shumai_note("left over", 0.5);
}

static pthread_barrier_t all_placed;

static void *print_place(void *unused)
{
	char line[256];
	FILE *status = fopen("/proc/thread-self/status", "r");
	while (status && fgets(line, sizeof line, status)) {
		if (strncmp(line, "Cpus_allowed_list:", 18) == 0)
			printf("place %s", line + 19);
	}
	/* A thread that has ended leaves its CPU to the next. */
	pthread_barrier_wait(&all_placed);
	return unused;
}

static void places(void)
{
	cpu_set_t allowed;
	pthread_barrier_init(&all_placed, NULL, (unsigned)case_number());
	shumai_begin();
	sched_getaffinity(0, sizeof allowed, &allowed);
	printf("online=%ld allowed=%d\n", sysconf(_SC_NPROCESSORS_ONLN), CPU_COUNT(&allowed));
#ifdef _OPENMP
#pragma omp parallel
	print_place(NULL);
#else
	in_threads(case_number(), print_place);
#endif
	shumai_end();
}

RUN_CASES(CASE(harness), CASE(announced), CASE(careless), CASE(sampled), CASE(polite), CASE(places))
