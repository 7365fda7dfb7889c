/* A target's output, in which --score and --capture look for figures. */
#include <math.h>

#include "model/result.h"
#include "window/lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct settings settings = {
		.start_on = "^go",
		.stop_on = "^end",
		.score = "rate:? *(\\S*)",
		.capture = "p99=p99 (.*)\nwhole=(\\d+)\nmaybe=x(\\d+)?\nahead=(?=.(\\d+))",
	};
	struct lines *lines = lines_new(&settings);
	for (const char *at = (const char *)data, *end = at + size; at < end;) {
		size_t length = ((const char *)memchr(at, '\n', end - at) ?: end) - at;
		g_autofree char *line = g_memdup2(at, MAX(length, 1));
		lines_take(lines, line, length);
		at += MIN(length + 1, (size_t)(end - at));
	}
	g_autoptr(Run) run = model_new(run);
	if (lines_report_score(lines, run, NULL))
		g_assert_true(isfinite(run->score));
	lines_report_captures(lines, &run->metrics);
	FOR_EACH(figure, run->metrics.captured)
		g_assert_false(isinf(figure->value));
	lines_free(lines);
	return 0;
}
