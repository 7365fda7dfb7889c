#include "isolated.h"
#include "meters/bandwidth/peak.h"
#include "runner/characterize/host.h"

static const char TWO_COMPLEXES[] = "{\"cpu_num\": 16, \"cores\": 8, \"caches\": ["
				    "{\"level\": 2, \"bytes\": 1024, \"shared_by\": 2},"
				    "{\"level\": 3, \"bytes\": 4096, \"shared_by\": 8}]}";

static void threads_bring_their_own_last_level_caches(void)
{
	g_autoptr(cJSON) machine = cJSON_Parse(TWO_COMPLEXES);
	g_assert_cmpuint(host_cache_bytes(machine, 0), ==, 4096);
	g_assert_cmpuint(host_cache_bytes(machine, 2), ==, 8192);
	g_assert_cmpuint(host_cache_bytes(machine, 16), ==, 8192);
	g_assert_true(host_knows_caches(machine));
	g_assert_false(host_knows_caches(NULL));
	g_assert_cmpuint(host_cache_bytes(NULL, 1), >, 0);
}

static void roofs_need_a_measured_bandwidth(void)
{
	g_autoptr(cJSON) machine = cJSON_Parse(TWO_COMPLEXES);
	g_autoptr(cJSON) run = cJSON_CreateObject();
	g_autoptr(cJSON) found = cJSON_CreateObject();
	host_add_roofs(machine, 1, found, run);
	g_assert_true(cJSON_IsNull(json_get(found, "peak")));
	g_assert_nonnull(json_text(json_get(run, "unavailable"), "roofline"));

	g_autoptr(GArray) peaks = g_array_new(false, false, sizeof(struct peak));
	g_array_append_vals(peaks, (struct peak[]){ { 1, 5, 4, 6 }, { 2, 9, 7, 8 } }, 2);
	g_assert_true(peak_cache_store(peaks, NULL));
	g_autoptr(cJSON) measured = cJSON_CreateObject();
	host_add_roofs(machine, 2, measured, run);
	const cJSON *roofs = json_get(measured, "peak");
	g_assert_cmpfloat(json_number(roofs, "bandwidth"), ==, 9);
	g_assert_cmpfloat(json_number(roofs, "flops"), >, 0);
	g_test_message("two cores: %g flop/s", json_number(roofs, "flops"));
}

int main(int argc, char **argv)
{
	isolated_test_init(&argc, &argv);
	g_test_add_func("/machine/caches", threads_bring_their_own_last_level_caches);
	g_test_add_func("/machine/roofs", roofs_need_a_measured_bandwidth);
	return g_test_run();
}
