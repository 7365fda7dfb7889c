#include "meters/samples.h"

#include <math.h>

#include "base/clock.h"

enum {
	/*
	 * perf_event misses the last part of a period in each thread. For a thread that ran this
	 * many periods, that part is too small to make up for.
	 */
	BRIEF_PERIODS = 20,
};

/* The key of a sample's weight. When the thread is harvested, its other classes are scaled and
 * become CLASS_PLAIN. */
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
	CLASS_SHORTER = SAMPLE_OF_BRIEF_PROCESS,
	CLASS_TOO_DEEP, /* a kernel's copy that a whole one is to stand in for */
	CLASS_COUNT,
};

struct thread_samples {
	struct weights weights;
	double shorter_weight; /* 0 unless CLASS_SHORTER covers its life */
	bool is_long_lived;    /* it has handed over weights before its harvest */
};

struct samples *samples_new(struct window *window, struct code *code, struct region_paths *regions,
			    struct stacks *stacks)
{
	int frequency = window->settings->frequency;
	struct samples *samples = g_new(struct samples, 1);
	*samples = (struct samples){ window,
				     code,
				     regions,
				     stacks,
				     { g_array_new(false, false, sizeof(location_t)) },
				     WEIGHTS_EMPTY,
				     0,
				     frequency ? 1000000000 / frequency : 0,
				     .rereads_mappings = true };
	return samples;
}

void samples_free(struct samples *samples)
{
	g_array_unref(samples->chain.locations);
	weights_clear(&samples->weights);
	g_free(samples);
}

static void free_thread_samples(void *part)
{
	weights_clear(&((struct thread_samples *)part)->weights);
	g_free(part);
}

static const struct part_type samples_part = { sizeof(struct thread_samples), free_thread_samples };

static struct thread_samples *thread_samples(struct thread *thread)
{
	struct thread_samples *part = task_part(&thread->parts, &samples_part);
	if (!part->weights.items.item_size)
		part->weights = WEIGHTS_EMPTY;
	return part;
}

void samples_prefer_shorter_period(struct thread *thread, double weight)
{
	thread_samples(thread)->shorter_weight = weight;
}

double samples_seconds(struct samples *samples, uint64_t time)
{
	const struct window *window = samples->window;
	if (!samples->origin || samples->origin < window->since)
		samples->origin = MAX(MIN(time, window_span(window).first_open), window->since);
	return clock_seconds((double)(int64_t)(time - samples->origin));
}

double samples_origin_seconds(const struct samples *samples)
{
	uint64_t opening = window_span(samples->window).first_open;
	return clock_seconds((double)(int64_t)(samples->origin - opening));
}

struct profile_thread samples_describe_thread(struct thread *thread)
{
	struct process *process = thread->process;
	struct profile_thread described = { .pid = process->pid, .tid = thread->tid };
	static const struct part_type name_part = { TASK_NAME_SIZE, g_free };
	char *process_name = task_part(&process->parts, &name_part);
	/* A process's oldest thread is its main thread, for as long as that lives. */
	const struct thread *oldest = g_queue_peek_head(&process->threads) ?: thread;
	if (thread->tid == process->pid)
		oldest = thread;
	if (oldest->tid == process->pid || !*process_name)
		g_strlcpy(process_name, oldest->name, TASK_NAME_SIZE);
	g_strlcpy(described.name, thread->role ?: thread->name, sizeof described.name);
	g_strlcpy(described.process_name, process_name, sizeof described.process_name);
	return described;
}

enum unwind_end samples_unwind(struct samples *samples, struct process *process,
			       const struct snapshot *snapshot)
{
	enum unwind_end end = unwind(process->space, snapshot, &samples->chain);
	if (end != UNWIND_LOST || !samples->rereads_mappings)
		return end;
	/* The unwinder may have failed in newly loaded code. A pc outside all mappings is a sure
	 * sign of that; otherwise /proc is read at most every 0.05 s. */
	double patience = address_space_covers(process->space, snapshot->pc) ? 0.05 : 0;
	uint64_t now = samples->window->now;
	if (now - process->mappings_read > clock_ticks(patience) &&
	    code_reread(samples->code, process, now))
		end = unwind(process->space, snapshot, &samples->chain);
	return end;
}

