/* Says what to do about a CPU profile in which a language runtime has not named its functions. */
#include "runtimes/runtimes.h"

#include "meters/meter.h"
#include "meters/samples.h"
#include "meters/sampling.h"

/* A runtime starts up before it names anything, so a few samples say nothing. */
static const double LEAST_UNNAMED_SHARE = 0.2, LEAST_UNNAMED_SAMPLES = 40;

struct watcher {
	const struct code *code;
	bool has_asked; /* some process for its names */
};

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	if (!context->settings->frequency || context->settings->no_runtime_names)
		return NULL;
	struct watcher *watcher = g_new(struct watcher, 1);
	*watcher = (struct watcher){ context->sampling->samples->code };
	return watcher;
}

static void take_message(void *state, struct thread *thread G_GNUC_UNUSED,
			 const struct message *message)
{
	((struct watcher *)state)->has_asked |= message->kind == MESSAGE_PERF_MAP;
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

static void advise(const struct watcher *watcher, const struct runtime *runtime,
		   struct meter_output *output)
{
	const struct call_tree *tree = output->profiles->cpu;
	struct run *run = output->run;
	if (tree && unnamed_weight(tree, runtime) >
			    MAX(LEAST_UNNAMED_SHARE * call_tree_total(tree), LEAST_UNNAMED_SAMPLES))
		warnings_add(&run->warnings, WARNING_SYMBOLS, "%s", runtime->advice);
	if (watcher->has_asked && runtime->side_effect &&
	    (run->failure_code == FAILURE_EXIT_STATUS || run->failure_code == FAILURE_SIGNAL))
		text_take(&run->failure,
			  g_strdup_printf("%s (%s)", run->failure, runtime->side_effect));
}

static void collect(void *state, struct meter_output *output)
{
	const struct watcher *watcher = state;
	g_autoptr(GPtrArray) modules = code_module_names(watcher->code);
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
		if (is_among(*runtime, modules))
			advise(watcher, *runtime, output);
	}
}

const struct meter runtimes_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.message = take_message,
	.collect = collect,
	.destroy = g_free,
};
