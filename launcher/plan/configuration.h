/* Makes one configuration; plan.h has what others do with it. */
#ifndef PLAN_CONFIGURATION_H
#define PLAN_CONFIGURATION_H

#include "plan/benchmark.h"

/* `values` holds one value for each of the benchmark's parameters. It keeps no pointer to them. */
struct configuration *configuration_new(const struct benchmark *benchmark,
					const struct settings *settings, const char *name,
					const struct toml_node *const *values);
void configuration_free(struct configuration *configuration);

#endif
