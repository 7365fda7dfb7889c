#include "plan/config.h"

#include <string.h>

enum {
	MAX_GROUP_DEPTH = 8,
	MAX_CONFIGURATIONS = 10000,
	MAX_EXPANDED_MIB = 64,
};

struct search {
	const char *file;
	GPtrArray *benchmarks;
	double configurations,
		bytes; /* of the benchmarks found so far, once their parameters are expanded */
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
	static const char *const reserved[] = {
		"command", "cwd", "env", "params", "capture", NULL
	};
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

static bool add_benchmark(struct search *search, struct benchmark *benchmark, GError **error)
{
	g_ptr_array_add(search->benchmarks, benchmark);
	double count = benchmark_configuration_count(benchmark);
	search->configurations += count;
	search->bytes += count * (double)benchmark_configuration_bytes(benchmark);
	if (search->configurations > MAX_CONFIGURATIONS)
		return origin_fail(benchmark->origin, error,
				   "tables and parameters multiply to more than %d "
				   "configurations; list fewer values, or split the config",
				   MAX_CONFIGURATIONS);
	if (search->bytes > MAX_EXPANDED_MIB << 20)
		return origin_fail(benchmark->origin, error,
				   "the configurations multiply to more than %d MiB "
				   "of text; keep long values in files, or split the config",
				   MAX_EXPANDED_MIB);
	return true;
}

static bool add_table(struct search *search, const struct toml_node *table, struct benchmark *taken,
		      int depth, GError **error);

/* `node` is a table, or an array of them. */
static bool add_inner_tables(struct search *search, const struct toml_node *node,
			     const struct benchmark *outer, int depth, GError **error)
{
	struct origin origin = { search->file, node->line, node->key };
	if (depth > MAX_GROUP_DEPTH)
		return origin_fail(origin, error, "tables may nest %d deep at most",
				   MAX_GROUP_DEPTH);
	g_autofree char *name = g_utf8_strdown(node->key, -1);
	bool single = node->kind == TOML_TABLE;
	for (size_t i = 0; i < (single ? 1 : node->children->len); i++) {
		const struct toml_node *table = single ? node : node->children->pdata[i];
		struct benchmark *inner = benchmark_inherit(outer);
		inner->table =
			outer->table ? g_strjoin("-", outer->table, name, NULL) : g_strdup(name);
		inner->origin = (struct origin){ search->file, table->line, node->key };
		if (!add_table(search, table, inner, depth, error))
			return false;
	}
	return true;
}

static bool add_table(struct search *search, const struct toml_node *table, struct benchmark *taken,
		      int depth, GError **error)
{
	g_autoptr(Benchmark) benchmark = taken;
	g_autoptr(GPtrArray) inner = g_ptr_array_new();
	for (size_t i = 0; i < table->children->len; i++) {
		struct toml_node *node = table->children->pdata[i];
		if (holds_benchmarks(node))
			g_ptr_array_add(inner, node);
		else if (!benchmark_read_key(benchmark, search->file, node, error))
			return false;
	}
	if (!inner->len)
		return add_benchmark(search, g_steal_pointer(&benchmark), error);

	for (size_t i = 0; i < inner->len; i++) {
		const struct toml_node *node = inner->pdata[i];
		struct origin origin = { search->file, node->line, node->key };
		if (!check_table_name(node, origin, error))
			return false;
		/*
		 * Below the top, a table with both keys and tables could be one benchmark or
		 * several.
		 */
		if (depth && inner->len < table->children->len)
			return origin_fail(origin, error,
					   "the only tables within the benchmark \"%s\" are "
					   "env, params and capture; make this one of those, or a "
					   "benchmark of its own",
					   benchmark->origin.key);
		if (!add_inner_tables(search, node, benchmark, depth + 1, error))
			return false;
	}
	return true;
}

static int compare_lines(const void *left, const void *right)
{
	const struct benchmark *const *first = left, *const *second = right;
	return (int)(*first)->origin.line - (int)(*second)->origin.line;
}

bool config_add_benchmarks(GPtrArray *benchmarks, const char *file, const struct toml_node *root,
			   GError **error)
{
	struct benchmark *top = benchmark_new();
	top->origin.file = file;
	if (!add_table(&(struct search){ file, benchmarks }, root, top, 0, error))
		return false;
	/* The tables of [[a]] and [[b]] may alternate. */
	g_ptr_array_sort(benchmarks, compare_lines);
	return true;
}
