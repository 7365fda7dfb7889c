#include "meters/samples.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "meters/deep_signal.h"

enum {
	/* A copy by signal costs about twice a kernel's, so it is taken less often. */
	DEEP_PERIODS = 3,
	/*
	 * Past this age, the part of a period that perf_event misses is too little to make up for.
	 */
	BRIEF_PERIODS = 20,
};

/* What a weight is filed under. The last two classes are settled when the thread is harvested. */
union key {
	uint64_t packed;
	struct {
		uint32_t stack;
		uint16_t region_path;
		uint8_t class;
		bool tentative;
	};
};

enum class {
	CLASS_PLAIN = SAMPLE_ON_TIME,
	CLASS_YOUNG = SAMPLE_OF_YOUNG_THREAD,
	CLASS_WHOLE_COPY = SAMPLE_OF_DEEP_STACK,
	CLASS_TOO_DEEP, /* a kernel's copy that a whole one is to stand in for */
	CLASS_COUNT,
};

struct thread_samples {
	GHashTable *weights;
	int deep_fd; /* plus 1 */
	uint64_t deep_since;
	uint64_t deep_agent; /* the agent that was asked: after an exec there is another */
};

struct samples *samples_new(struct window *window, struct code *code, struct regions *regions,
			    struct stacks *stacks)
{
	int frequency = window->settings->frequency;
	struct samples *samples = g_new(struct samples, 1);
	*samples = (struct samples){ window,
				     code,
				     regions,
				     stacks,
				     { g_array_new(false, false, sizeof(location_t)) },
				     weights_new(),
				     frequency ? 1000000000 / frequency : 0,
				     .rereads_mappings = true };
	return samples;
}

void samples_free(struct samples *samples)
{
	g_array_unref(samples->chain.locations);
	g_hash_table_unref(samples->weights);
	g_free(samples);
}

static void stop_deep_snapshots(struct thread_samples *part)
{
	if (part->deep_fd)
		close(part->deep_fd - 1);
	part->deep_fd = 0;
}

static void free_thread_samples(void *part)
{
	stop_deep_snapshots(part);
	g_hash_table_unref(((struct thread_samples *)part)->weights);
	g_free(part);
}

static const struct part_type samples_part = { sizeof(struct thread_samples), free_thread_samples };

static struct thread_samples *thread_samples(struct thread *thread)
{
	struct thread_samples *part = task_part(&thread->parts, &samples_part);
	if (!part->weights)
		part->weights = weights_new();
	return part;
}

enum unwind_end samples_unwind(struct samples *samples, struct process *process,
			       const struct snapshot *snapshot)
{
	enum unwind_end end = unwind(process->space, snapshot, &samples->chain);
	if (end != UNWIND_LOST || !samples->rereads_mappings)
		return end;
	/* Code may have been loaded. An address that is nowhere is the surer sign of it. */
	double patience = address_space_covers(process->space, snapshot->pc) ? 0.05 : 0;
	uint64_t now = samples->window->now;
	if (now - process->mappings_read > clock_ticks(patience) &&
	    code_reread(samples->code, process, now))
		end = unwind(process->space, snapshot, &samples->chain);
	return end;
}

/* Returns whether whole copies were being taken at the time already. */
static bool ask_for_deep_snapshots(struct samples *samples, struct thread *thread, uint64_t time)
{
	struct thread_samples *part = thread_samples(thread);
	const struct process *process = thread->process;
	if (process->takes_snapshot_signal && part->deep_agent != process->agent_table &&
	    !thread->ended) {
		stop_deep_snapshots(part);
		part->deep_fd =
			1 + deep_signal_start(thread->tid, DEEP_PERIODS * samples->period_ns);
		part->deep_since = clock_now();
		part->deep_agent = process->agent_table;
		samples->lacks_deep_signal |= !part->deep_fd && errno == EINVAL;
	}
	if (process->takes_snapshot_signal && (part->deep_fd || !samples->lacks_deep_signal))
		return part->deep_fd && time >= part->deep_since;
	/* This asks the ptrace sampler. If no whole copy comes, the kernel's stand. */
	thread->too_deep_at = time;
	return true;
}

bool samples_frame_is_agents(const struct samples *samples, const struct process *process,
			     guint frame)
{
	const GArray *locations = samples->chain.locations;
	return process->agent_module && frame < locations->len &&
	       process->agent_module ==
		       symbolizer_module_of(samples->window->tasks->symbolizer,
					    g_array_index(locations, location_t, frame));
}