static bool is_agents(const struct samples *samples, const struct process *process,
		      const GArray *locations, guint frame)
{
	return process->agent_module && frame < locations->len &&
	       process->agent_module ==
		       symbolizer_module_of(samples->window->tasks->symbolizer,
					    g_array_index(locations, location_t, frame));
}

bool samples_frame_is_agents(const struct samples *samples, const struct process *process,
			     guint frame)
{
	return is_agents(samples, process, samples->chain.locations, frame);
}

/* The agent's own functions would pass for the program's, so one frame stands for them all. */
static uint32_t stack_of_chain(struct samples *samples, const struct process *process,
			       const struct chain *chain, enum unwind_end end)
{
	guint agents = 0;
	while (is_agents(samples, process, chain->locations, agents))
		agents++;
	if (!agents)
		return stacks_from_chain(samples->stacks, chain, end);
	g_autoptr(GArray) locations = g_array_copy(chain->locations);
	g_array_remove_range(locations, 0, agents - 1);
	g_array_index(locations, location_t, 0) =
		symbolizer_locate_profiler(samples->window->tasks->symbolizer);
	return stacks_from_chain(samples->stacks, &(struct chain){ locations }, end);
}

/* Sets the key's stack, and `end` if it unwinds. False if the sample is not wanted after all. */
static bool take_user_stack(struct samples *samples, struct thread *thread,
			    const struct sample *sample, union key *key, enum unwind_end *end)
{
	const struct snapshot *snapshot = sample->snapshot;
	/* In the middle of an exec or an exit, a thread has no program to speak of. */
	if (!snapshot ||
	    (sample->kernel_depth && !address_space_covers(thread->process->space, snapshot->pc)))
		return sample->kernel_depth > 0;

	*end = samples_unwind(samples, thread->process, snapshot);
	/*
	 * The agent's signal handler runs on a stack of its own, from which at most the interrupted
	 * frame is reached. Its time is not the target's.
	 */
	guint depth = samples->chain.locations->len;
	if (*end != UNWIND_ROOT && (samples_frame_is_agents(samples, thread->process, depth - 1) ||
				    samples_frame_is_agents(samples, thread->process, depth - 2)))
		return false;
	if (sample->cause == SAMPLE_OF_DEEP_STACK &&
	    samples->chain.reach <= samples->stack_dump_size)
		return false;
	key->stack = stack_of_chain(samples, thread->process, &samples->chain, *end);
	return true;
}

/* The key has the sample's user frames. */
static void add_weight(struct samples *samples, struct thread *thread, const struct sample *sample,
		       union key key)
{
	struct symbolizer *symbolizer = samples->window->tasks->symbolizer;
	for (size_t i = sample->kernel_depth; i-- > 0;)
		key.stack = stacks_push(
			samples->stacks, key.stack,
			symbolizer_locate_kernel(symbolizer, sample->kernel_frames[i], i > 0));
	double seconds = samples_seconds(samples, sample->time);
	weights_add(&thread_samples(thread)->weights, key.packed, seconds, seconds, sample->weight);
}

/* `whole` is NULL, or a whole copy that has just been unwound to its root. */
static void add_cut_samples(struct samples *samples, struct thread *thread,
			    const struct snapshot *whole)
{
	for (struct cut_sample *cut; (cut = deep_stacks_release(&samples->deep, thread));
	     g_free(cut)) {
		union key key = { cut->key };
		g_autoptr(GArray) locations = g_array_new(false, false, sizeof(location_t));
		struct chain completed = { locations };
		if (whole && cut_sample_complete(cut, thread->process->space, whole,
						 &samples->chain, &completed))
			key.stack =
				stack_of_chain(samples, thread->process, &completed, UNWIND_ROOT);
		add_weight(samples, thread, &cut->sample, key);
	}
}

static void add_too_deep(struct samples *samples, struct thread *thread,
			 const struct sample *sample, union key key)
{
	if (deep_stacks_ask(&samples->deep, thread, sample->time, samples->period_ns))
		key.class = CLASS_TOO_DEEP;
	else if (deep_stacks_hold(&samples->deep, thread, sample, &samples->chain, key.packed))
		return;
	add_weight(samples, thread, sample, key);
}

