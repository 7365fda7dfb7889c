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
	cJSON_ArrayForEach(cache, json_items(machine, "caches")) {
		if (json_number(cache, "bytes") > 0 &&
		    !(json_number(cache, "level") <= json_number(last, "level")))
			last = cache;
	}
	return last;
}

bool host_knows_caches(const cJSON *machine)
{
	return last_level(machine);
}

uint64_t host_cache_bytes(const cJSON *machine, int threads)
{
	const cJSON *cache = last_level(machine);
	if (!cache)
		return ASSUMED_CACHE_BYTES;
	int instances = json_count(machine, "cpu_num") / MAX(json_count(cache, "shared_by"), 1);
	return (uint64_t)json_number(cache, "bytes") * MAX(MIN(instances, threads), 1);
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

void host_add_roofs(const cJSON *machine, int threads, cJSON *found, cJSON *run)
{
	g_autoptr(cJSON) bandwidth = cJSON_CreateObject();
	bandwidth_add_peak(bandwidth, threads);
	const cJSON *peak = json_members(bandwidth, "peak");
	if (!peak) {
		json_set(found, "peak", cJSON_CreateNull());
		json_unavailable(run, "roofline",
				 "this machine's bandwidth is not known yet; "
				 "`shumai-exec doctor --bandwidth` measures it");
		return;
	}
	cJSON *roofs = json_object(found, "peak");
	json_set_number(roofs, "bandwidth",
			fmax(json_number(peak, "triad"),
			     fmax(json_number(peak, "read"), json_number(peak, "write"))));
	json_set_number(roofs, "flops",
			flops_of_one_core() * fmin(threads, json_number(machine, "cores")));
}
