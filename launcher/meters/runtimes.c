/* Says what to do about a CPU profile in which a language runtime has not named its functions. */
#include "runtimes/runtimes.h"

#include "meters/meter.h"
#include "meters/samples.h"
#include "meters/sampling.h"

static const double LEAST_UNNAMED_SHARE = 0.2;

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	const struct settings *settings = context->settings;
	return settings->frequency && !settings->no_runtime_names ? context->sampling->samples->code
								  : NULL;
}

/* The weight of the stacks that have a stand-in for a function, and no function with a name. */
static double unnamed_weight(const struct call_tree *tree, const struct runtime *runtime)
{
	enum {
		NATIVE,
		UNNAMED,
		NAMED
	};
	g_autofree uint8_t *stacks = g_new0(uint8_t, call_tree_node_count(tree));
	double weight = 0;
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++) {
		struct call_node node = call_tree_node(tree, i);
		int own = name_matches(node.frame.name, runtime->unnamed) ? UNNAMED
			  : node.frame.kind == FRAME_JIT		  ? NAMED
									  : NATIVE;
		stacks[i] = MAX(stacks[node.parent], own);
		weight += stacks[i] == UNNAMED ? node.self : 0;
	}
	return weight;
}

static bool is_among(const struct runtime *runtime, const GPtrArray *modules)
{
	for (guint i = 0; i < modules->len; i++) {
		if (name_matches(modules->pdata[i], runtime->modules))
			return true;
	}
	return false;
}

static void collect(void *code, struct meter_output *output)
{
	const struct call_tree *tree = output->profiles->cpu;
	g_autoptr(GPtrArray) modules = code_module_names(code);
	for (const struct runtime *const *runtime = runtimes; tree && *runtime; runtime++) {
		if (is_among(*runtime, modules) &&
		    unnamed_weight(tree, *runtime) > LEAST_UNNAMED_SHARE * call_tree_total(tree))
			warnings_add(&output->run->warnings, WARNING_SYMBOLS, "%s",
				     (*runtime)->advice);
	}
}

const struct meter runtimes_meter = { .prepare = prepare, .collect = collect };
