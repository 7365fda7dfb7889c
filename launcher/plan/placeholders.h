/* {KEY} in arguments and variables. */
#ifndef PLAN_PLACEHOLDERS_H
#define PLAN_PLACEHOLDERS_H

#include "plan/benchmark.h"

/* Replaces each {KEY} that `values` knows, in one pass: a value is never searched in turn. */
char *placeholders_replace(const char *text, GHashTable *values);

/* Whether the benchmark's command, its folder or a variable holds {key}. */
bool placeholders_reach_target(const struct benchmark *benchmark, const char *key);
/* The same, or its `load` or `ready` does. */
bool placeholders_use(const struct benchmark *benchmark, const char *key);

/* Refuses placeholders that would stay as typed although they were meant to be replaced. */
bool placeholders_check(const struct benchmark *benchmark, const struct settings *settings,
			GError **error);

/* Refuses a parameter that no placeholder uses and that looks like a mistyped option. */
bool placeholders_check_unused(const GPtrArray *benchmarks, GError **error);

#endif
