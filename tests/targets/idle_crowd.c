/*
 * idle_crowd THREADS: a program to attach to. Its first and its last thread work, and those between
 * sleep. It prints a line once all have started, and runs until it is killed.
 */
#include <pthread.h>
#include <unistd.h>

#include "work.h"

CALLER(first, spin)
CALLER(last, spin)

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

static void *work_on(void *unused)
{
	last(1000);
	return unused;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	pthread_t thread;
	for (long left = strtol(argv[1], NULL, 10) - 1; left > 0; left--)
		REQUIRE(pthread_create(&thread, NULL, left > 1 ? sleep_on : work_on, NULL) == 0);
	puts("ready");
	fflush(stdout);
	first(1000);
	return 0;
}
