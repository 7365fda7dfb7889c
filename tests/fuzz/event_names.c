/* The list of -e. */
#include "perf/events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *names = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(EventList) list = event_list_parse(names, &error);
	g_assert_true(!list != !error);
	g_autoptr(Run) run = model_new(run);
	if (list)
		event_list_report(list, &(struct counts){ .counters[0] = { 5, 2, 1 } },
				  &run->metrics.counts, &run->metrics);
	return 0;
}
