/* --heap: what was allocated inside the window, from the agent's samples of the allocator. */
#include <math.h>

#include "meters/heap_peak.h"
#include "meters/heap_programs.h"
#include "meters/meter.h"
#include "meters/sampling.h"

/* A figure is given only if it is this many times its uncertainty. */
static const double CLEAR_OF_NOISE = 4;
/* Of the window's CPU time, in programs whose allocator is not seen. */
static const double MOST_UNSEEN = 0.02;

struct allocated {
	double bytes, calls;
};

/* A weight's key is a stack with these flags. */
static const uint64_t KEY_CALLS = 1ULL << 32, KEY_TENTATIVE = 1ULL << 33;

/* What one thread has allocated, or all that have been harvested. */
struct allocations {
	struct weights weights;
	struct allocated longest_interval;
	bool some_unplaced, some_untracked;
};

struct heap {
	struct window *window;
	struct samples *samples;
	struct heap_blocks *blocks; /* NULL if the allocator is not watched */
	bool attached;
	GHashTable *reasons; /* a program's hash to heap_why_unseen's answer */
	struct heap_peak peak;
	struct allocations harvested;
	struct heap_tally {
		double cpu_ns, unseen_cpu_ns;
		const char *why_program_is_unseen;
		bool has_opened;
	} tally;
};

struct program {
	uint64_t agent_table; /* tells it from a later program that does not announce itself */
	const char *why_unseen;
};

static const struct part_type program_part = { sizeof(struct program), g_free };

static void empty_allocations(struct allocations *allocations)
{
	weights_clear(&allocations->weights);
	*allocations = (struct allocations){ WEIGHTS_EMPTY };
}

static void free_allocations(void *part)
{
	empty_allocations(part);
	g_free(part);
}

static struct allocations *allocations_of(struct thread *thread)
{
	static const struct part_type part = { sizeof(struct allocations), free_allocations };
	struct allocations *allocations = task_part(&thread->parts, &part);
	if (!allocations->weights.items.item_size)
		allocations->weights = WEIGHTS_EMPTY;
	return allocations;
}

static void lengthen(struct allocated *longest, struct allocated interval)
{
	longest->bytes = fmax(longest->bytes, interval.bytes);
	longest->calls = fmax(longest->calls, interval.calls);
}

/* Empties `from`. Its weights lose the flags in `cleared`, and get `thread` unless that is NULL. */
static void move_weights(struct weights *from, struct weights *into, uint64_t cleared,
			 const struct profile_thread *thread)
{
	struct weights moved = *from;
	*from = WEIGHTS_EMPTY;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &moved) {
		struct timed_weight timed = weights_timed(&moved, weight);
		timed.thread = thread ?: timed.thread;
		weights_add_timed(into, weight.key & ~cleared, timed);
	}
	weights_clear(&moved);
}

static void on_allocated(void *state, struct thread *thread, struct heap_block *block)
{
	struct heap *heap = state;
	struct allocations *own = allocations_of(thread);
	unsigned region;
	if (!block->bytes.weight && !block->calls.weight)
		return;
	enum whereabouts where = window_whereabouts(heap->window, thread, block->time, &region);
	own->some_unplaced |= where == NOT_KNOWN;
	/* Between brief windows too, since a long interval may have stepped over them all. */
	if (where != OUTSIDE || window_count(heap->window) > 1)
		lengthen(&own->longest_interval,
			 (struct allocated){ (double)block->bytes.interval,
					     (double)block->calls.interval });
	if (where != INSIDE && where != TENTATIVELY_INSIDE)
		return;
	uint64_t key = block->origin.stack | (where == INSIDE ? 0 : KEY_TENTATIVE);
	double seconds = samples_seconds(heap->samples, block->time);
	weights_add(&own->weights, key, seconds, seconds, (double)block->bytes.weight);
	weights_add(&own->weights, key | KEY_CALLS, seconds, seconds, (double)block->calls.weight);
	weights_thin(&own->weights, weights_most_per_thread(heap->window->tasks->threads.length));
	if (block->bytes.weight && block->is_tracked)
		heap_peak_add(&heap->peak, thread->tid, block);
	own->some_untracked |= block->bytes.weight && !block->is_tracked;
	if (where == INSIDE)
		heap_peak_consider(&heap->peak);
}