struct classes {
	double totals[CLASS_COUNT], factors[CLASS_COUNT];
};

/* Gives the factors for a thread that is not brief. */
static struct classes weigh_classes(const struct weights *weights)
{
	struct classes classes = { .factors[CLASS_PLAIN] = 1 };
	double *totals = classes.totals;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights)
		totals[(union key){ weight.key }.class] += weight.value;

	/*
	 * The kernel's samples say how much time was spent that deep, and the whole copies where.
	 */
	if (totals[CLASS_WHOLE_COPY] > 0)
		classes.factors[CLASS_WHOLE_COPY] =
			totals[CLASS_TOO_DEEP] / totals[CLASS_WHOLE_COPY];
	else
		classes.factors[CLASS_TOO_DEEP] = 1;
	return classes;
}

/* Moves the thread's weights to the table of all threads. */
static void hand_over(struct samples *samples, struct thread *thread, const struct classes *classes,
		      bool brief)
{
	struct weights *own = &thread_samples(thread)->weights;
	bool all_by_timer = !samples->stack_dump_size;
	struct profile_thread described = samples_describe_thread(thread);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, own) {
		union key key = { weight.key };
		struct timed_weight timed = weights_timed(own, weight);
		timed.thread = &described;
		timed.value *= classes->factors[key.class];
		key.class = brief && (all_by_timer || key.class == CLASS_YOUNG) ? CLASS_YOUNG
										: CLASS_PLAIN;
		samples->pooled_for_brief += key.class == CLASS_YOUNG ? timed.value : 0;
		weights_add_timed(&samples->weights, key.packed, timed);
	}
	weights_clear(own);
}

/*
 * A table keeps a weight for each of its stacks, so many threads must share one. What has gone
 * into that cannot be taken out again for a single thread.
 */
static void bound_weights(struct samples *samples, struct thread *thread)
{
	struct thread_samples *part = thread_samples(thread);
	uint32_t most = weights_most_per_thread(samples->window->tasks->threads.length);
	if (window_may_forget_alone(samples->window, thread)) {
		weights_thin(&part->weights, most);
	} else if (part->weights.items.count > most) {
		/* Without perf's records, only this reading brings its name up to date. */
		struct usage unused;
		if (!samples->stack_dump_size && !thread->ended)
			proc_thread_usage(thread->process->pid, thread->tid, &unused, thread->name);
		struct classes classes = weigh_classes(&part->weights);
		hand_over(samples, thread, &classes, false);
		part->is_long_lived = true;
	}
}

void samples_add(struct samples *samples, struct thread *thread, const struct sample *sample)
{
	unsigned region_node;
	samples->last_stack = STACK_EMPTY;
	enum whereabouts where =
		window_whereabouts(samples->window, thread, sample->time, &region_node);
	if (where == NOT_KNOWN && sample->cause == SAMPLE_ON_TIME)
		samples->lost += sample->weight;
	if (where != INSIDE && where != TENTATIVELY_INSIDE) {
		add_cut_samples(samples, thread, NULL);
		return;
	}
	union key key = { .class = sample->cause, .tentative = where == TENTATIVELY_INSIDE };
	enum unwind_end end = UNWIND_LOST;
	if (!take_user_stack(samples, thread, sample, &key, &end)) {
		if (sample->cause == SAMPLE_OF_DEEP_STACK)
			add_cut_samples(samples, thread, NULL);
		return;
	}
	samples->last_stack = key.stack;
	bound_weights(samples, thread);
	key.region_path = region_paths_id(samples->regions, thread->slot, region_node);
	if (sample->cause == SAMPLE_ON_TIME && samples->stack_dump_size &&
	    end == UNWIND_OUT_OF_SNAPSHOT) {
		add_too_deep(samples, thread, sample, key);
		return;
	}
	/* A thread that was seen less deep meanwhile may have come back through other callers. */
	if (sample->cause == SAMPLE_ON_TIME)
		add_cut_samples(samples, thread, NULL);
	else if (sample->cause == SAMPLE_OF_DEEP_STACK)
		add_cut_samples(samples, thread, end == UNWIND_ROOT ? sample->snapshot : NULL);
	add_weight(samples, thread, sample, key);
}

