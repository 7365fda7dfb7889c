#include "plan/placeholders.h"

#include "base/nearest.h"

#include <string.h>

/* Shorter keys are not checked for typos, since any two of them differ by about one edit. */
enum {
	SHORTEST_WITH_TYPOS = 4
};

/* The key of the next innermost pair of braces, or NULL. Moves `cursor` to its opening brace. */
static char *next_key(const char **cursor)
{
	for (const char *open = *cursor; (open = strchr(open, '{')); open++) {
		size_t length = strcspn(open + 1, "{}");
		if (open[1 + length] == '}') {
			*cursor = open;
			return g_strndup(open + 1, length);
		}
	}
	return NULL;
}

char *placeholders_replace(const char *text, GHashTable *values)
{
	GString *result = g_string_new(NULL);
	const char *cursor = text;
	for (char *key; (key = next_key(&cursor)); g_free(key)) {
		const char *value = g_hash_table_lookup(values, key);
		if (value) {
			g_string_append_len(result, text, cursor - text);
			g_string_append(result, value);
			text = cursor + strlen(key) + 2;
		}
		cursor++;
	}
	g_string_append(result, text);
	return g_string_free(result, false);
}

bool placeholders_reach_target(const struct benchmark *benchmark, const char *key)
{
	g_autofree char *placeholder = g_strconcat("{", key, "}", NULL);
	for (char **word = benchmark->command; word && *word; word++)
		if (strstr(*word, placeholder))
			return true;
	for (size_t i = 0; i < benchmark->env->len; i++)
		if (strstr(g_array_index(benchmark->env, struct variable, i).value, placeholder))
			return true;
	return benchmark->cwd && strstr(benchmark->cwd, placeholder);
}

static const char *const client_options[] = { "load", "ready" };

bool placeholders_use(const struct benchmark *benchmark, const char *key)
{
	g_autofree char *placeholder = g_strconcat("{", key, "}", NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(client_options); i++) {
		const struct assignment *given = benchmark_assignment(benchmark, client_options[i]);
		if (given && strstr(given->text, placeholder))
			return true;
	}
	return placeholders_reach_target(benchmark, key);
}

struct text_check {
	const struct benchmark *benchmark;
	const struct settings *settings;
	struct origin origin;
	bool in_shell;
};

static bool within(size_t typos, const char *key, const char *name)
{
	return strlen(key) <= strlen(name) + typos && strlen(name) <= strlen(key) + typos &&
	       name_distance(key, name) <= typos;
}

/* Other braces stay as typed, but not {thread} while nothing uses {threads}. */
static bool check_no_typo(const struct text_check *check, const char *key, const char *known,
			  GError **error)
{
	if (strlen(known) < SHORTEST_WITH_TYPOS || !within(1, key, known) ||
	    placeholders_use(check->benchmark, known))
		return true;
	return origin_fail(check->origin, error, "{%s} is no placeholder; did you mean {%s}?", key,
			   known);
}

static bool check_unknown_key(const struct text_check *check, const char *key, GError **error)
{
	if (option_named(key))
		return origin_fail(
			check->origin, error,
			"{%s} names an option, which is not handed to "
			"the target; put a parameter of this name under [params] in a config",
			key);
	for (size_t i = 0; i < check->benchmark->parameters->len; i++)
		if (!check_no_typo(check, key,
				   benchmark_parameter_at(check->benchmark, i)->node->key, error))
			return false;
	return !check->settings->threads->len || check_no_typo(check, key, "threads", error);
}

static bool check_key(const struct text_check *check, const char *key, GError **error)
{
	bool is_threads = strcmp(key, "threads") == 0;
	bool is_parameter = benchmark_parameter(check->benchmark, key) != NULL;
	bool is_name = strcmp(key, "name") == 0;
	if (check->in_shell) {
		if (!is_threads && !is_parameter && !(is_name && check->benchmark->name))
			return true;
		g_autofree char *variable =
			is_threads ? g_strdup("SHUMAI_THREAD_CNT") : parameter_variable(key);
		return origin_fail(check->origin, error,
				   "{%s} is not replaced in a shell command; "
				   "write \"$%s\"",
				   key, variable);
	}
	bool has_clients = check->settings->clients->len;
	if (strcmp(key, "clients") == 0 && !is_parameter)
		return has_clients || origin_fail(check->origin, error,
						  "{clients} has no value; give --clients, or "
						  "\"clients\" in the config");
	if (is_threads && (has_clients || !check->settings->threads->len))
		return origin_fail(check->origin, error,
				   "{threads} has no value; give --threads, "
				   "or \"threads\" in the config");
	if (is_name && !is_parameter && !check->benchmark->name && check->origin.file)
		return origin_fail(check->origin, error,
				   "{name} has no value; give the benchmark a \"name\"");
	return is_threads || is_parameter || is_name || strcmp(key, "time") == 0 ||
	       check_unknown_key(check, key, error);
}

