#include "preload/core/threads.h"

#include <errno.h>
#include <sys/mman.h>

#include "preload/core/counters.h"
#include "preload/core/parts.h"

enum {
	PROBES = 64,
	BLOCK_ENTRIES = 32,
	BLOCKS = (1 << THREAD_TABLE_BITS) / BLOCK_ENTRIES,
	SMALLEST_PAGE = 4096,
	/* glibc and musl keep the thread ID this close to the thread pointer. */
	CONTROL_BLOCK_REACH = 2048,
};

struct thread *thread_table[1 << THREAD_TABLE_BITS];

/* Most processes need no more entries than these. */
static struct thread first_block[BLOCK_ENTRIES];

static bool is_readable(uintptr_t address)
{
	/*
	 * A wait that cannot match fails with EAGAIN if it could read the word, else with EFAULT.
	 */
	struct timespec no_time = { 0, 0 };
	return SYSCALL(SYS_futex, address, FUTEX_WAIT_PRIVATE, 0xfeedf00d, &no_time) != -EFAULT;
}

/*
 * A word that equals the ID by chance would not change for the next thread. So the upper halves of
 * pointers, which are as small as IDs, are passed over, and of two candidates neither is believed.
 */
static const volatile int32_t *find_library_tid(uintptr_t pointer, int32_t tid)
{
	/* A filter may refuse the probing. The C library that installed it started this thread too.
	 */
	if (agent.is_filtered && agent.tid_offset)
		return (const volatile int32_t *)(pointer + agent.tid_offset); // NOLINT
	/* The control block follows the pointer on x86-64, and precedes it on arm64. */
	intptr_t step = ARCH_CONTROL_BLOCK_DIRECTION * (intptr_t)sizeof pointer;
	uintptr_t readable_page = 0;
	const volatile int32_t *found = NULL;
	for (size_t i = 1; i < CONTROL_BLOCK_REACH / sizeof pointer; i++) {
		uintptr_t address = pointer + i * step;
		if (address / SMALLEST_PAGE != readable_page && !is_readable(address))
			break;
		readable_page = address / SMALLEST_PAGE;
		const volatile int32_t *word = (const volatile int32_t *)address; // NOLINT
		if (*word == tid && found)
			return NULL;
		found = *word == tid ? word : found;
	}
	return found;
}

static void start_entry(struct thread *thread, uintptr_t pointer, int32_t tid)
{
	uint64_t now = agent_now();
	/*
	 * A thread that ended unseen has left its counters. A forked child never had their pages.
	 */
	if (thread->counters_open && thread->pid == agent_own_pid())
		counters_close(thread);
	__builtin_memset(&thread->library_tid, 0,
			 offsetof(struct thread, signal_stack) -
				 offsetof(struct thread, library_tid));
	thread->pid = agent_own_pid();
	thread->started = now;
	thread->random = now * 0x9e3779b97f4a7c15U | 1;
	thread->pin_place = -1;
	thread->tid = tid;
	thread->library_tid = find_library_tid(pointer, tid);
	if (thread->library_tid)
		agent.tid_offset = (intptr_t)((uintptr_t)thread->library_tid - pointer);
	if (thread->pid != agent.pid)
		agent_forked();
}

