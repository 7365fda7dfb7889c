/* How `doctor --verify` judges a source's traffic, which no test machine is sure to have. */
#include "base/json.h"
#include "doctor/verify/checks.h"
#include "store/model_json.h"

/* Over a buffer of 100 bytes the stream reads 300 and writes 100. Rates are for two seconds. */
static const struct {
	const char *name;
	const char *bandwidth;
	const char *statuses; /* of each check, and last of the whole */
} cases[] = {
	{ "exact", "'read': 150, 'write': 50", "ok,ok,ok" },
	{ "stores-read-their-lines", "'read': 200, 'write': 50", "ok,ok,ok" },
	{ "caches-keep-a-quarter", "'read': 113, 'write': 38", "ok,ok,ok" },
	{ "doubled", "'read': 300, 'write': 100", "wrong,wrong,wrong" },
	{ "halved", "'read': 75, 'write': 25", "wrong,wrong,wrong" },
	{ "swapped", "'read': 50, 'write': 150", "wrong,wrong,wrong" },
	{ "dead-writes", "'read': 150, 'write': 0", "ok,wrong,wrong" },
	{ "reads-only", "'read': 150, 'write': null", "ok,not available,ok" },
	{ "sum-only", "'read': null, 'total': 200", "ok,ok" },
	{ "sum-doubled", "'read': null, 'total': 400", "wrong,wrong" },
	{ "some-other-traffic", "'total': 330, 'idle': {'total': 30}", "ok,ok" },
	{ "busy-machine", "'total': 400, 'idle': {'total': 200}", "not available,not available" },
	{ "low-though-busy", "'total': 100, 'idle': {'total': 90}", "wrong,wrong" },
	{ "no-figure", "'total': null", "not available,not available" },
};

static void test_traffic(const void *data)
{
	size_t which = GPOINTER_TO_SIZE(data);
	g_autofree char *text =
		g_strdup_printf("{'bandwidth': {'seconds': 2, %s}}", cases[which].bandwidth);
	g_autoptr(cJSON) json = cJSON_Parse(g_strdelimit(text, "'", '"'));
	g_assert_nonnull(json);
	g_autoptr(Run) run = model_new(run);
	model_from_json(run, run, json);
	struct check_list checks = { 0 };
	check_traffic(&checks, "uncore", &run->metrics, 100);

	g_autoptr(GString) statuses = g_string_new(NULL);
	FOR_EACH(check, checks)
		g_string_append_printf(statuses, "%s,", check_status_names()[check->status]);
	g_string_append(statuses, check_status_names()[checks_status(&checks)]);
	model_truncate(check, &checks, 0);
	g_assert_cmpstr(statuses->str, ==, cases[which].statuses);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *path = g_strconcat("/verify/traffic/", cases[i].name, NULL);
		g_test_add_data_func(path, GSIZE_TO_POINTER(i), test_traffic);
	}
	return g_test_run();
}
