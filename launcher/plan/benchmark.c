#include "plan/benchmark.h"

#include "base/error.h"

#include <string.h>

enum {
	BYTES_AROUND_TEXT = 32, /* so that many short texts count too */
};

char *origin_describe(struct origin origin)
{
	if (!origin.file)
		return g_strconcat(option_named(origin.key) ? "--" : "", origin.key, NULL);
	if (!origin.key)
		return g_strdup(origin.file);
	return g_strdup_printf("%s: line %u: \"%s\"", origin.file, origin.line, origin.key);
}

bool origin_fail(struct origin origin, GError **error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *place = origin_describe(origin);
	return FAIL(error, "%s: %s", place, message);
}

static void clear_assignment(void *assignment)
{
	g_free(((struct assignment *)assignment)->text);
}

struct benchmark *benchmark_new(void)
{
	struct benchmark *benchmark = g_new0(struct benchmark, 1);
	benchmark->assignments = g_array_new(false, false, sizeof(struct assignment));
	g_array_set_clear_func(benchmark->assignments, clear_assignment);
	benchmark->parameters = g_array_new(false, false, sizeof(struct parameter));
	benchmark->env = g_array_new(false, false, sizeof(struct variable));
	return benchmark;
}

struct benchmark *benchmark_inherit(const struct benchmark *outer)
{
	struct benchmark *inner = benchmark_new();
	inner->name = outer->name;
	inner->cwd = outer->cwd;
	inner->cwd_origin = outer->cwd_origin;
	inner->command = g_strdupv(outer->command);
	inner->command_origin = outer->command_origin;
	g_array_append_vals(inner->parameters, outer->parameters->data, outer->parameters->len);
	g_array_append_vals(inner->env, outer->env->data, outer->env->len);
	for (size_t i = 0; i < outer->assignments->len; i++) {
		const struct assignment *one =
			&g_array_index(outer->assignments, struct assignment, i);
		benchmark_assign(inner, one->option, one->text, one->origin);
	}
	return inner;
}

void benchmark_free(struct benchmark *benchmark)
{
	g_free(benchmark->table);
	g_strfreev(benchmark->command);
	g_array_unref(benchmark->assignments);
	g_array_unref(benchmark->parameters);
	g_array_unref(benchmark->env);
	g_free(benchmark);
}

void benchmark_assign(struct benchmark *benchmark, const struct run_option *option,
		      const char *text, struct origin origin)
{
	struct assignment assignment = { option, g_strdup(text), origin };
	g_array_append_val(benchmark->assignments, assignment);
}

const struct assignment *benchmark_assignment(const struct benchmark *benchmark, const char *name)
{
	for (size_t i = benchmark->assignments->len; i-- > 0;) {
		const struct assignment *one =
			&g_array_index(benchmark->assignments, struct assignment, i);
		if (strcmp(one->option->flag.name, name) == 0)
			return one;
	}
	return NULL;
}

const struct parameter *benchmark_parameter(const struct benchmark *benchmark, const char *key)
{
	for (size_t i = 0; i < benchmark->parameters->len; i++) {
		const struct parameter *one =
			&g_array_index(benchmark->parameters, struct parameter, i);
		if (strcmp(one->node->key, key) == 0)
			return one;
	}
	return NULL;
}

const struct parameter *benchmark_parameter_at(const struct benchmark *benchmark, size_t index)
{
	return &g_array_index(benchmark->parameters, struct parameter, index);
}

double benchmark_configuration_count(const struct benchmark *benchmark)
{
	double count = 1;
	for (size_t i = 0; i < benchmark->parameters->len; i++)
		count *= (double)parameter_value_count(benchmark_parameter_at(benchmark, i));
	return count;
}

static size_t bytes_of(const char *text)
{
	return text ? strlen(text) + BYTES_AROUND_TEXT : 0;
}

size_t benchmark_configuration_bytes(const struct benchmark *benchmark)
{
	size_t bytes =
		bytes_of(benchmark->table) + bytes_of(benchmark->name) + bytes_of(benchmark->cwd);
	for (char **word = benchmark->command; word && *word; word++)
		bytes += bytes_of(*word);
	for (size_t i = 0; i < benchmark->assignments->len; i++)
		bytes += bytes_of(g_array_index(benchmark->assignments, struct assignment, i).text);
	for (size_t i = 0; i < benchmark->env->len; i++) {
		const struct variable *variable =
			&g_array_index(benchmark->env, struct variable, i);
		bytes += strlen(variable->name) + bytes_of(variable->value);
	}
	for (size_t i = 0; i < benchmark->parameters->len; i++) {
		const struct parameter *parameter = benchmark_parameter_at(benchmark, i);
		bytes += bytes_of(parameter->node->key) + parameter->longest_value;
	}
	return bytes;
}

size_t parameter_value_count(const struct parameter *parameter)
{
	return parameter->node->children ? parameter->node->children->len : 1;
}

const struct toml_node *parameter_value(const struct parameter *parameter, size_t index)
{
	return parameter->node->children ? parameter->node->children->pdata[index]
					 : parameter->node;
}

char *parameter_variable(const char *key)
{
	g_autofree char *upper = g_ascii_strup(key, -1);
	return g_strconcat("SHUMAI_PARAM_", g_strdelimit(upper, "-. =", '_'), NULL);
}
