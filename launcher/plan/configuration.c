#include "plan/configuration.h"

#include "base/quoting.h"
#include "plan/placeholders.h"
#include "plan/settings.h"

#include <math.h>
#include <sched.h>
#include <string.h>

/* Whole numbers from here on lose digits as a JSON reader's double. */
#define FIRST_INEXACT_INTEGER 1e15

/* Runtimes that size their thread pool from a variable. */
static const char *const thread_variables[] = {
	"SHUMAI_THREAD_CNT", "OMP_NUM_THREADS",	     "RAYON_NUM_THREADS",
	"GOMAXPROCS",	     "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
	"BLIS_NUM_THREADS",  "NUMEXPR_NUM_THREADS",  "JULIA_NUM_THREADS",
};

static cJSON *describe_value(const struct toml_node *value)
{
	if (value->kind == TOML_BOOLEAN)
		return cJSON_CreateBool(strcmp(value->text, "true") == 0);
	double number = value->kind == TOML_NUMBER ? g_ascii_strtod(value->text, NULL) : NAN;
	bool is_exact = fabs(number) < FIRST_INEXACT_INTEGER ||
			(isfinite(number) && strpbrk(value->text, ".eE"));
	return is_exact ? cJSON_CreateNumber(number) : cJSON_CreateString(value->text);
}

static void take_values(struct configuration *configuration, const struct benchmark *benchmark,
			const struct toml_node *const *values)
{
	configuration->parameters = cJSON_CreateObject();
	configuration->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (benchmark->name)
		g_hash_table_insert(configuration->values, g_strdup("name"),
				    g_strdup(benchmark->name));
	for (size_t i = 0; values[i]; i++) {
		const char *key = benchmark_parameter_at(benchmark, i)->node->key;
		cJSON_AddItemToObject(configuration->parameters, key, describe_value(values[i]));
		g_hash_table_insert(configuration->values, g_strdup(key),
				    g_strdup(values[i]->text));
	}
}

static GStrv variables_of(const struct benchmark *benchmark)
{
	GStrv env = g_new0(char *, 1);
	for (size_t i = 0; i < benchmark->env->len; i++) {
		const struct variable *variable =
			&g_array_index(benchmark->env, struct variable, i);
		env = g_environ_setenv(env, variable->name, variable->value, true);
	}
	return env;
}

static cJSON *describe_words(GStrv words)
{
	cJSON *array = cJSON_CreateArray();
	for (; *words; words++) {
		g_autofree char *valid = g_utf8_make_valid(*words, -1);
		cJSON_AddItemToArray(array, cJSON_CreateString(valid));
	}
	return array;
}

static cJSON *describe(const struct configuration *configuration, const struct benchmark *benchmark)
{
	const struct settings *settings = &configuration->settings;
	cJSON *config = cJSON_CreateObject();
	cJSON *options = settings_describe(settings, benchmark);
	cJSON *threads =
		cJSON_DetachItemFromObjectCaseSensitive(options, settings_count_name(settings));
	cJSON_DeleteItemFromObjectCaseSensitive(options, "time");
	/* Control runs enter no statistic, so a sweep may be resumed with or without them. */
	cJSON_DeleteItemFromObjectCaseSensitive(options, "no_explain");

	cJSON_AddStringToObject(config, "name", configuration->name);
	cJSON_AddItemToObject(config, "threads", threads ? threads : cJSON_CreateArray());
	cJSON_AddNumberToObject(config, "time", settings->time);
	/* These say how often to measure, not what: results that differ in them can be joined. */
	static const char *const extent[] = { "repeat", "profile_runs", "precision", "budget" };
	for (size_t i = 0; i < G_N_ELEMENTS(extent); i++)
		cJSON_AddItemToObject(config, extent[i],
				      cJSON_DetachItemFromObjectCaseSensitive(options, extent[i]));
	cJSON_AddItemToObject(config, "command",
			      configuration->command ? describe_words(configuration->command)
						     : cJSON_CreateNull());
	cJSON_AddItemToObject(config, "env", describe_words(configuration->env));
	cJSON_AddItemToObject(config, "cwd",
			      configuration->cwd ? cJSON_CreateString(configuration->cwd)
						 : cJSON_CreateNull());
	cJSON_AddItemToObject(config, "options", options);
	cJSON_AddItemToObject(config, "params", cJSON_Duplicate(configuration->parameters, true));
	const cJSON *parameter;
	cJSON_ArrayForEach(parameter, configuration->parameters)
		if (!cJSON_GetObjectItemCaseSensitive(config, parameter->string))
			cJSON_AddItemToObject(config, parameter->string,
					      cJSON_Duplicate(parameter, false));
	return config;
}

static GHashTable *origins_of(const struct benchmark *benchmark)
{
	GHashTable *origins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for (size_t i = 0; i < benchmark->assignments->len; i++) {
		const struct assignment *one =
			&g_array_index(benchmark->assignments, struct assignment, i);
		g_hash_table_insert(origins, (void *)one->option->flag.name,
				    origin_describe(one->origin));
	}
	if (benchmark->command_origin.file)
		g_hash_table_insert(origins, "command", origin_describe(benchmark->command_origin));
	if (benchmark->cwd)
		g_hash_table_insert(origins, "cwd", origin_describe(benchmark->cwd_origin));
	return origins;
}