static struct thread *map_block(struct thread **block)
{
	struct thread *known = __atomic_load_n(block, __ATOMIC_ACQUIRE);
	long memory = known ? -1
			    : SYSCALL(SYS_mmap, 0, sizeof first_block, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory < 0)
		return known;
	struct thread *ours = (struct thread *)memory; // NOLINT(performance-no-int-to-ptr)
	if (__atomic_compare_exchange_n(block, &known, ours, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return ours;
	SYSCALL(SYS_munmap, memory, sizeof first_block);
	return known;
}

static struct thread *allocate_entry(uintptr_t pointer)
{
	static struct thread *later_blocks[BLOCKS];
	static uint64_t allocated;
	uint64_t index = __atomic_fetch_add(&allocated, 1, __ATOMIC_RELAXED);
	uint64_t number = index / BLOCK_ENTRIES;
	struct thread *block = number == 0	 ? first_block
			       : number < BLOCKS ? map_block(&later_blocks[number])
						 : NULL;
	if (!block)
		return NULL;
	block[index % BLOCK_ENTRIES].pointer = pointer;
	return &block[index % BLOCK_ENTRIES];
}

/* Takes over the entry of a thread that has gone. */
static bool reuse_entry(struct thread *thread, uintptr_t pointer)
{
	uintptr_t seen = __atomic_load_n(&thread->pointer, __ATOMIC_RELAXED);
	if (!thread->tid || SYSCALL(SYS_tgkill, agent.pid, thread->tid, 0) != -ESRCH ||
	    !__atomic_compare_exchange_n(&thread->pointer, &seen, pointer, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return false;
	thread->library_tid = NULL; /* it lay in that thread's stack */
	thread->tid = 0;
	return true;
}

static struct thread **probe(uintptr_t pointer, size_t step)
{
	return &thread_table[(thread_hash(pointer) + step) % (1 << THREAD_TABLE_BITS)];
}

static struct thread *find_entry(uintptr_t pointer, bool add)
{
	struct thread *fresh = NULL;
	for (size_t step = 0; step < PROBES; step++) {
		struct thread *thread = __atomic_load_n(probe(pointer, step), __ATOMIC_ACQUIRE);
		if (!thread && (!add || (!fresh && !(fresh = allocate_entry(pointer)))))
			return NULL;
		if (!thread &&
		    __atomic_compare_exchange_n(probe(pointer, step), &thread, fresh, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			return fresh;
		if (__atomic_load_n(&thread->pointer, __ATOMIC_RELAXED) == pointer)
			return thread;
	}
	for (size_t step = 0; add && step < PROBES; step++) {
		if (reuse_entry(*probe(pointer, step), pointer))
			return *probe(pointer, step);
	}
	return NULL;
}

struct thread *thread_find(bool add)
{
	uintptr_t pointer = arch_thread_pointer();
	struct thread *thread = pointer ? find_entry(pointer, add) : NULL;
	if (!thread || (thread->library_tid && *thread->library_tid == thread->tid))
		return thread;
	int32_t tid = agent_own_tid();
	if (thread->tid == tid)
		return thread;
	if (!add)
		return NULL;
	start_entry(thread, pointer, tid);
	return thread;
}

/* One write fault, where a read and then a write could take two. */
static void rewrite(volatile char *byte)
{
	__atomic_fetch_or(byte, 0, __ATOMIC_SEQ_CST);
}

void touch_pages(void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += SMALLEST_PAGE / 2)
		rewrite((char *)start + offset);
	rewrite((char *)start + size - 1);
}

void thread_resume_slot(struct thread *thread, unsigned index)
{
	uint64_t faults = own_work_begin();
	struct slot *slot = parts_slot(index);
	if (slot) {
		touch_pages(slot, offsetof(struct slot, regions[0].tally));
		touch_pages(&slot->log[slot->log_count % LOG_ENTRIES], 1);
	}
	thread->slot_index = (int)index;
	thread->slot = slot;
	own_work_end(thread, faults);
}

void thread_release_slot(struct thread *thread)
{
	if (thread->slot && thread->slot_index >= 0)
		pool_entry_set(&agent.shared->slot_states[thread->slot_index], ENTRY_ENDED);
	thread->slot_index = -1;
}

struct slot *thread_take_slot(struct thread *thread)
{
	struct shared *shared = agent.shared;
	thread_release_slot(thread);
	thread->slot = NULL;
	if (thread->found_no_slot || !launcher_is_alive())
		return NULL;
	int index = pool_claim(shared->slot_states, shared->slot_count);
	if (index >= 0)
		thread_resume_slot(thread, index);
	if (!thread->slot) {
		thread->found_no_slot = true;
		__atomic_fetch_add(&shared->threads_without_slot, 1, __ATOMIC_RELAXED);
		return NULL;
	}
	thread->slot->pid = thread->pid;
	thread->slot->tid = thread->tid;
	thread->slot->region_count = 1;
	pool_entry_set(&shared->slot_states[index], ENTRY_READY);
	return thread->slot;
}

uint64_t thread_random(struct thread *thread)
{
	thread->random = thread->random * 6364136223846793005U + 1442695040888963407U;
	return thread->random >> 32;
}

uint64_t own_work_begin(void)
{
	struct rusage usage;
	usage.ru_minflt = 0;
	SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage);
	return usage.ru_minflt;
}

void own_work_end(struct thread *thread, uint64_t faults_before)
{
	thread_count_own_work(thread, own_work_begin() - faults_before, 0);
}

void thread_describe(struct message *message)
{
	const struct thread *thread = thread_find(false);
	if (thread && thread->tid == message->tid) {
		if (thread->pin_place >= 0)
			message->pinned_cpu = agent.shared->pin_cpus[thread->pin_place] + 1;
		message->own_faults = thread->own_faults;
		message->own_bytes_read = thread->own_bytes_read;
	}
}

uintptr_t thread_inherited_stack_top(void)
{
	const struct thread *parent = find_entry(arch_thread_pointer(), false);
	return parent ? parent->stack_top : 0;
}
