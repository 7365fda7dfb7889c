/* The list of -e. */
#include "base/json.h"
#include "perf/events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *names = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(EventList) list = event_list_parse(names, &error);
	g_assert_true(!list != !error);
	g_autoptr(cJSON) run = cJSON_CreateObject();
	if (list)
		event_list_report(list, &(struct counts){ .counters[0] = { 5, 2, 1 } }, run, run);
	return 0;
}
