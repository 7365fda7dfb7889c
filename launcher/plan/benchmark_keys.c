/* What each key of a config's table means. */
#include "base/quoting.h"
#include "plan/benchmark.h"

#include <string.h>

enum {
	MAX_PARAMETERS = 256,
	MAX_VARIABLES = 1024,
	LONGEST_KEY = 128,
};

static struct origin origin_of(const char *file, const struct toml_node *node)
{
	return (struct origin){ file, node->line, node->key };
}

/* The texts of a single value or of an array of them. They belong to the tree. */
static const char **texts_of(const struct toml_node *node, struct origin origin, GError **error)
{
	if (node->kind == TOML_TABLE) {
		origin_fail(origin, error, "a table is not a value; give a number, text or a list");
		return NULL;
	}
	size_t count = node->children ? node->children->len : 1;
	g_autofree const char **texts = g_new0(const char *, count + 1);
	for (size_t i = 0; i < count; i++) {
		const struct toml_node *value = node->children ? node->children->pdata[i] : node;
		if (!(texts[i] = value->text)) {
			origin_fail(origin, error,
				    "a list may hold only numbers and text; flatten it");
			return NULL;
		}
	}
	if (!count) {
		origin_fail(origin, error, "the list is empty; give at least one value");
		return NULL;
	}
	return g_steal_pointer(&texts);
}

static bool read_single(const struct toml_node *node, struct origin origin, const char **text,
			GError **error)
{
	*text = node->text;
	return *text || origin_fail(origin, error, "give one value here, such as \"text\"");
}

static bool read_captures(struct benchmark *benchmark, const struct run_option *option,
			  const struct toml_node *table, struct origin origin, GError **error)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	for (size_t i = 0; i < table->children->len; i++) {
		const struct toml_node *node = table->children->pdata[i];
		const char *pattern;
		if (!read_single(node, origin_of(origin.file, node), &pattern, error))
			return false;
		g_string_append_printf(lines, "%s%s=%s", i ? option_separator(option) : "",
				       node->key, pattern);
	}
	benchmark_assign(benchmark, option, lines->str, origin);
	return true;
}

static bool read_option(struct benchmark *benchmark, const struct run_option *option,
			const struct toml_node *node, struct origin origin, GError **error)
{
	if (strcmp(option->flag.name, "config") == 0)
		return origin_fail(origin, error,
				   "a config cannot name another config; put a parameter of this "
				   "name under [params]");
	if (option->kind == OPTION_CAPTURES && node->kind == TOML_TABLE)
		return read_captures(benchmark, option, node, origin, error);
	g_autofree const char **texts = texts_of(node, origin, error);
	if (!texts)
		return false;
	bool are_words = option->kind == OPTION_COMMAND && !node->text;
	if (texts[1] && !are_words && !option_takes_list(option))
		return origin_fail(origin, error,
				   "this option takes one value; write a table for each, "
				   "or put a parameter of your own under [params]");
	g_autofree char *text = are_words ? quote_for_shell(texts)
					  : g_strjoinv(option_separator(option), (char **)texts);
	benchmark_assign(benchmark, option, text, origin);
	return true;
}

static bool check_distinct(const char **texts, struct origin origin, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (; *texts; texts++)
		if (!g_hash_table_add(seen, (void *)*texts))
			return origin_fail(origin, error,
					   "%s is listed twice; list it once, and use \"repeat\"",
					   *texts);
	return true;
}

