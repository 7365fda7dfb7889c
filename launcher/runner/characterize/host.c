#include "runner/characterize/host.h"

#include <math.h>

#include "meters/bandwidth/peak.h"

enum {
	ASSUMED_CACHE_BYTES = 32 << 20,
	FLOP_ROUNDS = 40,
};

static const cJSON *last_level(const cJSON *machine)
{
	const cJSON *cache, *last = NULL;
	cJSON_ArrayForEach(cache, record_items(machine, "caches")) {
		if (record_number(cache, "bytes") > 0 &&
		    !(record_number(cache, "level") <= record_number(last, "level")))
			last = cache;
	}
	return last;
}

bool machine_knows_caches(const cJSON *machine)
{
	return last_level(machine);
}

uint64_t machine_cache_bytes(const cJSON *machine, int threads)
{
	const cJSON *cache = last_level(machine);
	if (!cache)
		return ASSUMED_CACHE_BYTES;
	int instances = record_count(machine, "cpu_num") / MAX(record_count(cache, "shared_by"), 1);
	return (uint64_t)record_number(cache, "bytes") * MAX(MIN(instances, threads), 1);
}

static double flops_of_one_core(void)
{
	double best = 0;
	for (int round = 0; round < FLOP_ROUNDS; round++) {
		gint64 start = g_get_monotonic_time();
		double flops = machine_run_flops();
		best = fmax(best, flops * 1e6 / (double)MAX(g_get_monotonic_time() - start, 1));
	}
	return best;
}

void machine_add_roofs(const cJSON *machine, int threads, cJSON *found, cJSON *run)
{
	g_autoptr(cJSON) bandwidth = cJSON_CreateObject();
	bandwidth_add_peak(bandwidth, threads);
	const cJSON *peak = record_members(bandwidth, "peak");
	if (!peak) {
		record_set(found, "peak", cJSON_CreateNull());
		record_unavailable(run, "roofline",
				   "this machine's bandwidth is not known yet; "
				   "`shumai-exec doctor --bandwidth` measures it");
		return;
	}
	cJSON *roofs = record_object(found, "peak");
	record_set_number(roofs, "bandwidth",
			  fmax(record_number(peak, "triad"),
			       fmax(record_number(peak, "read"), record_number(peak, "write"))));
	record_set_number(roofs, "flops",
			  flops_of_one_core() * fmin(threads, record_number(machine, "cores")));
}
