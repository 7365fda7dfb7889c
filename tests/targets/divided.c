/* As many threads as the number says, each of which calls `wanted` once. */
#include "cases.h"

static double seconds_each = 0.06;

static void *work(void *unused)
{
	wanted(seconds_each);
	return unused;
}

static void each_its_own(void)
{
	in_threads(case_number(), work);
}

static void shared(void)
{
	seconds_each /= case_number();
	each_its_own();
}

static void *poll_for_ever(void *unused)
{
	for (;;)
		unwanted(1);
	return unused;
}

static void beside_pollers(void)
{
	pthread_t poller;
	for (int i = 0; i < 3; i++)
		REQUIRE(pthread_create(&poller, NULL, poll_for_ever, NULL) == 0);
	each_its_own();
}

static void one_after_another(void)
{
	for (int i = 0; i < 4; i++)
		in_threads(1, work);
}

RUN_CASES(CASE(each_its_own), CASE(one_after_another), CASE(beside_pollers), CASE(shared))
