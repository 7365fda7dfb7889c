#include "report/dashboards.h"

#include "analysis/point.h"
#include "base/error.h"
#include "base/json.h"
#include "store/result.h"

typedef void point_adder(cJSON *all, const struct result *result, const struct point *point);

static bool write_points(const struct result_list *results, cJSON *all, point_adder *add, FILE *out,
			 GError **error)
{
	FOR_EACH(result, *results) {
		FOR_EACH(point, result->points) {
			g_autofree char *label = point_label(result, point);
			if (!isfinite(point->summary.median))
				return FAIL(error, "%s has no result; --name and -t choose others",
					    label);
			add(all, result, point);
		}
	}
	json_print(out, all);
	return true;
}

static const char *github_tool(const struct result *result)
{
	return result->measure.lower_is_better ? "customSmallerIsBetter" : "customBiggerIsBetter";
}

static void add_github_row(cJSON *rows, const struct result *result, const struct point *point)
{
	struct estimate median = point_median(point);
	g_autofree char *label = point_label(result, point);
	g_autofree char *range = g_strdup_printf(
		"± %.3g", fmax(median.high - median.value, median.value - median.low));
	g_autofree char *extra = g_strdup_printf("The median of %d; for %s", point->summary.count,
						 github_tool(result));
	cJSON *row = json_append(rows);
	json_set_text(row, "name", label);
	json_set_text(row, "unit", result->unit ?: "");
	json_set_number(row, "value", median.value);
	if (isfinite(median.low))
		json_set_text(row, "range", range);
	json_set_text(row, "extra", extra);
}

bool github_benchmark_write(const struct result_list *results, FILE *out, GError **error)
{
	const struct result *first = results->items[0];
	FOR_EACH(result, *results) {
		if (result->measure.lower_is_better != first->measure.lower_is_better)
			return FAIL(error,
				    "%s needs the action's %s, but %s needs %s; export each with "
				    "--name",
				    result_name(first), github_tool(first), result_name(result),
				    github_tool(result));
	}
	g_autoptr(cJSON) rows = cJSON_CreateArray();
	return write_points(results, rows, add_github_row, out, error);
}

/* Bencher's own measures have fixed units. Any other unit becomes a measure of its name. */
static void add_bencher_measure(cJSON *measures, const struct result *result,
				const struct point *point)
{
	enum {
		MOST_NAME_BYTES = 64
	};
	const char *unit = result->unit && *result->unit ? result->unit : "score";
	bool is_time = g_str_equal(unit, "s");
	g_autofree char *name = g_strndup(is_time		       ? "latency"
					  : g_str_equal(unit, "ops/s") ? "throughput"
								       : unit,
					  MOST_NAME_BYTES);
	const char *end;
	g_utf8_validate(name, -1, &end);
	name[end - name] = '\0';
	double scale = is_time ? 1e9 : 1;
	struct estimate median = point_median(point);
	cJSON *metric = json_object(measures, name);
	json_set_number(metric, "value", scale * median.value);
	if (isfinite(median.low) && isfinite(median.high)) {
		json_set_number(metric, "lower_value", scale * median.low);
		json_set_number(metric, "upper_value", scale * median.high);
	}
}

static void add_benchmark(cJSON *all, const struct result *result, const struct point *point)
{
	g_autofree char *label = point_label(result, point);
	add_bencher_measure(json_object(all, label), result, point);
}

static void add_variant(cJSON *all, const struct result *result, const struct point *point)
{
	cJSON *variant = json_append(json_array(all, result_name(result)));
	if (point->threads)
		json_set_number(json_object(variant, "parameters"),
				point->counts_clients ? "clients" : "threads", point->threads);
	add_bencher_measure(json_object(variant, "measures"), result, point);
}

bool bencher_write(const struct result_list *results, FILE *out, GError **error)
{
	g_autoptr(cJSON) all = cJSON_CreateObject();
	return write_points(results, all, add_benchmark, out, error);
}

bool bencher_v1_write(const struct result_list *results, FILE *out, GError **error)
{
	g_autoptr(cJSON) all = cJSON_CreateObject();
	return write_points(results, all, add_variant, out, error);
}
