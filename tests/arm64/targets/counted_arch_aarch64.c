/* counted CASE: runs a known number of instructions in the window, and more around it. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shumai.h"
#include "work.h"

enum {
	MILLION = 1000000
};

/* Exactly this many, and the few of the call. */
REAL_FRAME void instructions(uint64_t count)
{
	__asm__ volatile("1: subs %0, %0, #2; b.gt 1b" : "+r"(count) : : "cc");
}

REAL_FRAME void hooked(uint64_t count)
{
	instructions(count);
	NO_TAIL_CALL();
}

REAL_FRAME static void descend(int depth, uint64_t count)
{
	if (depth)
		descend(depth - 1, count);
	else
		instructions(count);
	NO_TAIL_CALL();
}

REAL_FRAME static void in_handler(int signal_number)
{
	instructions(20 * MILLION + signal_number);
	NO_TAIL_CALL();
}

static void marked(uint64_t count)
{
	shumai_begin();
	instructions(count);
	shumai_end();
}

static void *marking_thread(void *count)
{
	instructions(MILLION);
	marked((uintptr_t)count);
	return NULL;
}

static void *plain_thread(void *count)
{
	instructions((uintptr_t)count);
	return NULL;
}

/* Of 10 and 20 million. */
static void two_threads(void *(*body)(void *))
{
	pthread_t threads[2];
	for (uintptr_t i = 0; i < 2; i++)
		REQUIRE(pthread_create(&threads[i], NULL, body, (void *)((i + 1) * 10 * MILLION)) ==
			0);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void one_window(void)
{
	marked(10 * MILLION);
}

static void long_window(void)
{
	marked(200 * MILLION);
}

static void many_windows(void)
{
	for (int i = 0; i < 2000; i++) {
		marked(5000);
		instructions(5000);
	}
}

static void marking_threads(void)
{
	two_threads(marking_thread);
}

static void following_threads(void)
{
	shumai_begin();
	two_threads(plain_thread);
	shumai_end();
}

static void following_child(void)
{
	shumai_begin();
	if (fork() == 0) {
		instructions(30 * MILLION);
		_exit(0);
	}
	wait(NULL);
	shumai_end();
}

static void plain_threads(void)
{
	two_threads(plain_thread);
}

static void regions(void)
{
	for (int i = 0; i < 5; i++) {
		shumai_region_begin("outer");
		instructions(MILLION);
		shumai_region_begin("inner");
		instructions(2 * MILLION);
		shumai_region_end("inner");
		shumai_region_end("outer");
	}
}

static void calls(void)
{
	for (int i = 0; i < 10; i++) {
		hooked(MILLION);
		instructions(MILLION);
	}
}

REAL_FRAME static void stacks(void)
{
	signal(SIGUSR1, in_handler);
	shumai_begin();
	descend(30, 60 * MILLION);
	raise(SIGUSR1);
	shumai_end();
}

static void deep_stacks(void)
{
	shumai_begin();
	descend(6000, 60 * MILLION);
	shumai_end();
}

static long read_calls(void)
{
	long count = -1;
	FILE *file = fopen("/proc/thread-self/io", "re");
	REQUIRE(file && fscanf(file, "%*s %*d %*s %*d syscr: %ld", &count) == 1);
	fclose(file);
	return count;
}

/*
 * Prints how many times the markers of ten windows called read. A marker also reads /proc if the
 * thread has been switched out since the last one, so the thread sleeps before every marker.
 */
static void reads(void)
{
	marked(MILLION);
	long before = read_calls();
	for (int i = 0; i < 10; i++) {
		usleep(1000);
		shumai_begin();
		instructions(MILLION);
		usleep(1000);
		shumai_end();
	}
	printf("reads=%ld\n", read_calls() - before);
}

static void endless(void)
{
	for (;;)
		hooked(MILLION);
}

/* As a server does: it sleeps between its calls, for longer than they take. */
static void dozing(void)
{
	for (;;) {
		hooked(MILLION);
		usleep(5000);
	}
}

int main(int argc, char **argv)
{
#define CASE(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { CASE(one_window),
		      CASE(long_window),
		      CASE(many_windows),
		      CASE(marking_threads),
		      CASE(following_threads),
		      CASE(following_child),
		      CASE(plain_threads),
		      CASE(regions),
		      CASE(calls),
		      CASE(stacks),
		      CASE(deep_stacks),
		      CASE(reads),
		      CASE(endless),
		      CASE(dozing) };
	for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			instructions(5 * MILLION);
			cases[i].run();
			instructions(5 * MILLION);
			return 0;
		}
	}
	return 2;
}
