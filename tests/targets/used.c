/* Known amounts of things inside windows and regions. */
#include <fcntl.h>
#include <shumai.h>
#include <sys/wait.h>

#include "cases.h"

static void *nest_regions(void *unused)
{
	char name[16];
	for (int i = 0; i < 5; i++) {
		unwanted(0.005);
		shumai_region_begin("outer");
		wanted(0.01);
		fault(100);
		strcpy(name, "inner"); // NOLINT: the same buffer takes another name below
		shumai_region_begin(name);
		fault(200);
		spin(0.01);
		shumai_region_end("inner");
		strcpy(name, "other"); // NOLINT
		shumai_region_begin(name);
		shumai_region_end(name);
		shumai_region_end("outer");
	}
	return unused;
}

static void regions(void)
{
	in_threads(2, nest_regions);
}

static void region_then_mark(void)
{
	shumai_region_begin("load");
	unwanted(0.06);
	shumai_region_end("load");
	shumai_begin();
	wanted(0.06);
	shumai_end();
}

static void tangled_regions(void)
{
	shumai_region_begin("a");
	shumai_region_begin("b");
	fault(100);
	shumai_region_end("a");
	fault(200);
	shumai_region_end("b");
	shumai_region_end("never begun");
	for (int depth = 0; depth < 1000; depth++)
		shumai_region_begin("recursive");
	fault(300);
	for (int depth = 0; depth < 1000; depth++)
		shumai_region_end("recursive");
}

static void too_many_regions(void)
{
	for (int i = 0; i < 300; i++) {
		char name[16];
		snprintf(name, sizeof name, "r%d", i);
		shumai_region_begin(name);
		shumai_region_end(name);
	}
}

static void long_names(void)
{
	char name[400];
	for (int i = 1; i <= 3; i++) {
		for (size_t at = 0; at < 300; at += 2)
			snprintf(name + at, 3, "é");
		snprintf(name + 300, 100, "%d", i);
		for (int call = 0; call < i; call++) {
			shumai_region_begin(name);
			shumai_region_end(name);
		}
		shumai_note(name, i);
	}
}

/* Four processes have 40 MB in common and 10 MB each of their own, until the window has closed. */
static void shared_buffers(void)
{
	const size_t shared_size = 40000000, own_size = 10000000;
	int ready[2], over[2];
	char *shared =
		mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(shared != MAP_FAILED && pipe(ready) == 0 && pipe(over) == 0);
	bool is_child = false;
	for (int i = 0; i < 3 && !is_child; i++)
		is_child = fork() == 0;
	memset(shared, 1, shared_size);
	REQUIRE(mmap(NULL, own_size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
	char byte = 0;
	if (is_child) {
		REQUIRE(write(ready[1], &byte, 1) == 1 && read(over[0], &byte, 1) == 1);
		return;
	}
	for (int i = 0; i < 3; i++)
		REQUIRE(read(ready[0], &byte, 1) == 1);
	shumai_begin();
	shumai_end();
	REQUIRE(write(over[1], "abc", 3) == 3);
	while (wait(NULL) > 0)
		;
}

static void hot_region(void)
{
	for (int i = 0; i < 30000; i++) {
		shumai_region_begin("hot");
		fault(2);
		shumai_region_end("hot");
		fault(1);
	}
}

static void *mark_often(void *unused)
{
	for (int i = 0; i < 3000; i++) {
		shumai_begin();
		spin_steps(20000);
		shumai_end();
		spin_steps(10000);
	}
	return unused;
}

static void preempted(void)
{
	in_threads(4, mark_often);
}

static void two_lengths(void)
{
	for (int i = 0; i < 200; i++) {
		shumai_begin();
		if (i % 20 == 0)
			usleep(20000);
		else
			spin(0.0002);
		shumai_end();
	}
}

static void transfer(int fd, size_t kilobytes)
{
	static char block[1024];
	for (size_t i = 0; i < kilobytes; i++)
		REQUIRE(read(fd, block, sizeof block) > 0 &&
			write(fd, block, sizeof block / 2) > 0);
}

static void io_and_memory(void)
{
	int fd = open("/dev/zero", O_RDWR);
	size_t pages_per_megabyte = (1 << 20) / getpagesize();
	transfer(fd, 5000);
	fault(case_number() * pages_per_megabyte);
	shumai_begin();
	transfer(fd, 1000);
	fault(40 * pages_per_megabyte);
	for (int i = 0; i < 25; i++)
		usleep(100);
	shumai_end();
	fault(120 * pages_per_megabyte);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double waited;

REAL_FRAME static void wait_for_lock(void)
{
	double start = wall_seconds();
	pthread_mutex_lock(&lock);
	waited += wall_seconds() - start;
}

REAL_FRAME static void hold_asleep(void)
{
	usleep(30000);
	NO_TAIL_CALL();
}

static void *contend(void *unused)
{
	for (int i = 0; i < 4; i++) {
		wait_for_lock();
		hold_asleep();
		pthread_mutex_unlock(&lock);
		spin(0.005);
	}
	return unused;
}

REAL_FRAME static void *idle_for_ever(void *unused)
{
	pause();
	return unused;
}

static void contention(void)
{
	pthread_t idler;
	REQUIRE(pthread_create(&idler, NULL, idle_for_ever, NULL) == 0);
	usleep(50000);
	shumai_begin();
	in_threads(3, contend);
	shumai_end();
	printf("waited=%f\n", waited);
}

static void *compute(void *unused)
{
	wanted(0.05);
	return unused;
}

static void computation(void)
{
	shumai_begin();
	in_threads(4, compute);
	shumai_end();
}

enum {
	LEAVING_THREADS = 40
};

static pthread_barrier_t all_done;

static void *work_and_leave(void *place)
{
	wanted(0.003);
	pthread_barrier_wait(&all_done);
	usleep(50 * (useconds_t)(uintptr_t)place);
	return NULL;
}

/* The threads end one after another while the launcher takes in the last line. */
static void ends_with_the_line(void)
{
	pthread_t threads[LEAVING_THREADS];
	pthread_barrier_init(&all_done, NULL, LEAVING_THREADS + 1);
	puts("start");
	fflush(stdout);
	usleep(20000);
	for (uintptr_t i = 0; i < LEAVING_THREADS; i++)
		REQUIRE(pthread_create(&threads[i], NULL, work_and_leave, (void *)i) ==
			0); // NOLINT
	pthread_barrier_wait(&all_done);
	usleep(500);
	puts("stop");
	fflush(stdout);
	for (int i = 0; i < LEAVING_THREADS; i++)
		pthread_join(threads[i], NULL);
	usleep(20000);
	printf("cpu=%f\n", (double)clock() / CLOCKS_PER_SEC);
}

RUN_CASES(CASE(ends_with_the_line), CASE(regions), CASE(region_then_mark), CASE(tangled_regions),
	  CASE(too_many_regions), CASE(long_names), CASE(shared_buffers), CASE(hot_region),
	  CASE(preempted), CASE(two_lengths), CASE(io_and_memory), CASE(contention),
	  CASE(computation))
