#include "meters/heap_blocks.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include "base/clock.h"
#include "preload/arch.h"

struct waiting_record {
	uint64_t time;
	unsigned entry;
};

struct heap_blocks {
	struct samples *samples;
	enum heap_watch watch;
	uint32_t *states; /* the start of the segment */
	GArray *waiting;  /* newest first */
	struct heap_listener listener;
};

struct process_blocks {
	GTree *live; /* of struct heap_block, by address; they never overlap */
};

static void free_process_blocks(void *part)
{
	g_clear_pointer(&((struct process_blocks *)part)->live, g_tree_destroy);
	g_free(part);
}

static const struct part_type blocks_part = { sizeof(struct process_blocks), free_process_blocks };

/* A process may outlive the struct heap_blocks, so each of its blocks holds a reference. */
static void free_block(void *data)
{
	struct heap_block *block = data;
	const struct heap_listener *listener = &block->owner->listener;
	if (listener->freed)
		listener->freed(listener->context, block);
	g_rc_box_release(block->owner);
	g_free(block);
}

/* Blocks that overlap are equal. */
static int compare_blocks(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	const struct heap_origin *left = a, *right = b;
	if (left->start < right->start)
		return right->start - left->start < left->size ? 0 : -1;
	return left->start - right->start < MAX(right->size, 1) ? 0 : 1;
}

static GTree *live_blocks(struct process *process)
{
	struct process_blocks *part = task_part(&process->parts, &blocks_part);
	if (!part->live)
		part->live = g_tree_new_full(compare_blocks, NULL, NULL, free_block);
	return part->live;
}

void heap_blocks_drop(struct process *process)
{
	struct process_blocks *part = task_part_find(&process->parts, &blocks_part);
	if (part)
		g_clear_pointer(&part->live, g_tree_destroy);
}

bool heap_origin_find(struct process *process, uint64_t address, uint64_t time,
		      struct heap_origin *origin)
{
	const struct heap_block *block =
		g_tree_lookup(live_blocks(process), &(struct heap_origin){ address, 1 });
	if (!block || block->time > time || block->origin.stack <= STACK_TRUNCATED)
		return false;
	*origin = block->origin;
	return true;
}

struct heap_blocks *heap_blocks_new(struct samples *samples)
{
	struct heap_control *control = &samples->window->channel->shared->heap;
	enum heap_watch watch = control->watch;
	if (watch == HEAP_UNWATCHED)
		return NULL;
	size_t size = heap_record_offset(watch, HEAP_RECORDS);
	control->segment = shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0600);
	void *memory = shmat(control->segment, NULL, 0);
	shmctl(control->segment, IPC_RMID, NULL);
	if (memory == MAP_FAILED) {
		control->watch = HEAP_UNWATCHED;
		return NULL;
	}
	madvise(memory, size, MADV_DONTFORK);
	struct heap_blocks *blocks = g_rc_box_new(struct heap_blocks);
	*blocks = (struct heap_blocks){ samples, watch, memory,
					g_array_new(false, false, sizeof(struct waiting_record)) };
	return blocks;
}

void heap_blocks_free(struct heap_blocks *blocks)
{
	shmdt(blocks->states);
	g_array_unref(blocks->waiting);
	g_rc_box_release(blocks);
}

void heap_blocks_listen(struct heap_blocks *blocks, struct heap_listener listener)
{
	blocks->listener = listener;
}

static const struct heap_record *record_at(const struct heap_blocks *blocks, unsigned entry)
{
	return (const struct heap_record *)((char *)blocks->states +
					    heap_record_offset(blocks->watch, entry));
}

/* The stack of the allocator's caller. `copy` is the record's fixed part, safe from the target. */
static uint32_t unwind_record(const struct heap_blocks *blocks, struct process *process,
			      const struct heap_record *copy, const uint8_t *stack)
{
	struct samples *samples = blocks->samples;
	struct snapshot snapshot = {
		.pc = copy->pc,
		.known_registers = (uint32_t)((UINT64_C(1) << ARCH_REGISTER_COUNT) - 1),
		.pieces = { { copy->registers[ARCH_STACK_POINTER],
			      MIN(copy->stack_size, heap_record_size(blocks->watch) - sizeof *copy),
			      stack } },
	};
	memcpy(snapshot.registers, copy->registers, sizeof snapshot.registers);
	enum unwind_end end = samples_unwind(samples, process, &snapshot);
	/* Our `operator new` lies further out, if the program's has called malloc. */
	for (guint frame = MIN(samples->chain.locations->len, 8); frame-- > 0;) {
		if (samples_frame_is_agents(samples, process, frame))
			g_array_remove_index(samples->chain.locations, frame);
	}
	return stacks_from_chain(samples->stacks, &samples->chain, end);
}

static void take_allocation(struct heap_blocks *blocks, struct thread *thread,
			    const struct heap_record *copy, const uint8_t *stack)
{
	struct heap_block block = {
		{ copy->address, copy->size, unwind_record(blocks, thread->process, copy, stack) },
		copy->time,
		copy->bytes,
		copy->calls,
		copy->event == HEAP_ALLOCATED,
	};
	/* Whatever lay there was freed in a way that the agent does not see. */
	GTree *live = live_blocks(thread->process);
	while (g_tree_remove(live, &block.origin))
		;
	struct heap_block *kept = block.is_tracked ? g_memdup2(&block, sizeof block) : NULL;
	if (blocks->listener.allocated)
		blocks->listener.allocated(blocks->listener.context, thread, kept ?: &block);
	if (!kept)
		return;
	kept->owner = g_rc_box_acquire(blocks);
	g_tree_insert(live, &kept->origin, kept);
}

static void take_record(struct heap_blocks *blocks, const struct heap_record *record)
{
	const struct heap_record copy = *record;
	struct thread *thread =
		tasks_add_claimed(blocks->samples->window->tasks, copy.pid, copy.tid, copy.time);
	if (!thread)
		return;
	if (copy.event == HEAP_PROGRAM_STARTED)
		heap_blocks_drop(thread->process);
	else if (copy.event == HEAP_FREED)
		g_tree_remove(live_blocks(thread->process), &(struct heap_origin){ copy.address });
	else
		take_allocation(blocks, thread, &copy, record->stack);
}

static int newest_first(const void *a, const void *b)
{
	return clock_order(((const struct waiting_record *)b)->time,
			   ((const struct waiting_record *)a)->time);
}

void heap_blocks_find(struct heap_blocks *blocks)
{
	if (!blocks)
		return;
	g_array_set_size(blocks->waiting, 0);
	for (unsigned entry = 0; entry < HEAP_RECORDS; entry++) {
		if (pool_entry_get(&blocks->states[entry]) != ENTRY_READY)
			continue;
		struct waiting_record found = { record_at(blocks, entry)->time, entry };
		g_array_append_val(blocks->waiting, found);
	}
	g_array_sort(blocks->waiting, newest_first);
}

void heap_blocks_take(struct heap_blocks *blocks, uint64_t until)
{
	if (!blocks)
		return;
	GArray *waiting = blocks->waiting;
	for (; waiting->len; g_array_set_size(waiting, waiting->len - 1)) {
		const struct waiting_record *oldest =
			&g_array_index(waiting, struct waiting_record, waiting->len - 1);
		if (oldest->time > until)
			break;
		take_record(blocks, record_at(blocks, oldest->entry));
		pool_entry_set(&blocks->states[oldest->entry], ENTRY_FREE);
	}
}
