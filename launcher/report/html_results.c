/* The results as the page reads them, with the rules of report/metrics.h already applied. */
#include "flamegraph/json_text.h"
#include "report/html_data.h"
#include "report/metrics.h"
#include "store/model_json.h"

/* cJSON's own printer is slow with numbers, and would let a name end the script element. */
void html_put_json(FILE *out, const cJSON *value)
{
	bool is_object = cJSON_IsObject(value);
	if (cJSON_IsString(value)) {
		json_put_text(out, value->valuestring);
	} else if (cJSON_IsNumber(value)) {
		json_put_number(out, value->valuedouble);
	} else if (!is_object && !cJSON_IsArray(value)) {
		fputs(!cJSON_IsBool(value) ? "null" : cJSON_IsTrue(value) ? "true" : "false", out);
	} else {
		putc_unlocked(is_object ? '{' : '[', out);
		for (const cJSON *child = value->child; child; child = child->next) {
			if (is_object) {
				json_put_text(out, child->string);
				putc_unlocked(':', out);
			}
			html_put_json(out, child);
			if (child->next)
				putc_unlocked(',', out);
		}
		putc_unlocked(is_object ? '}' : ']', out);
	}
}

/* The run whose threads the timeline shows: of those that list any, the last that succeeded. */
static const struct run *timeline_run(const struct point *point)
{
	const struct run *shown = NULL;
	FOR_EACH(run, point->runs) {
		if (!shown || (run->threads.len && !run->origins &&
			       (run_succeeded(run) || !run_succeeded(shown))))
			shown = run;
	}
	return shown;
}

static int interest_of(const struct run *run)
{
	return 2 * run_succeeded(run) + (run->series.stalls.len || run->series.warm_up > 0);
}

/* The run that is plotted over time: if possible one that succeeded, and of those one that was
 * unsteady. */
static const struct run *series_run(const struct point *point)
{
	const struct run *shown = NULL;
	FOR_EACH(run, point->runs) {
		if (run->series.interval > 0 && !run->origins &&
		    (!shown || interest_of(run) >= interest_of(shown)))
			shown = run;
	}
	return shown;
}

static void add_series(cJSON *json, const struct run *run)
{
	cJSON *series = model_to_json(series, &run->series);
	json_set_text(series, "why_no_operations",
		      reason_text(&run->metrics.unavailable, "series.operations"));
	cJSON_AddItemToObject(json, "series", series);
}

static void add_run(cJSON *runs, const struct run *run, bool with_threads)
{
	cJSON *json = json_append(runs);
	cJSON_AddBoolToObject(json, "succeeded", run_succeeded(run));
	cJSON_AddBoolToObject(json, "profiled", run->profiled);
	cJSON_AddBoolToObject(json, "timed", run_is_timed(run));
	json_set_number(json, "status", run->status);
	json_set_text(json, "failure", run->failure);
	json_set_number(json, "result", run->result);
	json_set_text(json, "started", run->started);
	json_set_number(json, "wall_seconds", run->wall_seconds);
	json_set_text(json, "log", run->log);
	for (unsigned i = 0; with_threads && i < run->threads.len; i++)
		cJSON_AddItemToArray(json_array(json, "threads"),
				     model_to_json(run_thread, run->threads.items[i]));
}

static void add_label(cJSON *labels, const char *path, const char *title, enum unit unit)
{
	static const char *const units[] = { [UNIT_SECONDS] = "seconds",
					     [UNIT_BYTES] = "bytes",
					     [UNIT_BYTES_PER_SECOND] = "bytes_per_second",
					     [UNIT_SHARE] = "share",
					     [UNIT_PATH] = NULL };
	cJSON *label = json_object(labels, path);
	json_set_text(label, "title", title);
	json_set_text(label, "unit", units[unit]);
}

