#include "analysis/derived.h"

#include "base/json.h"
#include "store/model_json.h"

static cJSON *derive(const char *counts, double operations)
{
	g_autoptr(cJSON) perf = cJSON_Parse(counts);
	g_autoptr(cJSON) json = cJSON_CreateObject();
	json_set(json, "perf", g_steal_pointer(&perf));
	g_autoptr(Point) point = model_new(point);
	model_from_json(point, point, json);
	derived_metrics_set(&point->derived, &point->metrics.counts.perf, operations);
	return model_to_json(derived_metrics, &point->derived);
}

static void ratios_hold_under_any_name(void)
{
	g_autoptr(cJSON) metrics = derive("{\"cpu-cycles\": 400, \"papi_tot_ins\": 1000, "
					  "\"PAPI_L2_TCM\": 5, \"PAPI_L2_TCA\": 20,"
					  " \"PAPI_L3_TCM\": 1, \"PAPI_L3_TCA\": 5, "
					  "\"PAPI_TLB_DM\": 3, \"PAPI_LD_INS\": 300}",
					  0);
	g_assert_cmpfloat(json_number(metrics, "ipc"), ==, 2.5);
	g_assert_cmpfloat(json_number(metrics, "l2_miss_ratio"), ==, 0.25);
	g_assert_cmpfloat(json_number(metrics, "l3_miss_ratio"), ==, 0.2);
	g_assert_cmpfloat(json_number(metrics, "dtlb_mpki"), ==, 3);
	g_assert_cmpfloat(json_number(metrics, "load_share"), ==, 0.3);
	g_assert_null(json_get(metrics, "per_operation"));
}

static void nothing_follows_from_missing_zero_or_unlike_counts(void)
{
	g_autoptr(cJSON) metrics =
		derive("{\"cycles\": 400, \"instructions:u\": 1000, \"branches\": 0,"
		       " \"branch-misses\": 0, \"cache-misses\": null, \"cache-references\": 9}",
		       NAN);
	g_assert_null(metrics->child);
	g_autoptr(cJSON) of_a_list = derive("[1]", 1);
	g_assert_null(of_a_list->child);
	g_autoptr(cJSON) alike = derive("{\"cycles:u\": 500, \"instructions:u\": 1000}", 0);
	g_assert_cmpfloat(json_number(alike, "ipc"), ==, 2);
}

static void each_count_is_given_per_operation(void)
{
	g_autoptr(cJSON) metrics = derive("{\"task-clock\": 5000, \"cycles\": null}", 100);
	g_assert_cmpfloat(json_number(json_get(metrics, "per_operation"), "task-clock"), ==, 50);
	g_assert_null(json_get(json_get(metrics, "per_operation"), "cycles"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/derived/" #test, test)
	ADD(ratios_hold_under_any_name);
	ADD(nothing_follows_from_missing_zero_or_unlike_counts);
	ADD(each_count_is_given_per_operation);
	return g_test_run();
}
