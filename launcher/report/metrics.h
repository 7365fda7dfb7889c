/* Metrics as the terminal, the page and CSV all present them: by path, with title, unit and mark.
 */
#ifndef REPORT_METRICS_H
#define REPORT_METRICS_H

#include "base/format.h"
#include "model/result.h"

/* One scalar member of a struct of the model, from which it borrows. Lists of them are maps. */
struct metric {
	char *path;  /* its keys in JSON, joined by dots: "window.latency.p99" */
	char *title; /* from the model's table; within a map, it starts with the item's name */
	enum unit unit;
	const struct model_field *field;
	const void *member;
};

DEFINE_LIST(metric, struct metric);
typedef struct metric_list Metrics;
void metrics_clear(struct metric_list *metrics);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Metrics, metrics_clear)

/* Appends the scalars under one member of `parent`. Lists and unset groups are left out. */
void metrics_add(struct metric_list *metrics, const struct model_field *field, const void *parent);
/* NAN unless it is a number that was measured. */
double metric_number(const struct metric *metric);
struct formatted format_in_unit(double value, enum unit unit);

/*
 * Whether a member of struct metrics has no section of its own. The terminal and the page list such
 * members in a generic table, and CSV appends them, so a new meter needs no code here.
 */
bool metric_is_generic(const struct model_field *field);

#define MARK_ESTIMATE "~"
#define MARK_LOWER_BOUND ">="
/* What stands before the metric at this path of a point: one of the marks above, or "". */
const char *metric_mark(const struct point *point, const char *path);

/* One window per thread only repeats the run's length, so its latencies are not shown. */
bool window_latency_is_shown(const struct point *point);
/* Whether the reason belongs in the list of what was not measured. */
bool reason_is_listed(const struct reason *reason);

#endif
