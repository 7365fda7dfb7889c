#include "cycles/session.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "base/error.h"
#include "cycles/analysis.h"
#include "perf/events.h"

static const double WARM_UP_SECONDS = 0.03;
/* Timing ends at the first of these limits if the passes agree, and otherwise at the second. */
static const double USUAL_SECONDS = 0.4, LONGEST_SECONDS = 1.3;
static const double SIZING_SECONDS = 0.25;
static const double SLOWEST_CALL_SECONDS = 0.02;
/* One timing should fit between two interrupts, yet span many steps of the counter. */
static const double SHORTEST_RISE_SECONDS = 5e-6;
static const double ROUND_SECONDS = 0.002;

enum {
	RISE_IN_COUNTER_STEPS = 1000,
	MOST_SAMPLES = 12,
	EMPTY_SAMPLES = 500,
	FEWEST_SIZES = 3,
	FEWEST_PASSES = 5,
};

struct counter {
	double ticks_per_second;
	double rise; /* the ticks by which the longest size must exceed a single repetition */
};

static double seconds_now(void)
{
	return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* Brings the core up to speed, and meanwhile learns the counter's rate and its smallest step. */
static struct counter warm_up(void)
{
	double start = seconds_now(), elapsed;
	uint64_t first = timer_ticks(), step = UINT64_MAX;
	do {
		chain_of_multiplications(100);
		uint64_t before = timer_ticks(), after;
		while ((after = timer_ticks()) == before)
			continue;
		step = MIN(step, after - before);
		elapsed = seconds_now() - start;
	} while (elapsed < WARM_UP_SECONDS);
	double rate = (double)(timer_ticks() - first) / elapsed;
	return (struct counter){ rate, fmax(SHORTEST_RISE_SECONDS * rate,
					    RISE_IN_COUNTER_STEPS * (double)step) };
}

static double least_ticks(timed_function *function, uint64_t repetitions)
{
	uint64_t least = UINT64_MAX;
	for (int i = 0; i < 3; i++) {
		uint64_t ticks = timer_around_call(function, repetitions);
		least = MIN(least, ticks);
	}
	return (double)least;
}

/* The step at which the repetitions outweigh both the counter's resolution and the cost of a call.
 */
static uint64_t choose_step(timed_function *function, const struct counter *counter, double once)
{
	double deadline = seconds_now() + SIZING_SECONDS;
	double wanted = once + fmax(counter->rise, 2 * once);
	uint64_t step = 1;
	while (step < 1U << 24 && seconds_now() < deadline &&
	       least_ticks(function, step * MAX_SIZES) < wanted)
		step += step / 2 + 1;
	return step;
}

static uint64_t chain_step(timed_function *chain, const struct counter *counter)
{
	return choose_step(chain, counter, least_ticks(chain, 1));
}

struct tick_counts {
	double least, most, sum, squares;
	int count;
};

static void counts_add(struct tick_counts *counts, uint64_t timing)
{
	double ticks = (double)timing;
	counts->least = counts->count++ ? fmin(counts->least, ticks) : ticks;
	counts->most = fmax(counts->most, ticks);
	counts->sum += ticks;
	counts->squares += ticks * ticks;
}

static struct ensemble ensemble_of(const struct tick_counts *counts)
{
	double mean = counts->sum / counts->count;
	return (struct ensemble){ counts->least, counts->most - counts->least,
				  fmax(counts->squares / counts->count - mean * mean, 0) };
}

/* The function and the chains take turns, so that all three meet the same clock speeds. */
static void run_round(timed_function *function, const struct passes *passes, struct pass *round)
{
	struct tick_counts nothing = { 0 }, timed[MAX_SIZES] = { 0 }, additions[MAX_SIZES] = { 0 },
			   multiplications[MAX_SIZES] = { 0 };
	for (int sample = 0; sample < MOST_SAMPLES; sample++) {
		for (int i = 0; i < passes->sizes && sample < passes->samples; i++)
			counts_add(&timed[i],
				   timer_around_call(function, passes->function_step * (i + 1)));
		for (int i = 0; i < MAX_SIZES; i++)
			counts_add(&multiplications[i],
				   timer_around_call(chain_of_multiplications,
						     passes->multiplications_step * (i + 1)));
		for (int i = 0; i < MAX_SIZES; i++)
			counts_add(&additions[i],
				   timer_around_call(chain_of_additions,
						     passes->additions_step * (i + 1)));
	}
	for (int sample = 0; sample < EMPTY_SAMPLES; sample++)
		counts_add(&nothing, timer_around_nothing());
	round->nothing = ensemble_of(&nothing);
	for (int i = 0; i < MAX_SIZES; i++) {
		if (i < passes->sizes)
			round->function[i] = ensemble_of(&timed[i]);
		round->additions[i] = ensemble_of(&additions[i]);
		round->multiplications[i] = ensemble_of(&multiplications[i]);
	}
}

/* The fewest cycles that the counter saw for the chain; NAN if it was not counting throughout. */
static double count_chain(int counter, uint64_t repetitions)
{
	double least = NAN;
	for (int i = 0; i < 20; i++) {
		uint64_t before[3], after[3];
		bool started = read(counter, before, sizeof before) == sizeof before;
		chain_of_multiplications(repetitions);
		if (started && read(counter, after, sizeof after) == sizeof after &&
		    after[1] - before[1] == after[2] - before[2])
			least = fmin(least, (double)(after[0] - before[0]));
	}
	return least;
}

/*
 * The PMU tells how many cycles the chain takes, which no clock speed changes. The chain then
 * follows the clock from pass to pass, as a counter read by system call could not.
 */
static double chain_cycles_by_pmu(void)
{
	const uint64_t repetitions = 500;
	g_autoptr(EventList) events = event_list_parse("cycles:u", NULL);
	double cycles = NAN;
	for (size_t i = 0; events && i < event_list_counter_count(events) && !(cycles > 0); i++) {
		struct perf_event_attr attr = *event_list_attr(events, i);
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		int counter = perf_open(&attr, 0, -1, -1);
		if (counter < 0)
			continue;
		cycles = count_chain(counter, 2 * repetitions) - count_chain(counter, repetitions);
		close(counter);
	}
	/* A hypervisor may offer a counter that counts nothing. */
	return cycles >= (double)repetitions * CHAIN_LINKS ? cycles / (double)repetitions : NAN;
}

static void stay_on_this_cpu(void)
{
	cpu_set_t only = { 0 };
	CPU_SET(sched_getcpu(), &only);
	sched_setaffinity(0, sizeof only, &only);
}

static bool choose_sizes(timed_function *function, const struct counter *counter,
			 struct passes *passes, GError **error)
{
	/* The first call may set things up; it is slow only if the next is too. */
	function(1);
	double limit = SLOWEST_CALL_SECONDS * counter->ticks_per_second;
	double once = (double)timer_around_call(function, 1);
	if (once < 10 * limit)
		once = fmin(once, least_ticks(function, 1));
	if (once > limit)
		return FAIL(
			error,
			"one repetition takes %.0f ms, and `cycles` is for code of up to %.0f ms; "
			"measure its program with --function instead",
			1e3 * once / counter->ticks_per_second, 1e3 * SLOWEST_CALL_SECONDS);
	double round_ticks = ROUND_SECONDS * counter->ticks_per_second;
	passes->function_step = choose_step(function, counter, once);
	double shortest = least_ticks(function, passes->function_step);
	passes->sizes = shortest > round_ticks ? FEWEST_SIZES : MAX_SIZES;
	double pass = shortest * passes->sizes * (passes->sizes + 1) / 2;
	passes->samples = (int)CLAMP(round_ticks / fmax(pass, 1), 1, MOST_SAMPLES);
	passes->additions_step = chain_step(chain_of_additions, counter);
	passes->multiplications_step = chain_step(chain_of_multiplications, counter);
	return true;
}

static void run_passes_until(timed_function *function, struct passes *passes, double deadline)
{
	while (passes->count < MAX_PASSES &&
	       (passes->count < FEWEST_PASSES || seconds_now() < deadline))
		run_round(function, passes, &passes->each[passes->count++]);
}

bool cycles_gather(timed_function *function, struct passes *passes, GError **error)
{
	stay_on_this_cpu();
	double start = seconds_now();
	passes->multiplications_cycles = chain_cycles_by_pmu();
	struct counter counter = warm_up();
	passes->ticks_per_second = counter.ticks_per_second;
	if (!choose_sizes(function, &counter, passes, error))
		return false;
	run_passes_until(function, passes, start + USUAL_SECONDS);
	if (!cycles_are_steady(passes))
		run_passes_until(function, passes, start + LONGEST_SECONDS);
	return true;
}
