#include "meters/sample_cost.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/open.h"
#include "preload/clock.h"

enum {
	PERIOD_NS = 150000,
	PAUSES = 11,
};

static int shortest_first(const void *a, const void *b)
{
	return clock_order(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The median pause in a loop that does nothing but read the clock while a timer samples it. */
static double measure(void)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_TASK_CLOCK,
					 .sample_period = PERIOD_NS,
					 .exclude_kernel = true };
	int fd = clock_is_slow() ? -1 : perf_open(&timer, 0, -1, -1);
	if (fd < 0)
		return NAN;
	uint64_t pauses[PAUSES], shortest = clock_ticks(0.5e-6), last = arch_counter();
	uint64_t stop = last + clock_ticks(2e-9 * PERIOD_NS * PAUSES);
	int count = 0;
	for (uint64_t now; count < PAUSES && (now = arch_counter()) < stop; last = now) {
		if (now - last > shortest)
			pauses[count++] = now - last;
	}
	close(fd);
	qsort(pauses, count, sizeof *pauses, shortest_first);
	const int middle = PAUSES / 2;
	return count == PAUSES ? clock_seconds((double)pauses[middle]) : NAN;
}

double sample_cost_seconds(void)
{
	static double cost = NAN;
	if (!isnan(cost))
		return cost;
	/* A busy host can slow all the interrupts of one attempt. */
	const double suspect_seconds = 25e-6;
	cost = measure();
	for (int attempt = 0; attempt < 4 && cost > suspect_seconds; attempt++)
		cost = fmin(cost, measure());
	return cost;
}