struct configuration *configuration_new(const struct benchmark *benchmark,
					const struct settings *settings, const char *name,
					const struct toml_node *const *values)
{
	struct configuration *configuration = g_new0(struct configuration, 1);
	configuration->name = g_strdup(name);
	settings_copy(&configuration->settings, settings);
	configuration->thread_counts = g_array_copy(settings->threads);
	if (!settings->threads->len)
		g_array_append_vals(configuration->thread_counts, &(int){ 0 }, 1);
	take_values(configuration, benchmark, values);
	configuration->command = g_strdupv(benchmark->command);
	configuration->env = variables_of(benchmark);
	if (benchmark->cwd)
		configuration->cwd = placeholders_replace(benchmark->cwd, configuration->values);
	configuration->uses_time = placeholders_use(benchmark, "time");
	configuration->server_takes_count =
		settings->clients->len ? placeholders_reach_target(benchmark, "clients")
				       : settings->threads->len > 0;
	configuration->origins = origins_of(benchmark);
	configuration->description = describe(configuration, benchmark);
	return configuration;
}

void configuration_free(struct configuration *configuration)
{
	g_free(configuration->name);
	g_free(configuration->file_name);
	settings_clear(&configuration->settings);
	g_array_unref(configuration->thread_counts);
	g_strfreev(configuration->command);
	g_strfreev(configuration->env);
	g_free(configuration->cwd);
	cJSON_Delete(configuration->parameters);
	cJSON_Delete(configuration->description);
	g_hash_table_unref(configuration->values);
	g_hash_table_unref(configuration->origins);
	g_free(configuration);
}

void configuration_take_side(struct configuration *configuration, const char *side)
{
	const char *load = configuration->settings.load;
	configuration->has_side = load && strstr(load, "{side}") &&
				  !g_hash_table_contains(configuration->values, "side");
	if (configuration->has_side)
		g_hash_table_insert(configuration->values, g_strdup("side"), g_strdup(side));
}

static GHashTable *values_at(const struct configuration *configuration, int threads)
{
	GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	GHashTableIter each;
	g_hash_table_iter_init(&each, configuration->values);
	for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);)
		g_hash_table_insert(values, key, g_strdup(value));

	char time[G_ASCII_DTOSTR_BUF_SIZE];
	g_ascii_formatd(time, sizeof(time), "%.12g", configuration->settings.time);
	g_hash_table_insert(values, "time", g_strdup(time));
	const char *key = settings_count_name(&configuration->settings);
	if (threads)
		g_hash_table_insert(values, (char *)key,
				    threads == EACH_THREAD_COUNT ? g_strdup_printf("{%s}", key)
								 : g_strdup_printf("%d", threads));
	return values;
}

/* Takes the words, and gives them back. */
static GStrv fill_in(const struct configuration *configuration, int threads, GStrv command)
{
	g_autoptr(GHashTable) values = values_at(configuration, threads);
	for (char **word = command; word && *word; word++) {
		g_autofree char *typed = *word;
		*word = placeholders_replace(typed, values);
	}
	return command;
}

GStrv configuration_command(const struct configuration *configuration, int threads)
{
	return fill_in(configuration, threads, g_strdupv(configuration->command));
}

GStrv configuration_client_command(const struct configuration *configuration, int threads,
				   const char *line)
{
	return fill_in(configuration, threads, command_line_split(line, NULL));
}

/*
 * LLVM's and Intel's OpenMP ask the kernel directly for the main thread's CPUs, and would bind all
 * threads to the one that --pin gave it. With that turned off they size their teams for the whole
 * machine, so they are also told how many CPUs there are to use.
 */
static GStrv leave_pinning_to_us(GStrv env)
{
	cpu_set_t allowed = { 0 };
	sched_getaffinity(0, sizeof allowed, &allowed);
	g_autofree char *count = g_strdup_printf("%d", CPU_COUNT(&allowed));
	env = g_environ_setenv(env, "OMP_NUM_THREADS", count, false);
	return g_environ_setenv(env, "KMP_AFFINITY", "disabled", true);
}

/* The config's own variables come last, so that they win. */
static GStrv add_variables(const struct configuration *configuration, int threads, bool sizes_pools,
			   GStrv env)
{
	g_autoptr(GHashTable) values = values_at(configuration, threads);
	for (size_t i = 0; sizes_pools && i < G_N_ELEMENTS(thread_variables); i++)
		env = g_environ_setenv(env, thread_variables[i],
				       g_hash_table_lookup(values, "threads"), true);
	if (configuration->settings.pin)
		env = leave_pinning_to_us(env);

	GHashTableIter each;
	g_hash_table_iter_init(&each, configuration->values);
	for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
		g_autofree char *variable = parameter_variable(key);
		env = g_environ_setenv(env, variable, value, true);
	}

	for (char **entry = configuration->env; *entry; entry++) {
		g_auto(GStrv) sides = g_strsplit(*entry, "=", 2);
		g_autofree char *value = placeholders_replace(sides[1], values);
		env = g_environ_setenv(env, sides[0], value, true);
	}
	return env;
}

GStrv configuration_add_variables(const struct configuration *configuration, int threads, GStrv env)
{
	return add_variables(configuration, threads,
			     threads && !configuration->settings.clients->len, env);
}

GStrv configuration_client_environment(const struct configuration *configuration, int threads)
{
	return add_variables(configuration, threads, false, g_get_environ());
}

GStrv configuration_environment(const struct configuration *configuration, int threads)
{
	return configuration_add_variables(configuration, threads, g_get_environ());
}

void configuration_blame(const struct configuration *configuration, const char *key, GError **error)
{
	const char *origin = g_hash_table_lookup(configuration->origins, key);
	if (origin)
		g_prefix_error(error, "%s: ", origin);
}
