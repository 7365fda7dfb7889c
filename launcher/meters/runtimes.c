/*
 * Follows the language runtimes in a profiled run: takes their perf maps, labels their helper
 * threads, and says where names are missing or may have cost time.
 */
#include "runtimes/runtimes.h"

#include "meters/meter.h"
#include "meters/samples.h"
#include "meters/sampling.h"

/* A runtime starts up before it names anything, so a few samples say nothing. */
static const double LEAST_SAMPLES = 40;
static const double LEAST_UNNAMED_SHARE = 0.2, LEAST_INTERPRETED_SHARE = 0.1;

enum {
	ROOT_FRAMES_READ = 4
};

struct watcher {
	struct samples *samples;
	bool wants_names;
	bool has_asked; /* some process for its names */
};

/* Whether the root of the thread's stack has been read. */
static const struct part_type root_part = { sizeof(bool), g_free };

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	if (!context->settings->frequency)
		return NULL;
	struct watcher *watcher = g_new(struct watcher, 1);
	*watcher = (struct watcher){ context->sampling->samples,
				     !context->settings->no_runtime_names };
	return watcher;
}

static void take_message(void *state, struct thread *thread G_GNUC_UNUSED,
			 const struct message *message)
{
	((struct watcher *)state)->has_asked |= message->kind == MESSAGE_PERF_MAP;
}

static void poll_maps(void *state)
{
	const struct watcher *watcher = state;
	if (watcher->has_asked)
		code_take_perf_maps(watcher->samples->code);
}

static void take_sample(void *state, struct thread *thread,
			const struct sample *sample G_GNUC_UNUSED)
{
	const struct samples *samples = ((struct watcher *)state)->samples;
	bool *has_read_root = task_part(&thread->parts, &root_part);
	if (*has_read_root || !samples->last_stack ||
	    stacks_is_truncated(samples->stacks, samples->last_stack))
		return;
	g_autoptr(GArray) locations = stacks_locations(samples->stacks, samples->last_stack);
	*has_read_root = locations->len > ROOT_FRAMES_READ;
	for (guint depth = 1; depth <= MIN(locations->len, ROOT_FRAMES_READ) && !thread->role;
	     depth++)
		thread->role = runtime_helper_at(
			samples->window->tasks->symbolizer,
			g_array_index(locations, location_t, locations->len - depth));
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

/* The weight of the runtime's dispatch, and of the functions that it is folded into. */
static double interpreted_weight(const struct call_tree *tree, const struct runtime *runtime)
{
	double weight = 0;
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++) {
		struct call_node node = call_tree_node(tree, i);
		if (node.frame.kind == FRAME_JIT
			    ? node.frame.file && name_matches(node.frame.file, runtime->sources)
			    : name_matches(node.frame.name, runtime->dispatch))
			weight += node.self;
	}
	return weight;
}

static void advise(const struct watcher *watcher, const struct runtime *runtime,
		   struct meter_output *output)
{
	const struct call_tree *tree = output->profiles->cpu;
	struct warning_list *warnings = &output->run->warnings;
	double total = call_tree_total(tree);
	if (unnamed_weight(tree, runtime) > MAX(LEAST_UNNAMED_SHARE * total, LEAST_SAMPLES))
		warnings_add(warnings, WARNING_SYMBOLS, "%s", runtime->advice);
	else if (watcher->has_asked && runtime->cost &&
		 interpreted_weight(tree, runtime) >
			 MAX(LEAST_INTERPRETED_SHARE * total, LEAST_SAMPLES))
		warnings_add(warnings, WARNING_NAMING_COST, "%s", runtime->cost);
}

static void collect(void *state, struct meter_output *output)
{
	const struct watcher *watcher = state;
	if (!watcher->wants_names || !output->profiles->cpu)
		return;
	g_autoptr(GPtrArray) modules = code_module_names(watcher->samples->code);
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
		if (is_among(*runtime, modules))
			advise(watcher, *runtime, output);
	}
}

const struct meter runtimes_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.poll = poll_maps,
	.message = take_message,
	.sample = take_sample,
	.collect = collect,
	.destroy = g_free,
};