static bool read_parameter(struct benchmark *benchmark, struct parameter parameter, GError **error)
{
	const char *key = parameter.node->key;
	if (strlen(key) > LONGEST_KEY)
		return origin_fail(parameter.origin, error, "a key may have %d bytes at most",
				   LONGEST_KEY);
	if (strcmp(key, "threads") == 0 || strcmp(key, "time") == 0)
		return origin_fail(
			parameter.origin, error,
			"{%s} stands for the option; move it out of params, or rename it", key);
	g_autofree const char **texts = texts_of(parameter.node, parameter.origin, error);
	if (!texts || !check_distinct(texts, parameter.origin, error))
		return false;

	for (const char **text = texts; *text; text++)
		parameter.longest_value = MAX(parameter.longest_value, strlen(*text));

	GArray *parameters = benchmark->parameters;
	const struct parameter *earlier = benchmark_parameter(benchmark, key);
	if (earlier)
		g_array_remove_index(parameters, earlier - (struct parameter *)parameters->data);
	if (parameters->len == MAX_PARAMETERS)
		return origin_fail(parameter.origin, error,
				   "a benchmark may have %d parameters at most", MAX_PARAMETERS);
	g_array_append_val(parameters, parameter);
	return true;
}

static bool read_params(struct benchmark *benchmark, const struct toml_node *table,
			struct origin origin, GError **error)
{
	if (table->kind != TOML_TABLE)
		return origin_fail(origin, error, "write a table: params = { size = [1, 2] }");
	for (size_t i = 0; i < table->children->len; i++) {
		const struct toml_node *node = table->children->pdata[i];
		struct parameter parameter = { node, origin_of(origin.file, node),
					       .declared = true };
		if (!read_parameter(benchmark, parameter, error))
			return false;
	}
	return true;
}

static bool read_env(struct benchmark *benchmark, const struct toml_node *table,
		     struct origin origin, GError **error)
{
	if (table->kind != TOML_TABLE)
		return origin_fail(origin, error, "write a table: env = { NAME = \"value\" }");
	if (benchmark->env->len + table->children->len > MAX_VARIABLES)
		return origin_fail(origin, error, "set %d variables at most", MAX_VARIABLES);
	for (size_t i = 0; i < table->children->len; i++) {
		const struct toml_node *node = table->children->pdata[i];
		struct variable variable = { node->key, node->text, origin_of(origin.file, node) };
		if (!*variable.name || strchr(variable.name, '='))
			return origin_fail(
				variable.origin, error,
				"a variable's name cannot be empty or hold \"=\"; rename it");
		if (!variable.value)
			return origin_fail(
				variable.origin, error,
				"a variable takes one value; to "
				"sweep it, make the list a parameter and write \"{KEY}\" here");
		g_array_append_val(benchmark->env, variable);
	}
	return true;
}

static bool read_command(struct benchmark *benchmark, const struct toml_node *node,
			 struct origin origin, GError **error)
{
	g_clear_pointer(&benchmark->command, g_strfreev);
	benchmark->command_origin = origin;
	if (!node->text) {
		g_autofree const char **words = texts_of(node, origin, error);
		benchmark->command = g_strdupv((char **)words);
		return words != NULL;
	}
	g_autoptr(GError) problem = NULL;
	benchmark->command = command_line_split(node->text, &problem);
	return benchmark->command || origin_fail(origin, error, "%s", problem->message);
}

bool benchmark_read_key(struct benchmark *benchmark, const char *file, const struct toml_node *node,
			GError **error)
{
	struct origin origin = origin_of(file, node);
	if (strcmp(node->key, "name") == 0)
		return read_single(node, origin, &benchmark->name, error);
	if (strcmp(node->key, "cwd") == 0) {
		benchmark->cwd_origin = origin;
		return read_single(node, origin, &benchmark->cwd, error);
	}
	if (strcmp(node->key, "command") == 0)
		return read_command(benchmark, node, origin, error);
	if (strcmp(node->key, "env") == 0)
		return read_env(benchmark, node, origin, error);
	if (strcmp(node->key, "params") == 0)
		return read_params(benchmark, node, origin, error);
	const struct run_option *option = option_named(node->key);
	if (option)
		return read_option(benchmark, option, node, origin, error);
	return read_parameter(benchmark, (struct parameter){ node, origin }, error);
}
