/*
 * many_stacks THREADS SECONDS: two of the threads compute that long in thousands of different
 * stacks under `early`, and then as long under `late`. The others wait.
 */
#include <sys/prctl.h>

#include "cases.h"

static pthread_barrier_t half_time;

static void right(unsigned path);

// NOLINTBEGIN(misc-no-recursion)
#define FORK_IN_THE_PATH(name)                                                                     \
	REAL_FRAME static void name(unsigned path)                                                 \
	{                                                                                          \
		if (path > 1)                                                                      \
			(path & 1 ? left : right)(path >> 1);                                      \
		else                                                                               \
			spin_steps(20000);                                                         \
		NO_TAIL_CALL();                                                                    \
	}
FORK_IN_THE_PATH(left)
FORK_IN_THE_PATH(right)
// NOLINTEND(misc-no-recursion)

static void wander(double seconds)
{
	unsigned seed = (unsigned)gettid();
	double stop = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < stop)
		left(4096 + rand_r(&seed) % 4096);
}

CALLER(early, wander)
CALLER(late, wander)

static void *work(void *number)
{
	double seconds = strtod(case_arguments[2], NULL);
	prctl(PR_SET_NAME, *(int *)number ? "other" : "first");
	if (*(int *)number >= 2)
		seconds = 0;
	early(seconds);
	pthread_barrier_wait(&half_time);
	late(seconds);
	pthread_barrier_wait(&half_time);
	return NULL;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);
	case_arguments = argv;
	int count = (int)strtol(argv[1], NULL, 10);
	pthread_barrier_init(&half_time, NULL, count);
	in_threads(count, work);
	return 0;
}