/* In a shell, "${rows}" would become "$1500000", which is "$1" and then "500000". */
static bool check_shell_variable(const struct text_check *check, const char *key, GError **error)
{
	bool is_replaced = benchmark_parameter(check->benchmark, key) || strcmp(key, "time") == 0 ||
			   (strcmp(key, "name") == 0 && check->benchmark->name) ||
			   (strcmp(key, "threads") == 0 && check->settings->threads->len) ||
			   (strcmp(key, "clients") == 0 && check->settings->clients->len);
	return check->in_shell || !is_replaced ||
	       origin_fail(check->origin, error,
			   "${%s} would keep its $ before the value; write {%s} for the value, $%s "
			   "for a variable of the shell, or $({%s}) for a field of awk",
			   key, key, key, key);
}

static bool check_text(const struct text_check *check, const char *text, GError **error)
{
	for (const char *cursor = text; cursor; cursor++) {
		g_autofree char *key = next_key(&cursor);
		if (!key)
			break;
		bool is_shell_variable = cursor > text && cursor[-1] == '$';
		if (!(is_shell_variable ? check_shell_variable : check_key)(check, key, error))
			return false;
	}
	return true;
}

static bool check_option(struct text_check check, const char *option, GError **error)
{
	const struct assignment *assignment = benchmark_assignment(check.benchmark, option);
	if (!assignment)
		return true;
	check.origin = assignment->origin;
	check.in_shell = assignment->option->kind != OPTION_COMMAND;
	return check_text(&check, assignment->text, error);
}

bool placeholders_check(const struct benchmark *benchmark, const struct settings *settings,
			GError **error)
{
	struct text_check check = { benchmark, settings, benchmark->command_origin };
	for (char **word = benchmark->command; word && *word; word++)
		if (!check_text(&check, *word, error))
			return false;
	for (size_t i = 0; i < benchmark->env->len; i++) {
		const struct variable *variable =
			&g_array_index(benchmark->env, struct variable, i);
		check.origin = variable->origin;
		if (!check_text(&check, variable->value, error))
			return false;
	}
	return check_option(check, "load", error) && check_option(check, "ready", error) &&
	       check_option(check, "setup", error) && check_option(check, "teardown", error);
}

static char *key_probably_meant(const char *key)
{
	/* "end", "game" and "param" are fair names for a parameter. */
	static const struct {
		const char *key;
		size_t typos;
	} others[] = {
		{ "command", 1 }, { "name", 0 }, { "env", 0 }, { "cwd", 0 }, { "params", 0 }
	};
	for (size_t typos = 0; typos <= 1; typos++)
		for (const struct run_option *option = run_options; option->flag.name; option++)
			if (within(typos, key, option->flag.name))
				return option_key(option);
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		if (within(others[i].typos, key, others[i].key))
			return g_strdup(others[i].key);
	return NULL;
}

/* A key at the top of the file is in every benchmark, and one that uses it is enough. */
static GHashTable *nodes_in_use(const GPtrArray *benchmarks)
{
	GHashTable *used = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < benchmarks->len; i++) {
		const struct benchmark *benchmark = benchmarks->pdata[i];
		for (size_t j = 0; j < benchmark->parameters->len; j++) {
			const struct parameter *parameter = benchmark_parameter_at(benchmark, j);
			if (parameter->declared ||
			    placeholders_use(benchmark, parameter->node->key))
				g_hash_table_add(used, (void *)parameter->node);
		}
	}
	return used;
}

bool placeholders_check_unused(const GPtrArray *benchmarks, GError **error)
{
	g_autoptr(GHashTable) used = nodes_in_use(benchmarks);
	g_autoptr(GHashTable) judged = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < benchmarks->len; i++) {
		const struct benchmark *benchmark = benchmarks->pdata[i];
		for (size_t j = 0; j < benchmark->parameters->len; j++) {
			const struct parameter *parameter = benchmark_parameter_at(benchmark, j);
			char *key = parameter->node->key;
			if (g_hash_table_contains(used, parameter->node) ||
			    !g_hash_table_add(judged, key))
				continue;
			g_autofree char *meant = key_probably_meant(key);
			if (meant)
				return origin_fail(parameter->origin, error,
						   "did you mean \"%s\"? If it is "
						   "a parameter of your own, put it under [params]",
						   meant);
		}
	}
	return true;
}
