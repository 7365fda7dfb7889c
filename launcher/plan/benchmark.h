/* One table of a config, laid over the keys at the top of the file, before it is expanded. */
#ifndef PLAN_BENCHMARK_H
#define PLAN_BENCHMARK_H

#include "plan/options.h"
#include "plan/toml.h"

/* Where a value was given: on a line of the config or, with no file, on the command line. */
struct origin {
	const char *file;
	unsigned line;
	const char *key;
};

struct assignment {
	const struct run_option *option;
	char *text;
	struct origin origin;
};

struct parameter {
	const struct toml_node *node; /* one value, or an array of them */
	struct origin origin;
	size_t longest_value;
	bool declared; /* under `params`, so it is no typo */
};

struct variable {
	const char *name, *value;
	struct origin origin;
};

/* A benchmark points into the TOML tree, which must outlive it. */
struct benchmark {
	char *table; /* its name in lower case; NULL without a table */
	struct origin origin;
	const char *name;
	const char *cwd;
	struct origin cwd_origin;
	GStrv command;
	struct origin command_origin;
	GArray *assignments; /* a later one wins */
	GArray *parameters;  /* in file order */
	GArray *env;	     /* of struct variable; a later one wins */
};

struct benchmark *benchmark_new(void);
/* A benchmark that starts with the outer one's keys, and has no table or origin yet. */
struct benchmark *benchmark_inherit(const struct benchmark *outer);
void benchmark_free(struct benchmark *benchmark);
typedef struct benchmark Benchmark;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Benchmark, benchmark_free)

/* How many configurations a benchmark's parameters give, and about how much text the largest holds.
 */
double benchmark_configuration_count(const struct benchmark *benchmark);
size_t benchmark_configuration_bytes(const struct benchmark *benchmark);

/* Reads one key of a table into the benchmark. */
bool benchmark_read_key(struct benchmark *benchmark, const char *file, const struct toml_node *node,
			GError **error);
void benchmark_assign(struct benchmark *benchmark, const struct run_option *option,
		      const char *text, struct origin origin);

/* The assignment that holds for an option, and the parameter of a key; NULL if there is none. */
const struct assignment *benchmark_assignment(const struct benchmark *benchmark, const char *name);
const struct parameter *benchmark_parameter(const struct benchmark *benchmark, const char *key);

const struct parameter *benchmark_parameter_at(const struct benchmark *benchmark, size_t index);

size_t parameter_value_count(const struct parameter *parameter);
const struct toml_node *parameter_value(const struct parameter *parameter, size_t index);
/* SHUMAI_PARAM_ and the key in upper case. */
char *parameter_variable(const char *key);

/* "--threads", or `bench.toml: line 7: "threads"`. */
char *origin_describe(struct origin origin);
/* Sets an error that begins with the origin, and gives false. */
bool origin_fail(struct origin origin, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