void samples_forget(struct samples *samples, struct thread *thread)
{
	if (!thread)
		samples->lost = samples->owed_to_brief = samples->pooled_for_brief = 0;
	else
		add_cut_samples(samples, thread, NULL);
	if (!thread || task_part_find(&thread->parts, &samples_part))
		weights_clear(thread ? &thread_samples(thread)->weights : &samples->weights);
}

static void confirm(struct weights *weights)
{
	struct weights confirmed = WEIGHTS_EMPTY;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		union key key = { weight.key };
		key.tentative = false;
		weights_add_timed(&confirmed, key.packed, weights_timed(weights, weight));
	}
	weights_clear(weights);
	*weights = confirmed;
}

void samples_confirm(struct samples *samples)
{
	confirm(&samples->weights);
	FOR_EACH_THREAD(thread, &samples->window->tasks->threads) {
		add_cut_samples(samples, thread, NULL);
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
	add_cut_samples(samples, thread, NULL);
	struct classes classes = weigh_classes(&part->weights);
	const double *totals = classes.totals;
	bool all_by_timer = !samples->stack_dump_size;
	bool by_shorter = part->shorter_weight && totals[CLASS_SHORTER] < BRIEF_PERIODS &&
			  !part->is_long_lived;
	bool brief =
		!by_shorter &&
		owe_for_brief_life(samples, thread, cpu_ns,
				   all_by_timer ? 0 : totals[CLASS_PLAIN] + totals[CLASS_TOO_DEEP]);
	classes.factors[CLASS_YOUNG] = brief;
	if (by_shorter && totals[CLASS_SHORTER] > 0) {
		memset(classes.factors, 0, sizeof classes.factors);
		/* On average, half a period passes between its last sample and its end. */
		classes.factors[CLASS_SHORTER] =
			1 + part->shorter_weight / 2 / totals[CLASS_SHORTER];
	}
	hand_over(samples, thread, &classes, brief);
}

static void add_to_regions(const struct samples *samples, GHashTable *trees, GHashTable *namers,
			   union key key, struct timed_weight weight)
{
	const GPtrArray *names = region_paths_names(samples->regions, key.region_path);
	for (guint i = 0; i < names->len; i++) {
		struct stack_namer *namer = g_hash_table_lookup(namers, names->pdata[i]);
		if (!namer) {
			struct call_tree *tree = call_tree_new();
			namer = stack_namer_new(samples->stacks, tree);
			g_hash_table_insert(trees, g_strdup(names->pdata[i]), tree);
			g_hash_table_insert(namers, names->pdata[i], namer);
		}
		stack_namer_add_timed(namer, key.stack, weight);
	}
}

void samples_collect(struct samples *samples, struct run_profiles *profiles,
		     struct sampling_metrics *profile)
{
	profiles->cpu = call_tree_new();
	profiles->regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)call_tree_free);
	g_autoptr(StackNamer) namer = stack_namer_new(samples->stacks, profiles->cpu);
	g_autoptr(GHashTable) region_namers =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)stack_namer_free);
	double origin = samples_origin_seconds(samples), truncated = 0;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &samples->weights) {
		union key key = { weight.key };
		struct timed_weight timed = weights_timed(&samples->weights, weight);
		timed.seconds += origin;
		if (key.class == CLASS_YOUNG)
			timed.value *= samples->owed_to_brief / samples->pooled_for_brief;
		if (key.tentative || timed.value <= 0)
			continue;
		stack_namer_add_timed(namer, key.stack, timed);
		add_to_regions(samples, profiles->regions, region_namers, key, timed);
		truncated += stacks_is_truncated(samples->stacks, key.stack) ? timed.value : 0;
	}
	profile->samples = round(call_tree_total(profiles->cpu));
	profile->lost = round(samples->lost);
	profile->truncated = round(truncated);
	samples_forget(samples, NULL);
}
