#include <glib.h>

#include "meters/bandwidth/kernels.h"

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

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/bandwidth/kernels", every_style_touches_the_whole_buffer_and_no_more);
	return g_test_run();
}