/* Adds the measured numbers under one member to a point's "metrics", as path: [value, mark]. */
static void add_metrics(cJSON *json, cJSON *labels, const struct point *point,
			const struct model_field *field, const void *parent, bool generic)
{
	g_auto(Metrics) metrics = { 0 };
	metrics_add(&metrics, field, parent);
	FOR_EACH(metric, metrics) {
		if (!isfinite(metric_number(metric)) ||
		    g_str_has_prefix(metric->path, "characterization.regions."))
			continue;
		cJSON *pair = cJSON_AddArrayToObject(json, metric->path);
		cJSON_AddItemToArray(pair, cJSON_CreateNumber(metric_number(metric)));
		cJSON_AddItemToArray(pair, cJSON_CreateString(metric_mark(point, metric->path)));
		if (json_get(labels, metric->path))
			continue;
		add_label(labels, metric->path, metric->title, metric->unit);
		if (generic)
			json_set_text(json_get(labels, metric->path), "generic_table",
				      field->title ?: field->name);
	}
}

/* Fits struct json_override. `labels` gathers the title and unit of each path. */
static cJSON *point_to_json(const struct model_type *type, const void *item, void *labels)
{
	if (type != point_type())
		return NULL;
	const struct point *point = item;
	struct point shown = *point; /* borrows all that it points to */
	shown.runs = (struct run_list){ 0 };
	shown.metrics.time.blocked = blocked_without_idle(&point->metrics.time);
	if (!window_latency_is_shown(point))
		model_init(latency_metrics, &shown.metrics.window.latency);
	/* The counters of runs that failed would pass for measurements. */
	if (point->failed_runs && point->failed_runs == point_counted_runs(point)) {
		model_init(metrics, &shown.metrics);
		model_init(derived_metrics, &shown.derived);
		shown.metrics.unavailable = point->metrics.unavailable;
	}
	shown.contention.waits = (struct thread_wait_list){ 0 }; /* long, and not shown */
	cJSON *json = model_to_json(point, &shown);
	json_set_number(json, "peak_bandwidth", comparable_peak(&shown.metrics.bandwidth));

	if (series_run(point))
		add_series(json, series_run(point));
	const struct run *in_timeline = timeline_run(point);
	FOR_EACH(run, point->runs)
		add_run(json_array(json, "runs"), run, run == in_timeline);
	FOR_EACH(reason, point->metrics.unavailable) {
		if (reason_is_listed(reason))
			json_set_text(json_object(json, "unmeasured"), reason->name, reason->text);
	}
	cJSON *metrics = json_object(json, "metrics");
	FOR_EACH_FIELD(field, metrics_type()) {
		if (!g_str_equal(field->name, "regions"))
			add_metrics(metrics, labels, point, field, &shown.metrics,
				    metric_is_generic(field));
	}
	add_metrics(metrics, labels, point, type_field(type, "derived"), &shown, false);
	return json;
}

/* Reduces a member of a result to its changes since the previous result; the script undoes that. */
static void keep_changes(cJSON *result, const char *key, cJSON *previous_result)
{
	const cJSON *previous = json_get(previous_result, key), *member;
	cJSON *whole = cJSON_DetachItemFromObjectCaseSensitive(result, key);
	cJSON *changes = json_object(result, key);
	cJSON_ArrayForEach(member, previous) {
		if (!json_get(whole, member->string))
			cJSON_AddNullToObject(changes, member->string);
	}
	cJSON_ArrayForEach(member, whole) {
		if (!cJSON_Compare(member, json_get(previous, member->string), true))
			json_copy(changes, whole, member->string);
	}
	json_set(previous_result, key, whole);
}

void html_put_results(FILE *out, const struct result_list *results)
{
	g_autoptr(cJSON) labels = cJSON_CreateObject(), previous = cJSON_CreateObject();
	fputs(",\"results\":[", out);
	for (unsigned i = 0; i < results->len; i++) {
		g_autoptr(cJSON) json =
			type_to_json(result_type(), results->items[i],
				     &(struct json_override){ point_to_json, labels });
		keep_changes(json, "env", previous);
		keep_changes(json, "plan", previous);
		fputs(i ? "," : "", out);
		html_put_json(out, json);
	}
	fputs("],\"labels\":", out);
	html_put_json(out, labels);
}
