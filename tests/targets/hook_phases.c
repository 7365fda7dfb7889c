/* Calls `start` and `stop` around `inside`, on the threads that the argument names. */
#include <pthread.h>

#include <string.h>

#include "work.h"

enum {
	PAGES = 256
};

CALLER(inside, spin)
CALLER(outside, spin)

REAL_FRAME static void start(void)
{
}

REAL_FRAME static void stop(void)
{
}

static void *own_windows(void *unused)
{
	for (int i = 0; i < 2; i++) {
		outside(0.01);
		start();
		inside(0.01);
		start();
		inside(0.01);
		stop();
		stop();
	}
	return unused;
}

static void *only_stop(void *unused)
{
	stop();
	outside(0.05);
	return unused;
}

static void on_thread(void *(*routine)(void *))
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, routine, NULL) == 0);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	if (strcmp(argv[1], "own") == 0) {
		pthread_t other;
		REQUIRE(pthread_create(&other, NULL, own_windows, NULL) == 0);
		own_windows(NULL);
		pthread_join(other, NULL);
		return 0;
	}
	static volatile char pages[PAGES][1 << 16];
	outside(0.05);
	start();
	inside(0.1);
	for (int i = 0; i < PAGES; i++)
		pages[i][0] = 1;
	on_thread(only_stop);
	outside(0.05);
	return pages[0][1];
}
