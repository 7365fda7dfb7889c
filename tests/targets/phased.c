/* Phases with no markers: they are told apart by output, by threads or by time. */
#include <fcntl.h>
#include <sys/wait.h>

#include "cases.h"

CALLER(between, spin)

/* The pauses let a launcher on a busy machine see each line before the next phase's work. */
static void say(const char *line)
{
	usleep(30000);
	puts(line);
	usleep(30000);
}

static void lines(void)
{
	say("start");
	unwanted(0.05);
	say("stop");
	say("\033[1mstart\033[0m");
	wanted(0.1);
	say("stop");
	unwanted(0.05);
	fputs("rate 1\rrate 2.5k\r", stderr);
}

static void *work(void *unused)
{
	wanted(0.05);
	fault(500);
	return unused;
}

static void two_teams(void)
{
	unwanted(0.05);
	in_threads(2, work);
	between(0.05);
	in_threads(1, work);
	fault(3000);
	unwanted(0.05);
}

static void by_the_clock(void)
{
	double start = wall_seconds();
	while (wall_seconds() < start + 0.2)
		unwanted(0.001);
	while (wall_seconds() < start + 1.2)
		wanted(0.001);
	while (wall_seconds() < start + 1.3)
		unwanted(0.001);
}

static void *work_in_parallel(void *unused)
{
	wanted(0.1);
	return unused;
}

static void serial_and_parallel(void)
{
	between(0.4);
	in_threads(4, work_in_parallel);
}

static void *work_briefly(void *unused)
{
	spin_steps(100000);
	NO_TAIL_CALL();
	return unused;
}

static void brief_threads(void)
{
	for (int i = case_number(); i > 0; i--)
		in_threads(1, work_briefly);
}

static pthread_barrier_t all_alive;

static void *stay_alive(void *unused)
{
	pthread_barrier_wait(&all_alive);
	wanted(0.0005);
	pthread_barrier_wait(&all_alive);
	return unused;
}

static void crowd(void)
{
	pthread_barrier_init(&all_alive, NULL, case_number());
	in_threads(case_number(), stay_alive);
}

REAL_FRAME static void in_kernel(double seconds)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	double stop = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < stop)
		REQUIRE(read(fd, buffer, sizeof buffer) > 0);
}

static void half_in_kernel(void)
{
	wanted(0.2);
	in_kernel(0.2);
}

static void faults(void)
{
	wanted(0.05);
	fault(4000);
}

/* Works on while the launcher, its parent, is stopped. */
static void outruns_launcher(void)
{
	wanted(0.01);
	kill(getppid(), SIGSTOP);
	wanted(0.4);
	kill(getppid(), SIGCONT);
}

RUN_CASES(CASE(lines), CASE(two_teams), CASE(by_the_clock), CASE(serial_and_parallel),
	  CASE(brief_threads), CASE(crowd), CASE(half_in_kernel), CASE(faults),
	  CASE(outruns_launcher))
