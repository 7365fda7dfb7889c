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

struct heap {
	struct window *window;
	struct samples *samples;
	struct heap_blocks *blocks; /* NULL if the allocator is not watched */
	bool attached;
	GHashTable *reasons; /* a program's hash to heap_why_unseen's answer */
	unsigned generation; /* marks the blocks that count for `peak` */
	struct heap_peak peak;
	struct weights harvested;
	struct heap_tally {
		struct allocated longest_interval;
		double cpu_ns, unseen_cpu_ns;
		const char *why_program_is_unseen, *why_unseen, *why_no_peak;
		pid_t peak_thread; /* the one whose blocks are in the peak, or -1 for several */
		bool has_opened;
	} tally;
};

struct program {
	uint64_t agent_table; /* tells it from a later program that does not announce itself */
	const char *why_unseen;
};

static const struct part_type program_part = { sizeof(struct program), g_free };

static void free_allocations(void *part)
{
	weights_clear(part);
	g_free(part);
}

static struct weights *allocations_of(struct thread *thread)
{
	static const struct part_type part = { sizeof(struct weights), free_allocations };
	struct weights *weights = task_part(&thread->parts, &part);
	if (!weights->items.item_size)
		*weights = WEIGHTS_EMPTY;
	return weights;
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

static void add_to_peak(struct heap *heap, struct thread *thread, struct heap_block *block)
{
	struct heap_tally *tally = &heap->tally;
	if (!block->is_tracked)
		tally->why_no_peak = "too many sampled blocks were live to follow them all";
	tally->peak_thread =
		tally->peak_thread && tally->peak_thread != thread->tid ? -1 : thread->tid;
	block->mark = heap->generation;
	heap_peak_change(&heap->peak, block, 1);
}

static void on_allocated(void *state, struct thread *thread, struct heap_block *block)
{
	struct heap *heap = state;
	struct allocated *longest = &heap->tally.longest_interval;
	unsigned region;
	if (!block->bytes.weight && !block->calls.weight)
		return;
	enum whereabouts where = window_whereabouts(heap->window, thread, block->time, &region);
	if (where == NOT_KNOWN)
		heap->tally.why_unseen = "the window opened too often to place the allocations";
	/* Between brief windows too, since a long interval may have stepped over them all. */
	if (where != OUTSIDE || window_count(heap->window) > 1) {
		longest->bytes = MAX(longest->bytes, (double)block->bytes.interval);
		longest->calls = MAX(longest->calls, (double)block->calls.interval);
	}
	if (where != INSIDE && where != TENTATIVELY_INSIDE)
		return;
	uint64_t key = block->origin.stack | (where == INSIDE ? 0 : KEY_TENTATIVE);
	double seconds = samples_seconds(heap->samples, block->time);
	weights_add(allocations_of(thread), key, seconds, seconds, (double)block->bytes.weight);
	weights_add(allocations_of(thread), key | KEY_CALLS, seconds, seconds,
		    (double)block->calls.weight);
	if (block->bytes.weight)
		add_to_peak(heap, thread, block);
	if (where == INSIDE)
		heap_peak_consider(&heap->peak);
}

static void on_freed(void *state, const struct heap_block *block)
{
	struct heap *heap = state;
	if (block->mark == heap->generation)
		heap_peak_change(&heap->peak, block, -1);
}

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	if (!context->settings->heap || !context->profiled)
		return NULL;
	struct heap *heap = g_new(struct heap, 1);
	*heap = (struct heap){
		context->window,   context->sampling->samples,	 context->sampling->heap,
		context->attached, g_hash_table_new(NULL, NULL), .generation = 1
	};
	heap->harvested = WEIGHTS_EMPTY;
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
	move_weights(allocations_of(thread), &heap->harvested, 0, &described);
	const char *reason = why_process_is_unseen(thread->process);
	double cpu_ns = summary->was_inside ? fmax(summary->cpu_ns, 1) : 0;
	tally->cpu_ns += cpu_ns;
	tally->unseen_cpu_ns += reason ? cpu_ns : 0;
	if (reason && cpu_ns > 0)
		tally->why_program_is_unseen = reason;
}

static void restart_peak(struct heap *heap)
{
	heap_peak_clear(&heap->peak);
	heap_peak_init(&heap->peak);
	heap->generation++;
	heap->tally.peak_thread = 0;
}

static void forget(void *state, struct thread *thread)
{
	struct heap *heap = state;
	if (!thread) {
		restart_peak(heap);
		weights_clear(&heap->harvested);
		heap->tally = (struct heap_tally){ 0 };
		return;
	}
	/* Each thread is forgotten at its first marker, and most have no part in the peak then. */
	if (!allocations_of(thread)->items.count)
		return;
	weights_clear(allocations_of(thread));
	if (heap->tally.peak_thread == thread->tid)
		restart_peak(heap);
	else if (heap->tally.peak_thread < 0)
		heap->tally.why_no_peak =
			"a thread allocated inside another's window before its own first marker";
}

static void confirm(void *state)
{
	struct heap *heap = state;
	move_weights(&heap->harvested, &heap->harvested, KEY_TENTATIVE, NULL);
	FOR_EACH_THREAD(thread, &heap->window->tasks->threads)
		move_weights(allocations_of(thread), allocations_of(thread), KEY_TENTATIVE, NULL);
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
	return tally->why_unseen;
}

static void name_allocations(const struct heap *heap, struct run_profiles *profiles)
{
	g_autoptr(StackNamer) bytes =
		stack_namer_new(heap->samples->stacks, profiles->heap = call_tree_new());
	g_autoptr(StackNamer) calls =
		stack_namer_new(heap->samples->stacks, profiles->heap_calls = call_tree_new());
	double origin = samples_origin_seconds(heap->samples);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &heap->harvested) {
		struct timed_weight timed = weights_timed(&heap->harvested, weight);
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
		   "too little for sampling to tell, beside all that was allocated");
	return false;
}

static void set_figures(struct heap *heap, struct metrics *metrics, struct run_profiles *profiles)
{
	struct heap_metrics *figures = &metrics->heap;
	struct allocated longest = heap->tally.longest_interval;
	name_allocations(heap, profiles);
	set_figure(metrics, "heap.allocations", &figures->allocations,
		   call_tree_total(profiles->heap_calls), longest.calls - 1);
	set_figure(metrics, "heap.bytes", &figures->bytes, call_tree_total(profiles->heap),
		   longest.bytes - 1);
	double error = hypot(sqrt(heap->peak.variance), fmax(longest.bytes - 1, 0));
	if (heap->tally.why_no_peak) {
		reason_set(&metrics->unavailable, "heap.peak_bytes", REASON_UNSUPPORTED,
			   heap->tally.why_no_peak);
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
	weights_clear(&heap->harvested);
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