/* Sets the key's stack and class. False if the sample is not wanted after all. */
static bool take_user_stack(struct samples *samples, struct thread *thread,
			    const struct sample *sample, union key *key)
{
	const struct snapshot *snapshot = sample->snapshot;
	/* In the middle of an exec or an exit, a thread has no program to speak of. */
	if (!snapshot ||
	    (sample->kernel_depth && !address_space_covers(thread->process->space, snapshot->pc)))
		return sample->kernel_depth > 0;

	enum unwind_end end = samples_unwind(samples, thread->process, snapshot);
	/*
	 * The agent's signal handler runs on a stack of its own, from which at most the interrupted
	 * frame is reached. Its time is not the target's.
	 */
	guint depth = samples->chain.locations->len;
	if (end != UNWIND_ROOT && (samples_frame_is_agents(samples, thread->process, depth - 1) ||
				   samples_frame_is_agents(samples, thread->process, depth - 2)))
		return false;
	if (sample->cause == SAMPLE_OF_DEEP_STACK &&
	    samples->chain.reach <= samples->stack_dump_size)
		return false;
	if (sample->cause == SAMPLE_ON_TIME && samples->stack_dump_size &&
	    end == UNWIND_OUT_OF_SNAPSHOT && ask_for_deep_snapshots(samples, thread, sample->time))
		key->class = CLASS_TOO_DEEP;
	key->stack = stacks_from_chain(samples->stacks, &samples->chain, end);
	return true;
}

static void push_kernel_frames(struct samples *samples, const struct sample *sample, union key *key)
{
	struct symbolizer *symbolizer = samples->window->tasks->symbolizer;
	if (sample->kernel_depth && !samples->has_prefetched_kernel) {
		symbolizer_prefetch_kernel(symbolizer);
		samples->has_prefetched_kernel = true;
	}
	for (size_t i = sample->kernel_depth; i-- > 0;)
		key->stack = stacks_push(
			samples->stacks, key->stack,
			symbolizer_locate_kernel(symbolizer, sample->kernel_frames[i], i > 0));
}

void samples_add(struct samples *samples, struct thread *thread, const struct sample *sample)
{
	unsigned region_node;
	enum whereabouts where =
		window_whereabouts(samples->window, thread, sample->time, &region_node);
	if (where == NOT_KNOWN && sample->cause == SAMPLE_ON_TIME)
		samples->lost += sample->weight;
	if (where != INSIDE && where != TENTATIVELY_INSIDE)
		return;
	union key key = { .class = sample->cause, .tentative = where == TENTATIVELY_INSIDE };
	if (!take_user_stack(samples, thread, sample, &key))
		return;
	push_kernel_frames(samples, sample, &key);
	key.region_path = regions_path(samples->regions, thread->slot, region_node);
	weights_add(thread_samples(thread)->weights, key.packed, sample->weight);
}

void samples_add_snapshot(struct samples *samples, struct thread *thread,
			  const struct snapshot *snapshot, uint64_t time, uint64_t weight_ns)
{
	struct sample sample = { SAMPLE_ON_TIME, time,
				 (double)weight_ns / (double)samples->period_ns, snapshot };
	samples_add(samples, thread, &sample);
}

void samples_forget(struct samples *samples, struct thread *thread)
{
	if (!thread)
		samples->lost = samples->owed_to_brief = samples->pooled_for_brief = 0;
	if (!thread || task_part_find(&thread->parts, &samples_part))
		g_hash_table_remove_all(thread ? thread_samples(thread)->weights
					       : samples->weights);
}

static void confirm(GHashTable **weights)
{
	g_autoptr(GHashTable) old = *weights;
	GHashTableIter iterator;
	union key key;
	double weight;
	*weights = weights_new();
	for (g_hash_table_iter_init(&iterator, old);
	     weights_next(&iterator, &key.packed, &weight);) {
		key.tentative = false;
		weights_add(*weights, key.packed, weight);
	}
}

void samples_confirm(struct samples *samples)
{
	confirm(&samples->weights);
	FOR_EACH_THREAD(thread, &samples->window->tasks->threads) {
		if (task_part_find(&thread->parts, &samples_part))
			confirm(&thread_samples(thread)->weights);
	}
}

