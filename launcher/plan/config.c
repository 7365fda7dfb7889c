#include "plan/config.h"

#include <string.h>

enum {
	MAX_GROUP_DEPTH = 8
};

/* The tables that enclose a benchmark, innermost first. The last is the file itself. */
struct scope {
	const struct toml_node *table;
	const char *key;
	const struct scope *outer;
	int depth;
};

static bool is_array_of_tables(const struct toml_node *node)
{
	if (node->kind != TOML_ARRAY || !node->children->len)
		return false;
	for (size_t i = 0; i < node->children->len; i++)
		if (((struct toml_node *)node->children->pdata[i])->kind != TOML_TABLE)
			return false;
	return true;
}

static bool holds_benchmarks(const struct toml_node *node)
{
	static const char *const reserved[] = { "command", "cwd", "env", "params", NULL };
	return !g_strv_contains(reserved, node->key) &&
	       (node->kind == TOML_TABLE || is_array_of_tables(node));
}

/* [Env] would otherwise run as a benchmark, and leave the others without its variables. */
static bool check_table_name(const struct toml_node *node, struct origin origin, GError **error)
{
	static const struct {
		const char *typed, *meant;
	} slips[] = {
		{ "env", "env" },	{ "envs", "env" },     { "environment", "env" },
		{ "params", "params" }, { "param", "params" }, { "parameters", "params" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(slips); i++)
		if (node->kind == TOML_TABLE && g_ascii_strcasecmp(node->key, slips[i].typed) == 0)
			return origin_fail(origin, error,
					   "did you mean \"%s\"? For a benchmark of "
					   "this name, write [[%s]]",
					   slips[i].meant, node->key);
	return true;
}

static bool read_scope(struct benchmark *benchmark, const char *file, const struct scope *scope,
		       GError **error)
{
	if (scope->outer) {
		if (!read_scope(benchmark, file, scope->outer, error))
			return false;
		g_autofree char *outer = benchmark->table;
		g_autofree char *own = g_utf8_strdown(scope->key, -1);
		benchmark->table = outer ? g_strjoin("-", outer, own, NULL) : g_strdup(own);
	}
	for (size_t i = 0; i < scope->table->children->len; i++) {
		const struct toml_node *node = scope->table->children->pdata[i];
		if (!holds_benchmarks(node) && !benchmark_read_key(benchmark, file, node, error))
			return false;
	}
	return true;
}

static bool add_benchmark(GPtrArray *benchmarks, const char *file, const struct scope *scope,
			  GError **error)
{
	struct benchmark *benchmark = benchmark_new();
	g_ptr_array_add(benchmarks, benchmark);
	benchmark->origin = (struct origin){ file, scope->table->line, scope->key };
	if (benchmarks->len > MAX_CONFIGURATIONS)
		return origin_fail(benchmark->origin, error,
				   "a config may have %d benchmarks at most; split it",
				   MAX_CONFIGURATIONS);
	return read_scope(benchmark, file, scope, error);
}

/* Below the top, a table with both keys and tables could be one benchmark or several. */
static bool check_group(const struct scope *scope, struct origin inner, GError **error)
{
	if (scope->depth == MAX_GROUP_DEPTH)
		return origin_fail(inner, error, "tables may nest %d deep at most",
				   MAX_GROUP_DEPTH);
	for (size_t i = 0; scope->outer && i < scope->table->children->len; i++)
		if (!holds_benchmarks(scope->table->children->pdata[i]))
			return origin_fail(
				inner, error,
				"the only tables within the benchmark \"%s\" are "
				"env and params; make this one of those, or a benchmark of its own",
				scope->key);
	return true;
}

static bool add_scope(GPtrArray *benchmarks, const char *file, const struct scope *scope,
		      GError **error)
{
	bool is_group = false;
	for (size_t i = 0; i < scope->table->children->len; i++) {
		const struct toml_node *node = scope->table->children->pdata[i];
		if (!holds_benchmarks(node))
			continue;
		struct origin origin = { file, node->line, node->key };
		if (!check_table_name(node, origin, error) ||
		    (!is_group && !check_group(scope, origin, error)))
			return false;
		is_group = true;

		bool single = node->kind == TOML_TABLE;
		for (size_t j = 0; j < (single ? 1 : node->children->len); j++) {
			struct scope inner = { single ? node : node->children->pdata[j], node->key,
					       scope, scope->depth + 1 };
			if (!add_scope(benchmarks, file, &inner, error))
				return false;
		}
	}
	return is_group || add_benchmark(benchmarks, file, scope, error);
}

static int compare_lines(const void *left, const void *right)
{
	const struct benchmark *const *first = left, *const *second = right;
	return (int)(*first)->origin.line - (int)(*second)->origin.line;
}

bool config_add_benchmarks(GPtrArray *benchmarks, const char *file, const struct toml_node *root,
			   GError **error)
{
	if (!add_scope(benchmarks, file, &(struct scope){ .table = root }, error))
		return false;
	/* The tables of [[a]] and [[b]] may alternate. */
	g_ptr_array_sort(benchmarks, compare_lines);
	return true;
}
