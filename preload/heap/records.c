#include "preload/heap/records.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include "preload/core/threads.h"
#include "preload/heap/heap.h"

#if defined(__x86_64__)
#include "preload/heap/registers_arch_x86_64.h"
#else
#include "preload/heap/registers_arch_aarch64.h"
#endif

enum {
	/* The rest is kept for what must not be dropped. */
	RECORDS_FOR_ORIGINS = HEAP_RECORDS * 3 / 4,
	SMALLEST_PAGE = 4096,
	/* Linux maps nothing else this close below the top of the main thread's stack. */
	MAIN_STACK_SIZE = 1 << 20,
};

static uint32_t *states; /* the start of the segment, or NULL */
static uintptr_t main_stack_top;

static void count_failure(void)
{
	__atomic_fetch_add(&agent.shared->heap.failures, 1, __ATOMIC_RELAXED);
}

/* Every record reads the clock, which faults in seccomp's strict mode. */
bool records_are_read(void)
{
	if (!states || !agent.shared || !launcher_is_alive())
		return false;
	bool has_clock = agent.withdrawal != WITHDRAWN_WITHOUT_CLOCK;
	if (!has_clock && !agent.shared->heap.failures)
		count_failure();
	return has_clock;
}

static struct heap_record *record_at(int entry)
{
	return (struct heap_record *)((char *)states + heap_record_offset(HEAP_WATCH, entry));
}

/* The launcher empties the pool before it answers. Returns -1 if it does not answer. */
static int claim_or_wait(void)
{
	int entry = pool_claim(states, HEAP_RECORDS);
	while (entry < 0 && records_are_read()) {
		uint64_t asked = agent_now();
		agent_ask(MESSAGE_HEAP_FULL, 0);
		entry = pool_claim(states, HEAP_RECORDS);
		if (entry < 0 && agent_now() - asked > 10000 * agent.shared->ticks_per_ms) {
			count_failure();
			break;
		}
	}
	return entry;
}

static void publish(int entry, enum heap_event event, const void *block)
{
	const struct thread *thread = thread_self();
	struct heap_record *record = record_at(entry);
	record->event = event;
	record->pid = thread ? thread->pid : agent.pid;
	record->tid = thread ? thread->tid : agent.pid;
	record->address = (uintptr_t)block;
	record->time = agent_now();
	pool_entry_set(&states[entry], ENTRY_READY);
}

static void record_event(enum heap_event event, const void *block)
{
	int entry = records_are_read() ? claim_or_wait() : -1;
	if (entry >= 0)
		publish(entry, event, block);
}

/* Any stack but the main thread's may be a coroutine's, whose end only the kernel finds safely. */
static size_t copy_stack(uint8_t *to, uintptr_t sp, const struct thread *thread)
{
	const void *from = (const void *)sp; // NOLINT(performance-no-int-to-ptr)
	size_t size = heap_record_size(HEAP_WATCH) - sizeof(struct heap_record);
	size_t readable = main_stack_top - sp;
	if (readable > MAIN_STACK_SIZE) {
		if (thread && thread->stack_top - sp < size)
			size = thread->stack_top - sp;
		readable = SMALLEST_PAGE - sp % SMALLEST_PAGE;
		struct iovec local = { to, size }, remote = { (void *)from, size };
		long copied = size > readable && thread ? SYSCALL(SYS_process_vm_readv, thread->tid,
								  &local, 1, &remote, 1)
							: 0;
		if (copied > 0)
			return copied;
	}
	size = size < readable ? size : readable;
	/* Not memcpy, which a sanitizer replaces with one that objects to other frames. */
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		((uint64_t *)to)[i] = ((const volatile uint64_t *)from)[i];
	return size;
}

void record_allocation(const void *block, size_t size, struct heap_weight bytes,
		       struct heap_weight calls)
{
	static int entries_touched;
	bool is_sample = bytes.weight || calls.weight;
	int entry = is_sample ? claim_or_wait() : pool_claim(states, RECORDS_FOR_ORIGINS);
	if (entry < 0)
		return;
	struct thread *thread = thread_self();
	bool may_fault = thread && entry >= entries_touched;
	uint64_t faults = may_fault ? own_work_begin() : 0;
	/* A block that only counts a call has no part in the live bytes. */
	bool is_tracked = (bytes.weight || !is_sample) && blocks_add(block);
	struct heap_record *record = record_at(entry);
	record->size = size;
	record->bytes = bytes;
	record->calls = calls;
	record->pc = current_registers(&record->registers);
	record->stack_size =
		copy_stack(record->stack, record->registers[ARCH_STACK_POINTER], thread);
	publish(entry, is_tracked ? HEAP_ALLOCATED : HEAP_ALLOCATED_UNTRACKED, block);
	if (may_fault) {
		entries_touched = entry + 1;
		own_work_end(thread, faults);
	}
}

void record_free(const void *block)
{
	if (blocks_remove(block))
		record_event(HEAP_FREED, block);
}

void heap_start(uintptr_t stack_top)
{
	if (agent.shared->heap.watch != HEAP_WATCH)
		return;
	long address = SYSCALL(SYS_shmat, agent.shared->heap.segment, NULL, 0);
	if (address < 0) {
		count_failure();
		return;
	}
	SYSCALL(SYS_madvise, address, heap_record_offset(HEAP_WATCH, HEAP_RECORDS), MADV_DONTDUMP);
	main_stack_top = stack_top;
	states = (uint32_t *)address; // NOLINT(performance-no-int-to-ptr)
	record_event(HEAP_PROGRAM_STARTED, NULL);
}

bool heap_records_start_at(uintptr_t address)
{
	return address == (uintptr_t)states;
}
