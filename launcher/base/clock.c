#include "base/clock.h"

#include <glib.h>

#include "preload/clock.h"

/* Both clocks read at one moment. */
struct anchor {
	uint64_t ticks;
	uint64_t ns;
};

static struct anchor first, latest;
static double ticks_per_ns = 1;

/* The kernel keeps time by the cycle counter only if it is steady and the same on every CPU. */
static bool kernel_trusts_counter(void)
{
	g_autofree char *sources = NULL;
	g_file_get_contents("/sys/devices/system/clocksource/clocksource0/available_clocksource",
			    &sources, NULL, NULL);
	g_auto(GStrv) names = g_strsplit_set(sources ? sources : "", " \n", 0);
	return g_strv_contains((const char *const *)names, "tsc") ||
	       g_strv_contains((const char *const *)names, "arch_sys_counter");
}

bool clock_is_slow(void)
{
	static int slow = -1;
	if (slow < 0)
		slow = !kernel_trusts_counter();
	return slow;
}

/* Reads both clocks a few times and keeps the closest pair, since a try may be interrupted. */
static struct anchor take_anchor(void)
{
	struct anchor best = { 0, 0 };
	uint64_t tightest = UINT64_MAX;
	for (int attempt = 0; attempt < 3; attempt++) {
		struct timespec now;
		uint64_t before = arch_counter();
		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		uint64_t width = arch_counter() - before;
		if (width < tightest)
			best = (struct anchor){ before + width / 2,
						now.tv_sec * UINT64_C(1000000000) + now.tv_nsec };
		tightest = MIN(tightest, width);
	}
	return best;
}

uint64_t clock_now(void)
{
	const uint64_t shortest_baseline_ns = 50000;
	if (clock_is_slow())
		return ticks_now(true);
	if (!first.ns)
		first = take_anchor();
	do
		latest = take_anchor();
	while (latest.ns - first.ns < shortest_baseline_ns);
	ticks_per_ns = (double)(latest.ticks - first.ticks) / (double)(latest.ns - first.ns);
	return latest.ticks;
}

double clock_seconds(double ticks)
{
	return ticks / ticks_per_ns / 1e9;
}

uint64_t clock_ticks(double seconds)
{
	return (uint64_t)MIN(seconds * 1e9 * ticks_per_ns, 0x1p62);
}

uint64_t clock_from_raw_ns(uint64_t ns)
{
	return latest.ticks + (int64_t)((double)(int64_t)(ns - latest.ns) * ticks_per_ns);
}
