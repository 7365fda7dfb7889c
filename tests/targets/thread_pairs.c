/* Usage: thread_pairs THREADS. Starts and joins brief threads, and prints how long that took. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *count(void *unused)
{
	for (volatile int i = 0; i < 50000; i++)
		;
	return unused;
}

int main(int argc, char **argv)
{
	long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 2;
	double start = now();
	for (long i = 0; i < threads; i += 2) {
		pthread_t first, second;
		if (pthread_create(&first, NULL, count, NULL) ||
		    pthread_create(&second, NULL, count, NULL))
			return 1;
		pthread_join(first, NULL);
		pthread_join(second, NULL);
	}
	printf("seconds=%f\n", now() - start);
	return 0;
}
