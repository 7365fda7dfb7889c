/*
 * A marked program, to be built or started so that LD_PRELOAD does not reach it. It prints who
 * traces it, and its effective user. With a number, its work lies that many frames deep on
 * another thread; with "brief", it is spread over hundreds of threads.
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#ifdef UNMARKED
#define shumai_begin() (void)0
#define shumai_end() (void)0
#else
#include "shumai.h"
#endif

CALLER(unmeasured, spin)

REAL_FRAME static void descend(int depth) // NOLINT(misc-no-recursion)
{
	volatile char ballast[256] = { 0 };
	if (depth > 0)
		descend(depth - 1);
	else
		spin(0.15);
	(void)ballast[0];
}

REAL_FRAME static void *measured(void *depth)
{
	descend(*(int *)depth);
	NO_TAIL_CALL();
	return NULL;
}

REAL_FRAME static void *brief(void *unused)
{
	spin(0.0004);
	NO_TAIL_CALL();
	return unused;
}

static void print_tracer(void)
{
	char line[256];
	FILE *status = fopen("/proc/self/status", "r");
	while (status && fgets(line, sizeof line, status)) {
		if (strncmp(line, "TracerPid:", 10) == 0)
			printf("tracer=%ld\n", strtol(line + 10, NULL, 10));
	}
	if (status)
		fclose(status);
}

int main(int argc, char **argv)
{
	int depth = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;
	print_tracer();
	unmeasured(0.05);
	shumai_begin();
	if (argc > 1 && strcmp(argv[1], "brief") == 0) {
		for (int i = 0; i < 1000 && pthread_create(&thread, NULL, brief, NULL) == 0; i++)
			pthread_join(thread, NULL);
	} else if (depth) {
		REQUIRE(pthread_create(&thread, NULL, measured, &depth) == 0);
		pthread_join(thread, NULL);
	} else {
		measured(&depth);
	}
	shumai_end();
	unmeasured(0.02);
	printf("user=%d\n", (int)geteuid());
	return 0;
}
