#include "plan/dry_run.h"

#include "base/quoting.h"
#include "flamegraph/printable.h"
#include "plan/settings.h"

#include <stdlib.h>
#include <string.h>

G_GNUC_PRINTF(2, 3) static void print_line(FILE *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *safe = printable(line);
	fprintf(out, "%s\n", safe);
}

static char *quote_word(const char *word)
{
	return quote_for_shell((const char *[]){ word, NULL });
}

static int compare_words(const void *first, const void *second)
{
	return strcmp(*(char *const *)first, *(char *const *)second);
}

/* The variables of thread pools all repeat SHUMAI_THREAD_CNT, unless the config sets them. */
static bool worth_showing(const struct configuration *configuration, const char *name)
{
	return g_str_has_prefix(name, "SHUMAI_") || g_environ_getenv(configuration->env, name);
}

static void print_point(FILE *out, const struct configuration *configuration, int threads)
{
	g_autoptr(GString) line = g_string_new(NULL);
	if (configuration->cwd) {
		g_autofree char *folder = quote_word(configuration->cwd);
		g_string_append_printf(line, "cd %s && ", folder);
	}
	g_auto(GStrv) env = configuration_add_variables(configuration, threads, g_new0(char *, 1));
	qsort(env, g_strv_length(env), sizeof(*env), compare_words);
	for (char **entry = env; *entry; entry++) {
		g_auto(GStrv) sides = g_strsplit(*entry, "=", 2);
		g_autofree char *value = quote_word(sides[1]);
		if (worth_showing(configuration, sides[0]))
			g_string_append_printf(line, "%s=%s ", sides[0], value);
	}
	g_auto(GStrv) command = configuration_command(configuration, threads);
	g_autofree char *words = quote_for_shell((const char **)command);
	print_line(out, "  %s%s", line->str, words);
}

static void print_load(FILE *out, const struct configuration *configuration, int threads)
{
	if (!configuration->settings.load)
		return;
	g_auto(GStrv) command =
		configuration_client_command(configuration, threads, configuration->settings.load);
	g_autofree char *words = quote_for_shell((const char **)command);
	print_line(out, "    %s", words);
}

static void print_configuration(FILE *out, const struct plan *plan,
				const struct configuration *configuration)
{
	print_line(out, "%s, %d run%s each", configuration->name, configuration->settings.repeat,
		   configuration->settings.repeat == 1 ? "" : "s");
	const cJSON *option;
	cJSON_ArrayForEach(
		option, cJSON_GetObjectItemCaseSensitive(configuration->description, "options")) {
		g_autofree char *value = cJSON_PrintUnformatted(option);
		print_line(out, "  # %s = %s", option->string, value);
	}
	if (plan->pid)
		print_line(out, "  # attach to process %d", plan->pid);
	bool one_server = configuration->settings.load && !configuration->server_takes_count;
	for (size_t i = 0; i < configuration->thread_counts->len; i++) {
		int threads = g_array_index(configuration->thread_counts, int, i);
		if (!plan->pid && !(one_server && i))
			print_point(out, configuration, threads);
		print_load(out, configuration, threads);
	}
}

void dry_run_print(const struct plan *plan, FILE *out)
{
	size_t runs = 0, warmups = 0, profiled = 0;
	bool open_ended = false, may_profile_more = false;
	for (size_t i = 0; i < plan->configurations->len; i++) {
		const struct configuration *configuration = plan->configurations->pdata[i];
		print_configuration(out, plan, configuration);
		runs += (size_t)configuration->settings.repeat * configuration->thread_counts->len;
		warmups +=
			(size_t)configuration->settings.warmup * configuration->thread_counts->len;
		profiled += (size_t)settings_least_profiled_runs(&configuration->settings) *
			    configuration->thread_counts->len;
		may_profile_more |= configuration->settings.profile_runs == PROFILE_RUNS_AUTO &&
				    configuration->settings.repeat > 1;
		open_ended |= configuration->settings.precision > 0;
	}
	if (profiled)
		print_line(out, "%s%zu profiled run%s besides the timed ones",
			   may_profile_more ? "At least " : "", profiled, profiled == 1 ? "" : "s");
	g_autofree char *before =
		warmups ? g_strdup_printf(" after %zu to warm up", warmups) : g_strdup("");
	print_line(out, "%u configuration%s, %s%zu run%s%s, into %s", plan->configurations->len,
		   plan->configurations->len == 1 ? "" : "s", open_ended ? "at least " : "", runs,
		   runs == 1 ? "" : "s", before, plan->output);
}
