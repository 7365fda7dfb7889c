/* Finds the benchmarks in a config. */
#ifndef PLAN_CONFIG_H
#define PLAN_CONFIG_H

#include "plan/benchmark.h"

/* Appends at least one struct benchmark, in file order. */
bool config_add_benchmarks(GPtrArray *benchmarks, const char *file, const struct toml_node *root,
			   GError **error);

#endif
