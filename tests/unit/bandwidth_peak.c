#include <math.h>

#include "fake_machine.h"
#include "isolated.h"
#include "meters/bandwidth/kernels.h"
#include "meters/bandwidth/peak.h"
#include "store/model_json.h"

enum {
	BYTES = 3 * KERNEL_GRAIN,
	COUNT = BYTES / sizeof(double),
};

/* A kernel that skipped a part of its buffer would report a rate that is too high. */
static void every_style_touches_the_whole_buffer_and_no_more(void)
{
	static double buffer[COUNT + 1] __attribute__((aligned(4096)));
	for (int past_caches = 0; past_caches <= 1; past_caches++) {
		for (int streams = 1; streams <= KERNEL_MOST_STREAMS; streams *= 2) {
			memset(buffer, 0, sizeof buffer);
			for (int kind = 0; kind < KERNEL_KINDS; kind++)
				kernels_for_this_cpu()[kind](
					(char *)buffer, BYTES,
					(struct kernel_style){ streams, past_caches });
			for (size_t i = 0; i < COUNT; i++)
				g_assert_cmpfloat(buffer[i], ==, i < COUNT / 3 ? 4 : 1);
			g_assert_cmpfloat(buffer[COUNT], ==, 0);
		}
	}
}

static double share_of_peak(const char *rates, int threads)
{
	g_autoptr(cJSON) json = cJSON_Parse(rates);
	struct bandwidth_metrics bandwidth;
	model_init(bandwidth_metrics, &bandwidth);
	model_from_json(bandwidth_metrics, &bandwidth, json);
	bandwidth_add_peak(&bandwidth, threads);
	return bandwidth.peak.share;
}

static void results_show_their_share_of_the_cached_peak(void)
{
	new_machine(INTEL("55"));
	g_assert_true(isnan(share_of_peak("{\"total\": 5}", 1)));
	g_autoptr(GArray) peaks = g_array_new(false, false, sizeof(struct peak));
	g_array_append_vals(peaks, &(struct peak){ 1, 10, 8, 20 }, 1);
	g_assert_true(peak_cache_store(peaks, NULL));
	g_assert_cmpfloat(share_of_peak("{\"total\": 5}", 1), ==, 0.25);
	g_assert_cmpfloat(share_of_peak("{\"read\": 5, \"total\": null}", 1), ==, 0.5);
	if (sysconf(_SC_NPROCESSORS_ONLN) > 1) {
		g_assert_true(isnan(share_of_peak("{\"total\": 5}", 2)));
		g_array_append_vals(peaks, &(struct peak){ 100000, 50, 8, 20 }, 1);
		g_assert_true(peak_cache_store(peaks, NULL));
		g_assert_cmpfloat(share_of_peak("{\"total\": 5}", 0), ==, 0.1);
	}
	new_machine(INTEL("8F"));
	g_assert_true(isnan(share_of_peak("{\"total\": 5}", 1)));
	g_autofree char *path = peak_cache_path();
	g_assert_true(g_file_set_contents(path, "{\"peaks\": [{\"threads\": 1, \"read\": 0}]}", -1,
					  NULL));
	g_assert_null(peak_cache_load());
}

int main(int argc, char **argv)
{
	isolated_test_init(&argc, &argv);
#define ADD(test) g_test_add_func("/peak/" #test, test)
	ADD(every_style_touches_the_whole_buffer_and_no_more);
	ADD(results_show_their_share_of_the_cached_peak);
	return g_test_run();
}
