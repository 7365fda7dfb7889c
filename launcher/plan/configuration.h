/* Makes a configuration, and gives the target's command line and environment in it. */
#ifndef PLAN_CONFIGURATION_H
#define PLAN_CONFIGURATION_H

#include "plan/types.h"

struct benchmark;
struct toml_node;

/* `values` holds one value for each of the benchmark's parameters. It keeps no pointer to them. */
struct configuration *configuration_new(const struct benchmark *benchmark,
					const struct settings *settings, const char *name,
					const struct toml_node *const *values);
void configuration_free(struct configuration *configuration);

/* As a thread count: leaves "{threads}" wherever the count would go. */
enum {
	EACH_THREAD_COUNT = -1
};

/* The target's arguments and whole environment at a thread count (0: none was asked for). */
GStrv configuration_command(const struct configuration *configuration, int threads);
GStrv configuration_environment(const struct configuration *configuration, int threads);
/* The same for the `line` of --load or --ready. The server's thread count sizes no pool there. */
GStrv configuration_client_command(const struct configuration *configuration, int threads,
				   const char *line);
GStrv configuration_client_environment(const struct configuration *configuration, int threads);
/* Takes `env`, and gives it back with the variables that the configuration sets. */
GStrv configuration_add_variables(const struct configuration *configuration, int threads,
				  GStrv env);

/* Begins the error with the flag, or the file and line, of an option, "command" or "cwd". */
void configuration_blame(const struct configuration *configuration, const char *key,
			 GError **error);

/* Gives {side} its value, if --load has that placeholder and no parameter has that name. */
void configuration_take_side(struct configuration *configuration, const char *side);

#endif
