#include "runner/characterize/host.h"

#include <math.h>

#include "meters/bandwidth/peak.h"
#include "store/environment.h"

enum {
	ASSUMED_CACHE_BYTES = 32 << 20,
	FLOP_ROUNDS = 40,
};

static const struct cpu_cache *last_level(const struct environment *machine)
{
	const struct cpu_cache *last = NULL;
	FOR_EACH(cache, machine->caches) {
		if (cache->bytes > 0 && !(last && cache->level <= last->level))
			last = cache;
	}
	return last;
}

bool host_knows_caches(void)
{
	return last_level(environment_machine());
}

uint64_t host_cache_bytes(const struct environment *machine, int threads)
{
	const struct cpu_cache *cache = last_level(machine);
	if (!cache)
		return ASSUMED_CACHE_BYTES;
	int instances = (int)(machine->cpu_num / fmax(cache->shared_by, 1));
	return (uint64_t)cache->bytes * MAX(MIN(instances, threads), 1);
}

static double flops_of_one_core(void)
{
	double best = 0;
	for (int round = 0; round < FLOP_ROUNDS; round++) {
		gint64 start = g_get_monotonic_time();
		double flops = host_run_flops();
		best = fmax(best, flops * 1e6 / (double)MAX(g_get_monotonic_time() - start, 1));
	}
	return best;
}

bool host_roofs(int threads, struct roofs *roofs)
{
	struct bandwidth_metrics bandwidth;
	model_init(bandwidth_metrics, &bandwidth);
	bandwidth_add_peak(&bandwidth, threads);
	struct bandwidth_peak peak = bandwidth.peak;
	roofs->bandwidth = fmax(peak.triad, fmax(peak.read, peak.write));
	if (isnan(roofs->bandwidth))
		return false;
	roofs->flops = flops_of_one_core() * fmin(threads, environment_machine()->cores);
	return true;
}
