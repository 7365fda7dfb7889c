#include "report/metrics.h"

void metrics_clear(struct metric_list *metrics)
{
	FOR_EACH(metric, *metrics) {
		g_free(metric->path);
		g_free(metric->title);
		g_free(metric);
	}
	list_release(&metrics->any);
}

static char *joined(const char *first, const char *separator, const char *second)
{
	return first ? g_strconcat(first, separator, second, NULL) : g_strdup(second);
}

static void add_member(struct metric_list *metrics, const char *prefix, const char *item_name,
		       const struct model_field *field, const void *parent);

static void add_members(struct metric_list *metrics, const char *prefix, const char *item_name,
			const struct model_type *type, const void *value)
{
	FOR_EACH_FIELD(field, type)
		add_member(metrics, prefix, item_name, field, value);
}

static void add_scalar(struct metric_list *metrics, struct metric metric)
{
	list_add(metrics, g_memdup2(&metric, sizeof metric));
}

static void add_map(struct metric_list *metrics, const char *path, const struct model_field *map,
		    const struct list *items)
{
	const struct model_field *only = map->only ? type_field(map->type(), map->only) : NULL;
	FOR_EACH(item, *items) {
		const char *name = *(char **)item;
		g_autofree char *item_path = joined(path, ".", name);
		if (only)
			add_scalar(metrics,
				   (struct metric){ g_steal_pointer(&item_path), g_strdup(name),
						    map->unit, only, field_in(only, item) });
		else
			add_members(metrics, item_path, name, map->type(), item);
	}
}

static void add_member(struct metric_list *metrics, const char *prefix, const char *item_name,
		       const struct model_field *field, const void *parent)
{
	const void *member = field_in(field, parent);
	g_autofree char *path = joined(prefix, ".", field_key(field));
	switch (field->kind) {
	case FIELD_INLINE:
		add_members(metrics, prefix, item_name, field->type(), member);
		break;
	case FIELD_GROUP:
		if (field_is_set(field, member))
			add_members(metrics, path, item_name, field->type(), member);
		break;
	case FIELD_MAP:
		add_map(metrics, path, field, member);
		break;
	case FIELD_NUMBER ... FIELD_TEXT:
		add_scalar(metrics,
			   (struct metric){ g_steal_pointer(&path),
					    joined(item_name, ": ", field->title ?: field->name),
					    field->unit, field, member });
		break;
	default:
		break;
	}
}

void metrics_add(struct metric_list *metrics, const struct model_field *field, const void *parent)
{
	add_member(metrics, NULL, NULL, field, parent);
}

double metric_number(const struct metric *metric)
{
	return metric->field->kind == FIELD_NUMBER ? *(const double *)metric->member : NAN;
}

struct formatted format_in_unit(double value, enum unit unit)
{
	struct formatted shown = unit == UNIT_SECONDS ? format_seconds(value)
				 : unit == UNIT_SHARE ? format_share(value)
				 : unit == UNIT_NONE  ? format_number(value)
						      : format_bytes(value);
	if (unit == UNIT_BYTES_PER_SECOND && isfinite(value))
		g_strlcat(shown.text, "/s", sizeof shown.text);
	return shown;
}

bool metric_is_generic(const struct model_field *field)
{
	/* "machine" is reported through warnings. */
	static const char *const have_sections[] = {
		"operations",	    "window",  "time",	      "counts",	 "event_labels",
		"bandwidth",	    "io",      "peak_memory", "machine", "fairness",
		"characterization", "regions", "unavailable", NULL
	};
	return !g_strv_contains(have_sections, field->name);
}

/* Whether the path is that of the member `key`, or of something inside it. */
static bool is_under(const char *path, const char *key)
{
	return g_str_has_prefix(path, key) && strchr(".", path[strlen(key)]);
}

static bool is_under_any(const char *path, const struct text_list *keys)
{
	FOR_EACH(key, *keys) {
		if (key && is_under(path, key))
			return true;
	}
	return false;
}

static bool has_estimated_count(const struct event_counts *counts)
{
	FOR_EACH(count, counts->perf) {
		if (isfinite(count->value) && named_number(&counts->coverage, count->name) < 1)
			return true;
	}
	return false;
}

static bool is_estimate(const struct metrics *metrics, const char *path, const char *inner)
{
	const struct named_number_list *coverage = &metrics->counts.coverage;
	if (is_under(path, "perf"))
		return named_number(coverage, inner) < 1;
	if (g_str_has_prefix(path, "derived.per_operation."))
		return named_number(coverage, strchr(inner, '.') + 1) < 1;
	if (is_under(path, "derived"))
		return has_estimated_count(&metrics->counts);
	if (is_under(path, "heap"))
		return true;
	if (is_under(path, "characterization"))
		return is_under_any(inner, &metrics->characterization.sampling.estimates);
	if (is_under(path, "bandwidth"))
		return g_strv_contains((const char *[]){ "read", "write", "total", NULL }, inner) &&
		       (metrics->bandwidth.estimated ||
			metrics->bandwidth.source == BANDWIDTH_SIMULATE);
	if (g_str_equal(path, "time.cpu") || g_str_equal(path, "time.idle"))
		return false;
	/* Any other group is estimated when `coverage` has its name. */
	g_autofree char *group = g_strndup(path, strcspn(path, "."));
	return named_number(coverage, group) < 1;
}

const char *metric_mark(const struct point *point, const char *path)
{
	const char *inner = strchr(path, '.') ? strchr(path, '.') + 1 : "";
	if (is_under(path, "characterization") &&
	    is_under_any(inner, &point->metrics.characterization.sampling.lower_bounds))
		return MARK_LOWER_BOUND;
	return is_estimate(&point->metrics, path, inner) ? MARK_ESTIMATE : "";
}

bool window_latency_is_shown(const struct point *point)
{
	const struct window_metrics *window = &point->metrics.window;
	return model_is_set(latency_metrics, &window->latency) &&
	       window->count > MAX(1, point->threads);
}

bool reason_is_listed(const struct reason *reason)
{
	/* The first four are given beside the results, and the others name no listed figure. */
	static const char *const unlisted[] = {
		"result",  "speedup", "interval",	   "scaling",
		"machine", "agent",   "series.operations", NULL
	};
	return reason->text && !g_strv_contains(unlisted, reason->name);
}
