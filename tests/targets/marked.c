/* Markers in every arrangement. Only `wanted` and `also_wanted` run inside a window. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "cases.h"

#ifdef BY_NAME
void shumai_begin(void) __attribute__((weak));
void shumai_end(void) __attribute__((weak));
void shumai_add_ops(uint64_t count) __attribute__((weak));
#else
#include <shumai.h>
#endif

CALLER(also_wanted, spin)

static void once(void)
{
	unwanted(0.05);
	fault(3000);
	shumai_begin();
	double start = wall_seconds();
	wanted(0.14);
	also_wanted(0.06);
	fault(1000);
	double length = wall_seconds() - start;
	shumai_end();
	shumai_add_ops(500);
	unwanted(0.05);
	printf("length=%f\n", length);
}

static void nested(void)
{
	for (int i = 0; i < 3; i++) {
		shumai_begin();
		shumai_begin();
		wanted(0.02);
		shumai_end();
		wanted(0.02);
		shumai_end();
		unwanted(0.07); /* long enough for the sampler to be switched off */
	}
}

REAL_FRAME static void wanted_briefly(uint64_t steps)
{
	spin_steps(steps);
	NO_TAIL_CALL();
}

REAL_FRAME static void unwanted_briefly(uint64_t steps)
{
	spin_steps(steps);
	NO_TAIL_CALL();
}

static void brief(void)
{
	for (int i = case_number(); i > 0; i--) {
		shumai_begin();
		wanted_briefly(500 + i % 200);
		shumai_end();
		unwanted_briefly(400 + i % 190);
	}
}

/* Threads that are inside for a fifth of their time, out of step with one another. */
static void *take_turns(void *number)
{
	usleep(5000 * *(int *)number);
	for (int i = 0; i < 30; i++) {
		shumai_begin();
		double start = wall_seconds();
		usleep(2000);
		shumai_add_ops((uint64_t)((wall_seconds() - start) * 1e6));
		shumai_end();
		usleep(8000);
	}
	return NULL;
}

static void turns(void)
{
	in_threads(case_number(), take_turns);
}

static void *mark_after_setup(void *number)
{
	unwanted(0.01 + 0.04 * *(int *)number);
	fault(700);
	shumai_begin();
	wanted(0.08);
	fault(500);
	shumai_end();
	unwanted(0.02);
	return NULL;
}

static void each_marks(void)
{
	in_threads(3, mark_after_setup);
}

static void *work_unmarked(void *unused)
{
	wanted(0.06);
	fault(500);
	return unused;
}

static void followers(void)
{
	unwanted(0.04);
	shumai_begin();
	in_threads(3, work_unmarked);
	shumai_end();
	unwanted(0.04);
}

static pthread_barrier_t phase;

static void *work_in_pool(void *unused)
{
	unwanted(0.03);
	fault(700);
	pthread_barrier_wait(&phase);
	pthread_barrier_wait(&phase);
	work_unmarked(NULL);
	pthread_barrier_wait(&phase);
	pthread_barrier_wait(&phase);
	unwanted(0.03);
	return unused;
}

static void pool(void)
{
	pthread_t threads[3];
	pthread_barrier_init(&phase, NULL, 4);
	for (int i = 0; i < 3; i++)
		REQUIRE(pthread_create(&threads[i], NULL, work_in_pool, NULL) == 0);
	pthread_barrier_wait(&phase);
	shumai_begin();
	pthread_barrier_wait(&phase);
	pthread_barrier_wait(&phase);
	shumai_end();
	pthread_barrier_wait(&phase);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static void run_case(char *name)
{
	execv(case_arguments[0], (char *[]){ case_arguments[0], name, NULL });
}

static void only_work(void)
{
	also_wanted(0.06);
}

static void children(void)
{
	unwanted(0.04);
	shumai_begin();
	for (int child = 0; child < 2; child++) {
		if (fork() != 0)
			continue;
		if (child)
			run_case("only_work");
		wanted(0.06);
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
	shumai_end();
}

/* The parent is busy too, but it is not the child's descendant. */
static void child_marks(void)
{
	if (fork() == 0) {
		shumai_begin();
		wanted(0.08);
		shumai_end();
		exit(0);
	}
	unwanted(0.1);
	wait(NULL);
}

static void finish_window(void)
{
	also_wanted(0.06);
	shumai_end();
	unwanted(0.05);
}

static void exec_inside(void)
{
	shumai_begin();
	wanted(0.06);
	run_case("finish_window");
}

static void *end_alone(void *unused)
{
	shumai_end();
	return unused;
}

static void unbalanced(void)
{
	shumai_end();
	unwanted(0.03);
	shumai_begin();
	shumai_begin();
	in_threads(1, end_alone);
	shumai_end();
	wanted(0.06);
}

static void never(void)
{
	if (getpid() == 0)
		shumai_begin();
	unwanted(0.05);
}

static void last_of_three(void)
{
	for (int i = 0; i < 3; i++) {
		shumai_begin();
		i < 2 ? unwanted(0.03) : wanted(0.06);
		fault(i < 2 ? 900 : 400);
		shumai_add_ops(i + 1);
		shumai_end();
	}
}

static void die_inside(void)
{
	unwanted(0.03);
	shumai_begin();
	wanted(0.06);
	if (case_number() > 0)
		raise(case_number());
	_exit(3);
}

static void endless(void)
{
	shumai_begin();
	wanted(0.06);
	puts("inside");
	fflush(stdout);
	for (double stop = wall_seconds() + 60; wall_seconds() < stop;)
		usleep(1000);
	shumai_end();
}

static void keeps_errno(void)
{
	for (int i = 0; i < 100; i++) {
		errno = EDOM;
		shumai_begin();
		shumai_add_ops(1);
		shumai_end();
		REQUIRE(errno == EDOM);
	}
}

RUN_CASES(CASE(once), CASE(nested), CASE(brief), CASE(turns), CASE(each_marks), CASE(followers),
	  CASE(pool), CASE(only_work), CASE(children), CASE(child_marks), CASE(finish_window),
	  CASE(exec_inside), CASE(unbalanced), CASE(never), CASE(last_of_three), CASE(die_inside),
	  CASE(endless), CASE(keeps_errno))
