#include "base/json.h"
#include "isolated.h"
#include "meters/bandwidth/peak.h"
#include "runner/characterize/host.h"
#include "store/model_json.h"

static const char TWO_COMPLEXES[] = "{\"cpu_num\": 16, \"cores\": 8, \"caches\": ["
				    "{\"level\": 2, \"bytes\": 1024, \"shared_by\": 2},"
				    "{\"level\": 3, \"bytes\": 4096, \"shared_by\": 8}]}";

static void threads_bring_their_own_last_level_caches(void)
{
	g_autoptr(Environment) machine = model_new(environment);
	g_assert_cmpuint(host_cache_bytes(machine, 1), >, 0);
	g_autoptr(cJSON) json = cJSON_Parse(TWO_COMPLEXES);
	model_from_json(environment, machine, json);
	g_assert_cmpuint(host_cache_bytes(machine, 0), ==, 4096);
	g_assert_cmpuint(host_cache_bytes(machine, 2), ==, 8192);
	g_assert_cmpuint(host_cache_bytes(machine, 16), ==, 8192);
}

static void roofs_need_a_measured_bandwidth(void)
{
	struct roofs roofs;
	g_assert_false(host_roofs(1, &roofs));

	g_autoptr(GArray) peaks = g_array_new(false, false, sizeof(struct peak));
	g_array_append_vals(peaks, (struct peak[]){ { 1, 5, 4, 6 }, { 2, 9, 7, 8 } }, 2);
	g_assert_true(peak_cache_store(peaks, NULL));
	g_assert_true(host_roofs(2, &roofs));
	g_assert_cmpfloat(roofs.bandwidth, ==, 9);
	g_assert_cmpfloat(roofs.flops, >, 0);
}

int main(int argc, char **argv)
{
	isolated_test_init(&argc, &argv);
	g_test_add_func("/machine/caches", threads_bring_their_own_last_level_caches);
	g_test_add_func("/machine/roofs", roofs_need_a_measured_bandwidth);
	return g_test_run();
}