/*
 * perf_event samples a thread at each whole period of its life, and so never in the last part of
 * one; the agent's timer fires only if a scheduler tick finds the thread. For brief threads both
 * miss much. So their timers' samples are pooled, to share out the CPU time that is owed to them.
 */
static bool owe_for_brief_life(struct samples *samples, const struct thread *thread, double cpu_ns,
			       double paid)
{
	double life_ns = (double)thread->final_cpu_ns, period_ns = (double)samples->period_ns;
	if (samples->window->settings->sample_event || life_ns <= 0 ||
	    life_ns >= BRIEF_PERIODS * period_ns || !(cpu_ns > 0))
		return false;
	double share_with_timer = MAX(1 - (double)thread->cpu_before_agent_ns / life_ns, 0);
	samples->owed_to_brief += (cpu_ns / period_ns - paid) * share_with_timer;
	return true;
}

void samples_harvest(struct samples *samples, struct thread *thread, double cpu_ns)
{
	struct thread_samples *part = thread_samples(thread);
	double totals[CLASS_COUNT] = { 0 }, factors[CLASS_COUNT] = { [CLASS_PLAIN] = 1 }, weight;
	GHashTableIter iterator;
	union key key;
	for (g_hash_table_iter_init(&iterator, part->weights);
	     weights_next(&iterator, &key.packed, &weight);)
		totals[key.class] += weight;

	/*
	 * The kernel's samples say how much time was spent that deep, and the whole copies where.
	 */
	if (totals[CLASS_WHOLE_COPY] > 0)
		factors[CLASS_WHOLE_COPY] = totals[CLASS_TOO_DEEP] / totals[CLASS_WHOLE_COPY];
	else
		factors[CLASS_TOO_DEEP] = 1;
	bool all_by_timer = !samples->stack_dump_size;
	bool brief =
		owe_for_brief_life(samples, thread, cpu_ns,
				   all_by_timer ? 0 : totals[CLASS_PLAIN] + totals[CLASS_TOO_DEEP]);
	factors[CLASS_YOUNG] = brief;

	for (g_hash_table_iter_init(&iterator, part->weights);
	     weights_next(&iterator, &key.packed, &weight);) {
		weight *= factors[key.class];
		key.class = brief && (all_by_timer || key.class == CLASS_YOUNG) ? CLASS_YOUNG
										: CLASS_PLAIN;
		samples->pooled_for_brief += key.class == CLASS_YOUNG ? weight : 0;
		if (weight > 0)
			weights_add(samples->weights, key.packed, weight);
	}
	g_hash_table_remove_all(part->weights);
}

static void add_to_regions(const struct samples *samples, GHashTable *trees, GHashTable *namers,
			   union key key, double weight)
{
	const GPtrArray *names = regions_path_names(samples->regions, key.region_path);
	for (guint i = 0; i < names->len; i++) {
		struct stack_namer *namer = g_hash_table_lookup(namers, names->pdata[i]);
		if (!namer) {
			struct call_tree *tree = call_tree_new();
			namer = stack_namer_new(samples->stacks, tree);
			g_hash_table_insert(trees, g_strdup(names->pdata[i]), tree);
			g_hash_table_insert(namers, names->pdata[i], namer);
		}
		stack_namer_add(namer, key.stack, weight);
	}
}

void samples_collect(struct samples *samples, struct run_profiles *profiles, cJSON *profile)
{
	profiles->cpu = call_tree_new();
	profiles->regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)call_tree_free);
	g_autoptr(StackNamer) namer = stack_namer_new(samples->stacks, profiles->cpu);
	g_autoptr(GHashTable) region_namers =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)stack_namer_free);
	GHashTableIter iterator;
	union key key;
	double weight, truncated = 0;
	for (g_hash_table_iter_init(&iterator, samples->weights);
	     weights_next(&iterator, &key.packed, &weight);) {
		if (key.class == CLASS_YOUNG)
			weight *= samples->owed_to_brief / samples->pooled_for_brief;
		if (key.tentative || weight <= 0)
			continue;
		stack_namer_add(namer, key.stack, weight);
		add_to_regions(samples, profiles->regions, region_namers, key, weight);
		truncated += stacks_is_truncated(samples->stacks, key.stack) ? weight : 0;
	}
	json_set_number(profile, "samples", round(call_tree_total(profiles->cpu)));
	json_set_number(profile, "lost", round(samples->lost));
	json_set_number(profile, "truncated", round(truncated));
	samples_forget(samples, NULL);
}
