/* The bytes of the stream, as each source of memory bandwidth sees them. */
#include <math.h>

#include "base/format.h"
#include "doctor/checkup.h"
#include "doctor/verify/checks.h"
#include "doctor/verify/measuring.h"
#include "doctor/verify/workload.h"
#include "meters/bandwidth/kernels.h"
#include "meters/bandwidth/source.h"

/* Arm's system caches are not in sysfs, so the buffer is large whatever that says. */
static const double USUAL_BUFFER = 512e6, USUAL_OVER_CACHE = 8, LEAST_OVER_CACHE = 4;
/*
 * The caches may keep a quarter of the buffer, and stores may read their lines first. A figure
 * that is half or twice the truth lies outside.
 */
static const double LEAST_SHARE = 0.7, MOST_SHARE = 1.5;
/* Other programs' traffic of more than this share of the stream's could hide a low count. */
static const double MOST_FOREIGN_SHARE = 0.2;

static const struct direction_check {
	const char *key; /* in a run's "bandwidth" */
	const char *quantity;
	double passes;
} reads = { "read", "bytes read", STREAM_READS },
  writes = { "write", "bytes written", STREAM_WRITES },
  both = { "total", "bytes", STREAM_READS + STREAM_WRITES };

static double rate_in(const struct traffic_rates *rates, const struct direction_check *direction)
{
	return direction == &reads    ? rates->read
	       : direction == &writes ? rates->write
				      : rates->total;
}

static void check_direction(struct check_list *checks, const char *source,
			    const struct metrics *run, const struct direction_check *direction,
			    double buffer_bytes)
{
	struct check *check = check_add(checks, source, direction->quantity);
	const struct bandwidth_metrics *bandwidth = &run->bandwidth;
	double seconds = bandwidth->rates.seconds;
	double measured = rate_in(&bandwidth->rates, direction) * seconds;
	if (isnan(measured)) {
		g_autofree char *key = model_is_set(bandwidth_metrics, bandwidth)
					       ? g_strconcat("bandwidth.", direction->key, NULL)
					       : g_strdup("bandwidth");
		check_conclude(check, CHECK_NOT_AVAILABLE, reason_text(&run->unavailable, key));
		return;
	}
	model_assign(bandwidth_metrics, &check->bandwidth, bandwidth);
	double expected = direction->passes * buffer_bytes;
	double foreign = fmax(rate_in(&bandwidth->idle, direction) * seconds, 0);
	/* Other programs only add traffic, and may be busier now than when `idle` was read. */
	struct expectation bounds = { expected, LEAST_SHARE * expected,
				      MOST_SHARE * expected + 2 * foreign };
	check_compare(check, measured, bounds);
	if (measured >= bounds.least && foreign > MOST_FOREIGN_SHARE * expected)
		check_conclude(check, CHECK_NOT_AVAILABLE,
			       "the source shows too much traffic without the loop; try again "
			       "when the machine is idle");
}

void check_traffic(struct check_list *checks, const char *source, const struct metrics *run,
		   double buffer_bytes)
{
	if (isnan(run->bandwidth.rates.read)) {
		check_direction(checks, source, run, &both, buffer_bytes);
		return;
	}
	check_direction(checks, source, run, &reads, buffer_bytes);
	check_direction(checks, source, run, &writes, buffer_bytes);
}

static bool size_buffer(const struct environment *machine, uint64_t *bytes, GError **error)
{
	double largest = 0;
	FOR_EACH(cache, machine->caches)
		largest = fmax(largest, cache->bytes);
	double room = 0.5 * fmin(machine->memory_available, machine->memory_limit);
	double least = fmax(LEAST_OVER_CACHE * largest, USUAL_BUFFER / 2);
	if (room < least)
		return FAIL(error, "too little memory is free for a buffer of %s",
			    format_bytes(least).text);
	double wanted = fmin(fmax(USUAL_OVER_CACHE * largest, USUAL_BUFFER), room);
	*bytes = (uint64_t)(wanted / KERNEL_GRAIN) * KERNEL_GRAIN;
	return true;
}

static bool is_usable(const struct bandwidth_source *source, const char *pcm_url, GError **error)
{
	if (source == &pcm_source)
		return pcm_url || FAIL(error, "no server was named with --pcm-url");
	return source == &resctrl_source ? resctrl_check(error)
					 : source_starts(source, true, error);
}

static void check_source(struct check_list *checks, const struct bandwidth_source *source,
			 const struct environment *machine, const char *pcm_url)
{
	g_autoptr(GError) error = NULL;
	uint64_t bytes = 0;
	if (!is_usable(source, pcm_url, &error) || !size_buffer(machine, &bytes, &error)) {
		check_conclude(check_add(checks, source_name(source), both.quantity),
			       CHECK_NOT_AVAILABLE, error->message);
		return;
	}
	/* No other event competes with the source's own. */
	const char *options[] = { "-e",
				  "task-clock",
				  "--window",
				  "markers",
				  "--bandwidth",
				  source_name(source),
				  source == &pcm_source ? "--pcm-url" : NULL,
				  pcm_url,
				  NULL };
	struct metrics *run = measure_workload(options, WORKLOAD_STREAM, bytes, &error);
	if (run)
		check_traffic(checks, source_name(source), run, (double)bytes);
	else
		check_conclude(check_add(checks, source_name(source), both.quantity), CHECK_FAILED,
			       error->message);
	model_free(metrics, run);
}

void check_sources(struct check_list *checks, const struct environment *machine,
		   const char *pcm_url)
{
	const struct bandwidth_source *sources[] = { &uncore_source, &resctrl_source, &core_source,
						     &pcm_source };
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
		check_source(checks, sources[i], machine, pcm_url);
}
