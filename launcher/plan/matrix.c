#include "plan/matrix.h"

#include "plan/configuration.h"
#include "plan/names.h"
#include "plan/placeholders.h"
#include "plan/settings.h"

enum {
	MAX_POINTS = 100000
};

static bool check_variables_distinct(const struct benchmark *benchmark, GError **error)
{
	g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t i = 0; i < benchmark->parameters->len; i++) {
		const struct parameter *one = benchmark_parameter_at(benchmark, i);
		g_autofree char *variable = parameter_variable(one->node->key);
		const char *other = g_hash_table_lookup(keys, variable);
		if (other)
			return origin_fail(one->origin, error,
					   "it and \"%s\" would both set %s; "
					   "rename one",
					   other, variable);
		g_hash_table_insert(keys, g_steal_pointer(&variable), one->node->key);
	}
	return true;
}

static bool check_target(const struct benchmark *benchmark, const struct plan *plan, GError **error)
{
	if (plan->pid && benchmark->command)
		return origin_fail(
			benchmark->command_origin, error,
			"--pid attaches to a running process; give it or a command, not both");
	if (!plan->pid && !benchmark->command)
		return origin_fail(benchmark->origin, error,
				   "nothing to run; give a command after "
				   "the options, or as \"command\" in the config");
	return true;
}

/* The value of each parameter in one configuration, up to a NULL. The last parameter changes
 * fastest. */
static const struct toml_node **values_at_index(const struct benchmark *benchmark, size_t index)
{
	const struct toml_node **values =
		g_new0(const struct toml_node *, benchmark->parameters->len + 1);
	for (size_t i = benchmark->parameters->len; i-- > 0;) {
		const struct parameter *one = benchmark_parameter_at(benchmark, i);
		values[i] = parameter_value(one, index % parameter_value_count(one));
		index /= parameter_value_count(one);
	}
	return values;
}

static char *target_name(const struct benchmark *benchmark, const struct plan *plan)
{
	if (benchmark->command)
		return g_path_get_basename(benchmark->command[0]);
	g_autofree char *path = g_strdup_printf("/proc/%d/comm", plan->pid);
	char *name;
	return g_file_get_contents(path, &name, NULL, NULL) ? g_strchomp(name)
							    : g_strdup("process");
}

static char *configuration_name(const struct benchmark *benchmark, const struct plan *plan,
				const struct toml_node **values)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	if (benchmark->table)
		g_strv_builder_add(builder, benchmark->table);
	if (benchmark->name && *benchmark->name)
		g_strv_builder_add(builder, benchmark->name);
	if (!benchmark->table && !benchmark->name) {
		g_autofree char *target = target_name(benchmark, plan);
		g_strv_builder_add(builder, target);
	}
	for (size_t i = 0; values[i]; i++)
		if (parameter_value_count(benchmark_parameter_at(benchmark, i)) > 1)
			g_strv_builder_add(builder, values[i]->text);
	g_auto(GStrv) parts = g_strv_builder_end(builder);
	g_autofree char *name = g_strjoinv("-", parts);
	return g_utf8_make_valid(name, -1);
}

static bool expand_benchmark(struct plan *plan, const struct benchmark *benchmark,
			     struct names *names, size_t *points, GError **error)
{
	g_auto(Settings) settings = { 0 };
	if (!settings_read(&settings, benchmark, plan, error) ||
	    !check_target(benchmark, plan, error) || !check_variables_distinct(benchmark, error) ||
	    !placeholders_check(benchmark, &settings, error))
		return false;
	size_t count = (size_t)benchmark_configuration_count(benchmark);
	*points += count * MAX(settings.threads->len, 1);
	if (*points > MAX_POINTS)
		return origin_fail(benchmark->origin, error,
				   "configurations and thread counts multiply "
				   "to more than %d; list fewer, or split the config",
				   MAX_POINTS);
	for (size_t index = 0; index < count; index++) {
		g_autofree const struct toml_node **values = values_at_index(benchmark, index);
		g_autofree char *wanted = configuration_name(benchmark, plan, values);
		g_autofree char *name = names_claim(names, wanted);
		struct configuration *configuration =
			configuration_new(benchmark, &settings, name, values);
		configuration->file_name = names_claim_file(names, name);
		g_ptr_array_add(plan->configurations, configuration);
	}
	return true;
}

bool matrix_expand(struct plan *plan, const GPtrArray *benchmarks, GError **error)
{
	if (!placeholders_check_unused(benchmarks, error))
		return false;
	g_autoptr(Names) names = names_new();
	size_t points = 0;
	for (size_t i = 0; i < benchmarks->len; i++)
		if (!expand_benchmark(plan, benchmarks->pdata[i], names, &points, error))
			return false;
	return true;
}