static void on_freed(void *state, struct heap_block *block)
{
	heap_peak_remove(&((struct heap *)state)->peak, block);
}

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	if (!context->settings->heap || !context->profiled)
		return NULL;
	struct heap *heap = g_new(struct heap, 1);
	*heap = (struct heap){
		context->window,   context->sampling->samples,	 context->sampling->heap,
		context->attached, g_hash_table_new(NULL, NULL), .harvested = { WEIGHTS_EMPTY }
	};
	heap_peak_init(&heap->peak);
	if (heap->blocks)
		heap_blocks_listen(heap->blocks,
				   (struct heap_listener){ on_allocated, on_freed, heap });
	return heap;
}

static void open_window(void *state)
{
	struct heap *heap = state;
	heap->window->channel->shared->heap.epoch += !heap->tally.has_opened;
	heap->tally.has_opened = true;
}

static const char *why_unseen(struct heap *heap, const struct process *process, uint64_t hash)
{
	void *reason;
	if (hash &&
	    g_hash_table_lookup_extended(heap->reasons, GSIZE_TO_POINTER(hash), NULL, &reason))
		return reason;
	g_autofree char *path = g_strdup_printf("/proc/%d/exe", process->pid);
	reason = (void *)heap_why_unseen(path);
	g_hash_table_insert(heap->reasons, GSIZE_TO_POINTER(hash), reason);
	return reason;
}

static void take_message(void *state, struct thread *thread, const struct message *message)
{
	struct process *process = thread->process;
	if (message->kind == MESSAGE_PROCESS_STARTED)
		*(struct program *)task_part(&process->parts, &program_part) =
			(struct program){ message->argument,
					  why_unseen(state, process, message->program) };
	else if (message->kind == MESSAGE_PROCESS_ENDING)
		heap_blocks_drop(process);
}

/* A process that has announced no program of its own still runs its parent's. */
static const char *why_process_is_unseen(const struct process *process)
{
	for (const struct process *owner = process; owner; owner = owner->parent) {
		const struct program *program = task_part_find(&owner->parts, &program_part);
		if (program && program->agent_table == process->agent_table)
			return program->why_unseen;
	}
	return "the allocator of a static or set-ID program cannot be watched";
}

static void harvest(void *state, struct thread *thread, struct thread_summary *summary)
{
	struct heap *heap = state;
	struct heap_tally *tally = &heap->tally;
	struct profile_thread described = samples_describe_thread(thread);
	struct allocations *own = allocations_of(thread), *all = &heap->harvested;
	move_weights(&own->weights, &all->weights, 0, &described);
	lengthen(&all->longest_interval, own->longest_interval);
	all->some_unplaced |= own->some_unplaced;
	all->some_untracked |= own->some_untracked;
	empty_allocations(own);
	heap_peak_retire(&heap->peak, thread->tid);
	const char *reason = why_process_is_unseen(thread->process);
	double cpu_ns = summary->was_inside ? fmax(summary->cpu_ns, 1) : 0;
	tally->cpu_ns += cpu_ns;
	tally->unseen_cpu_ns += reason ? cpu_ns : 0;
	if (reason && cpu_ns > 0)
		tally->why_program_is_unseen = reason;
}

static void forget(void *state, struct thread *thread)
{
	struct heap *heap = state;
	empty_allocations(thread ? allocations_of(thread) : &heap->harvested);
	heap_peak_forget(&heap->peak, thread ? thread->tid : RETIRED_THREADS);
	if (!thread)
		heap->tally = (struct heap_tally){ 0 };
}

static void confirm_allocations(struct allocations *allocations)
{
	move_weights(&allocations->weights, &allocations->weights, KEY_TENTATIVE, NULL);
}

static void confirm(void *state)
{
	struct heap *heap = state;
	confirm_allocations(&heap->harvested);
	FOR_EACH_THREAD(thread, &heap->window->tasks->threads)
		confirm_allocations(allocations_of(thread));
}

