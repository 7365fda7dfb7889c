#include "plan/plan.h"

#include "base/error.h"
#include "plan/cluster.h"
#include "plan/config.h"
#include "plan/config_file.h"
#include "plan/configuration.h"
#include "plan/matrix.h"
#include "plan/selection.h"
#include "plan/settings.h"

#include <string.h>

static GStrv own_command_line(int argc, char **argv, bool characterize)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_add(words, "shumai-exec");
	if (characterize)
		g_strv_builder_add(words, "characterize");
	for (int i = 1; i < argc; i++)
		g_strv_builder_add(words, argv[i]);
	return g_strv_builder_end(words);
}

static bool find_config(struct plan *plan, const GArray *given, GError **error)
{
	for (size_t i = 0; i < given->len; i++) {
		const struct given_flag *one = &g_array_index(given, struct given_flag, i);
		if (strcmp(one->flag->name, "config") != 0)
			continue;
		if (plan->config_path)
			return FAIL(error,
				    "--config is given twice; put the benchmarks in one file");
		plan->config_path = g_strdup(one->value);
	}
	return true;
}

static void assign_flag(struct benchmark *benchmark, const struct given_flag *given)
{
	const struct run_option *option = (const struct run_option *)given->flag;
	const struct assignment *earlier = benchmark_assignment(benchmark, option->flag.name);
	/* As with perf, `-e a -e b` counts both. */
	bool adds = (option->kind == OPTION_NAMES || option->kind == OPTION_CAPTURES) && earlier &&
		    !earlier->origin.file;
	g_autofree char *text =
		adds ? g_strjoin(option_separator(option), earlier->text, given->value, NULL)
		     : g_strdup(given->value ? given->value : "true");
	benchmark_assign(benchmark, option, text, (struct origin){ .key = option->flag.name });
}

static void apply_command_line(struct benchmark *benchmark, const GArray *given, GStrv command)
{
	for (size_t i = 0; i < given->len; i++) {
		const struct given_flag *one = &g_array_index(given, struct given_flag, i);
		if (strcmp(one->flag->name, "config") != 0)
			assign_flag(benchmark, one);
	}
	if (*command) {
		g_strfreev(benchmark->command);
		benchmark->command = g_strdupv(command);
		benchmark->command_origin = (struct origin){ .key = "the command" };
	}
}

static bool has_several_runs(const struct plan *plan)
{
	const struct configuration *first = plan->configurations->pdata[0];
	return settings_least_profiled_runs(&first->settings) || plan->configurations->len > 1 ||
	       first->thread_counts->len > 1 || first->settings.repeat > 1 ||
	       first->settings.warmup || first->settings.precision;
}

static bool add_configurations(struct plan *plan, const GArray *given, GStrv command,
			       GError **error)
{
	g_autoptr(TomlNode) root = NULL;
	g_autoptr(GPtrArray) benchmarks =
		g_ptr_array_new_with_free_func((GDestroyNotify)benchmark_free);
	if (!plan->config_path) {
		struct benchmark *only = benchmark_new();
		only->origin.key = "no command";
		g_ptr_array_add(benchmarks, only);
	} else if (!(plan->config_text = config_file_read(plan->config_path, error)) ||
		   !(root = config_file_parse(plan->config_path, plan->config_text, error)) ||
		   !config_add_benchmarks(benchmarks, plan->config_path, root, error)) {
		return false;
	}
	if (plan->config_text)
		plan->config_sha256 =
			g_compute_checksum_for_string(G_CHECKSUM_SHA256, plan->config_text, -1);
	for (size_t i = 0; i < benchmarks->len; i++)
		apply_command_line(benchmarks->pdata[i], given, command);
	return settings_read_whole_plan(plan, benchmarks, error) &&
	       matrix_expand(plan, benchmarks, error);
}

struct plan *plan_from_arguments(int argc, char **argv, bool characterize, GError **error)
{
	g_autoptr(Plan) plan = g_new0(struct plan, 1);
	plan->configurations = g_ptr_array_new_with_free_func((GDestroyNotify)configuration_free);
	plan->arguments = own_command_line(argc, argv, characterize);
	plan->characterize = characterize;
	plan->rank = plan->shard = -1;
	cluster_find_rank(plan);

	g_autoptr(GPtrArray) flags = g_ptr_array_new();
	options_add_flags(flags);
	g_auto(GStrv) command = NULL;
	g_autoptr(GArray) given =
		flags_scan(flags, argc, argv, OPERAND_ENDS_OPTIONS, &command, error);
	if (!given || !find_config(plan, given, error) ||
	    !add_configurations(plan, given, command, error))
		return NULL;
	plan->sweep = has_several_runs(plan);
	if (!selection_apply(plan, error) || !cluster_place_output(plan, error))
		return NULL;
	return g_steal_pointer(&plan);
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	g_ptr_array_unref(plan->configurations);
	g_free(plan->output);
	g_free(plan->config_path);
	g_free(plan->config_text);
	g_free(plan->config_sha256);
	g_strfreev(plan->arguments);
	g_free(plan);
}
