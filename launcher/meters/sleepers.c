#include "meters/sleepers.h"

#include <sys/uio.h>

#include "preload/arch.h"
#include "symbolizer/data_names.h"

enum {
	CHUNK_SIZE = 4096
};

struct live_stack {
	pid_t pid;
	uint64_t address; /* of the chunk, or 0 */
	uint64_t words[CHUNK_SIZE / sizeof(uint64_t)];
};

static const struct part_type sleeper_part = { sizeof(struct sleeper), g_free };

static bool read_live_word(void *context, uint64_t address, uint64_t *word)
{
	struct live_stack *stack = context;
	uint64_t chunk = address & ~(uint64_t)(CHUNK_SIZE - 1);
	struct iovec to = { stack->words, CHUNK_SIZE };
	struct iovec from = { GSIZE_TO_POINTER(chunk), CHUNK_SIZE };
	if (chunk != stack->address)
		stack->address =
			process_vm_readv(stack->pid, &to, 1, &from, 1, 0) == CHUNK_SIZE ? chunk : 0;
	*word = stack->words[address % CHUNK_SIZE / sizeof *word];
	return stack->address && address % sizeof *word == 0;
}

static struct snapshot live_snapshot(struct live_stack *live, pid_t tid,
				     const struct system_call *call)
{
	live->pid = tid;
	live->address = 0;
	return (struct snapshot){ .pc = call->pc,
				  .registers[ARCH_STACK_POINTER] = call->sp,
				  /* On x86-64, vfork keeps its return address there. */
				  .registers[ARCH_FIRST_ARGUMENT] = call->arguments[0],
				  .known_registers =
					  1U << ARCH_STACK_POINTER | (uint32_t)(call->number >= 0)
									     << ARCH_FIRST_ARGUMENT,
				  .read_word = read_live_word,
				  .context = live };
}

/* STACK_EMPTY if the thread is not asleep, or woke while its stack was being read. */
static uint32_t sleeping_stack(struct samples *samples, struct thread *thread,
			       struct system_call *call)
{
	struct live_stack live;
	struct system_call after;
	if (!thread_sleeping_at(thread, call))
		return STACK_EMPTY;
	struct snapshot snapshot = live_snapshot(&live, thread->tid, call);
	enum unwind_end end = samples_unwind(samples, thread->process, &snapshot);
	if (!thread_sleeping_at(thread, &after) || after.sp != call->sp || after.pc != call->pc ||
	    samples_frame_is_agents(samples, thread->process, 0))
		return STACK_EMPTY;
	return stacks_from_chain(samples->stacks, &samples->chain, end);
}

const struct sleeper *sleeper_look(struct samples *samples, struct thread *thread)
{
	struct sleeper *sleeper = task_part(&thread->parts, &sleeper_part);
	struct schedstat now;
	thread_schedstat(thread, &now);
	sleeper->has_run = !now.times_on_cpu || now.times_on_cpu != sleeper->times_on_cpu ||
			   now.cpu_ns != sleeper->cpu_ns;
	/* A thread that has not run since the last look is where it was. */
	if (!sleeper->stack || sleeper->has_run)
		sleeper->stack = sleeping_stack(samples, thread, &sleeper->call);
	sleeper->times_on_cpu = now.times_on_cpu;
	sleeper->cpu_ns = now.cpu_ns;
	sleeper->looked_at = samples->window->now;
	return sleeper;
}

const struct sleeper *sleeper_last_look(struct thread *thread)
{
	return task_part(&thread->parts, &sleeper_part);
}

struct frame_values *sleeper_frame_values(struct thread *thread)
{
	struct live_stack live;
	struct snapshot snapshot =
		live_snapshot(&live, thread->tid, &sleeper_last_look(thread)->call);
	char bytes[4 * CHUNK_SIZE];
	uint64_t sp = snapshot.registers[ARCH_STACK_POINTER];
	struct iovec to = { bytes, sizeof bytes }, from = { GSIZE_TO_POINTER(sp), sizeof bytes };
	ssize_t copied = process_vm_readv(thread->tid, &to, 1, &from, 1, 0);
	snapshot.pieces[0] = (struct stack_piece){ sp, MAX(copied, 0), bytes };
	return frame_values_capture(thread->process->space, &snapshot);
}