static const char *why_unmeasured(const struct heap *heap)
{
	const struct heap_tally *tally = &heap->tally;
	if (heap->attached)
		return "a running process's allocator cannot be watched";
	if (tally->unseen_cpu_ns > MOST_UNSEEN * tally->cpu_ns)
		return tally->why_program_is_unseen;
	if (!heap->blocks || heap->window->channel->shared->heap.failures)
		return "the target could not share its allocations with us";
	return heap->harvested.some_unplaced
		       ? "the window opened too often to place the allocations"
		       : NULL;
}

static void name_allocations(const struct heap *heap, struct run_profiles *profiles)
{
	g_autoptr(StackNamer) bytes =
		stack_namer_new(heap->samples->stacks, profiles->heap = call_tree_new());
	g_autoptr(StackNamer) calls =
		stack_namer_new(heap->samples->stacks, profiles->heap_calls = call_tree_new());
	double origin = samples_origin_seconds(heap->samples);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &heap->harvested.weights) {
		struct timed_weight timed = weights_timed(&heap->harvested.weights, weight);
		timed.seconds += origin;
		if (!(weight.key & KEY_TENTATIVE))
			stack_namer_add_timed(weight.key & KEY_CALLS ? calls : bytes,
					      (uint32_t)weight.key, timed);
	}
}

/* Sets the figure, unless it is lost in the noise of sampling. */
static bool set_figure(struct metrics *metrics, const char *key, double *figure, double value,
		       double uncertainty)
{
	if (value >= CLEAR_OF_NOISE * uncertainty) {
		*figure = value;
		return true;
	}
	reason_set(&metrics->unavailable, key, REASON_TOO_BRIEF,
		   "it is too small, beside all that was allocated, for the samples to measure");
	return false;
}

static const char *why_no_peak(const struct heap *heap, double error)
{
	if (heap->harvested.some_untracked)
		return "too many sampled blocks were live to follow them all";
	if (heap->peak.earlier_bytes > heap->peak.bytes + error)
		return "the peak may have come before the last thread opened its window; call the "
		       "markers on one thread only, and the other threads are measured with it";
	return NULL;
}

static void set_figures(struct heap *heap, struct metrics *metrics, struct run_profiles *profiles)
{
	struct heap_metrics *figures = &metrics->heap;
	struct allocated longest = heap->harvested.longest_interval;
	name_allocations(heap, profiles);
	set_figure(metrics, "heap.allocations", &figures->allocations,
		   call_tree_total(profiles->heap_calls), longest.calls - 1);
	set_figure(metrics, "heap.bytes", &figures->bytes, call_tree_total(profiles->heap),
		   longest.bytes - 1);
	double error = hypot(sqrt(heap->peak.variance), fmax(longest.bytes - 1, 0));
	const char *reason = why_no_peak(heap, error);
	if (reason) {
		reason_set(&metrics->unavailable, "heap.peak_bytes", REASON_UNSUPPORTED, reason);
	} else if (set_figure(metrics, "heap.peak_bytes", &figures->peak_bytes, heap->peak.bytes,
			      error)) {
		figures->peak_error = error;
		g_autoptr(StackNamer) namer = stack_namer_new(
			heap->samples->stacks, profiles->heap_peak = call_tree_new());
		heap_peak_name(&heap->peak, namer);
	}
}

static void collect(void *state, struct meter_output *output)
{
	struct heap *heap = state;
	const char *reason = why_unmeasured(heap);
	if (reason)
		reason_set(&output->run->metrics.unavailable, "heap", REASON_UNSUPPORTED, reason);
	else
		set_figures(heap, &output->run->metrics, output->profiles);
	forget(heap, NULL);
}

static void destroy(void *state)
{
	struct heap *heap = state;
	if (heap->blocks)
		heap_blocks_listen(heap->blocks, (struct heap_listener){ 0 });
	empty_allocations(&heap->harvested);
	heap_peak_clear(&heap->peak);
	g_hash_table_unref(heap->reasons);
	g_free(heap);
}

const struct meter heap_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.open = open_window,
	.message = take_message,
	.harvest = harvest,
	.forget = forget,
	.confirm = confirm,
	.collect = collect,
	.destroy = destroy,
};
