/* From a benchmark's assignments to its settings. */
#ifndef PLAN_SETTINGS_H
#define PLAN_SETTINGS_H

#include "plan/benchmark.h"

/* Applies defaults and assignments, and refuses options that contradict each other. */
bool settings_read(struct settings *settings, const struct benchmark *benchmark,
		   const struct plan *plan, GError **error);
void settings_copy(struct settings *copy, const struct settings *settings);
void settings_clear(struct settings *settings);
typedef struct settings Settings;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

/* The options that were given, by config key. */
cJSON *settings_describe(const struct settings *settings, const struct benchmark *benchmark);

/* Sets the options that hold for the whole plan. The benchmarks must agree on them. */
bool settings_read_whole_plan(struct plan *plan, const GPtrArray *benchmarks, GError **error);

/* The profiled runs that each thread count gets on top of its timed ones, at the least. */
int settings_least_profiled_runs(const struct settings *settings);

/* The option that gave `threads`: "threads" or "clients". */
const char *settings_count_name(const struct settings *settings);

#endif
