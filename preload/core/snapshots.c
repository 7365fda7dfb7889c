#include "preload/core/snapshots.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include "preload/core/parts.h"
#include "preload/core/restart.h"

enum {
	/*
	 * Roomy, since a handler of the target's that asks for a signal stack will run on it too.
	 */
	SIGNAL_STACK_SIZE = 256 << 10,
	SIGNAL_FRAME_SIZE = 8 << 10,
	RED_ZONE = 128,
	/* Of a stack whose top is not known, such as a coroutine's. */
	FOREIGN_STACK_SIZE = 48 << 10,
	FOREIGN_DEEP_STACK_SIZE = 1 << 20,
	/* One copy in N is taken of a stack N times this size, to keep the cost near 1%. */
	BYTES_PER_SIGNAL = 256 << 10,
	/* CPU timers expire only at the scheduler's tick; this makes them expire at each. */
	EVERY_TICK_NS = 10000,
	YOUNG_PERIODS = 4,
	RESTORER_FLAG = 0x04000000,
};

struct span {
	uintptr_t start;
	size_t size;
};

void snapshots_return_from_signal(void) __attribute__((visibility("hidden")));

static struct kernel_sigaction displaced;

static bool is_on_own_stack(const struct thread *thread, uintptr_t address)
{
	return address < thread->stack_top &&
	       thread->stack_top - address < LARGE_SNAPSHOT_SIZE - SMALL_SNAPSHOT_SIZE;
}

/*
 * The kernel saved the interrupted stack pointer near the top of the signal stack. Copying from
 * the lowest address of the thread's own stack that is stored there is sure to include it.
 */
static struct span interrupted_stack(const struct thread *thread, struct span handlers)
{
	const size_t searched =
		handlers.size < 4 * SIGNAL_FRAME_SIZE ? handlers.size : 4 * SIGNAL_FRAME_SIZE;
	uintptr_t top = (handlers.start + handlers.size) & ~(uintptr_t)7,
		  lowest = thread->stack_top;
	for (size_t back = 8; back + 8 <= searched; back += 8) {
		uintptr_t word = *(const uintptr_t *)(top - back); // NOLINT
		if (word < lowest && word - handlers.start > handlers.size &&
		    is_on_own_stack(thread, word))
			lowest = word;
	}
	return (struct span){ lowest, thread->stack_top - lowest };
}

static void choose_spans(const struct thread *thread, const stack_t *signal_stack, uintptr_t sp,
			 size_t foreign_size, struct span spans[2])
{
	uintptr_t start = sp - RED_ZONE, base = (uintptr_t)signal_stack->ss_sp;
	spans[1] = (struct span){ 0, 0 };
	if (sp - base < signal_stack->ss_size) {
		spans[0] = (struct span){ sp, base + signal_stack->ss_size - sp };
		spans[1] = interrupted_stack(thread, spans[0]);
	} else if (is_on_own_stack(thread, start)) {
		spans[0] = (struct span){ start, thread->stack_top - start };
	} else {
		spans[0] = (struct span){ sp, foreign_size };
	}
}

static int claim_entry(size_t size)
{
	uint32_t *states = agent.shared->snapshot_states;
	if (size <= SMALL_SNAPSHOT_SIZE - sizeof(struct stack_snapshot))
		return pool_claim(states, SMALL_SNAPSHOTS);
	int large = pool_claim(states + SMALL_SNAPSHOTS, LARGE_SNAPSHOTS);
	return large < 0 ? -1 : SMALL_SNAPSHOTS + large;
}

/*
 * The kernel does the copying: it stops at the first page that cannot be read, where we would
 * crash.
 */
static void copy_spans(struct stack_snapshot *copy, size_t room, const struct span spans[2])
{
	size_t used = 0;
	for (int i = 0; i < 2; i++) {
		size_t size = spans[i].size < room - used ? spans[i].size : room - used;
		struct iovec to = { copy->bytes + used, size };
		struct iovec from = { (void *)spans[i].start, size }; // NOLINT
		long copied = size ? SYSCALL(SYS_process_vm_readv, copy->tid, &to, 1, &from, 1) : 0;
		copy->address[i] = spans[i].start;
		copy->size[i] = copied > 0 ? copied : 0;
		used += copy->size[i];
	}
}

static void take_snapshot(struct thread *thread, const ucontext_t *context,
			  const struct span spans[2], uint64_t weight_ns)
{
	uint64_t time = agent_now(), faults = own_work_begin();
	int entry = claim_entry(spans[0].size + spans[1].size);
	struct stack_snapshot *copy = entry < 0 ? NULL : parts_snapshot(entry);
	if (copy) {
		copy->pid = thread->pid;
		copy->tid = thread->tid;
		copy->time = time;
		copy->weight_ns = weight_ns;
		copy->pc = arch_context_registers(context, copy->registers);
		copy_spans(copy, snapshot_entry_size(entry) - sizeof *copy, spans);
	} else {
		__atomic_fetch_add(&agent.shared->lost_snapshot_ns, weight_ns, __ATOMIC_RELAXED);
	}
	if (entry >= 0)
		pool_entry_set(&agent.shared->snapshot_states[entry],
			       copy ? ENTRY_READY : ENTRY_FREE);
	own_work_end(thread, faults);
}

static void stop_timer(struct thread *thread)
{
	int timer = __atomic_exchange_n(&thread->timer, 0, __ATOMIC_SEQ_CST);
	if (timer)
		SYSCALL(SYS_timer_delete, timer - 1);
}

void snapshots_stop_all_timers(void)
{
	for (size_t i = 0; i < 1 << THREAD_TABLE_BITS; i++) {
		struct thread *thread = __atomic_load_n(&thread_table[i], __ATOMIC_ACQUIRE);
		if (thread && thread->pid == agent.pid)
			stop_timer(thread);
	}
}

/*
 * The CPU time that this expiry of the timer stands for, or 0 if no copy is due. The first stands
 * for one scheduler tick however young the thread: that was its chance of being caught by one.
 */
static uint64_t timer_weight(struct thread *thread)
{
	const struct shared *shared = agent.shared;
	uint64_t cpu = system_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	/* The launcher sets the period to 0 when sampling is over, so it is read only once. */
	uint64_t period = __atomic_load_n(&shared->period_ns, __ATOMIC_RELAXED);
	if (!period ||
	    (shared->snapshot_mode == SNAPSHOT_YOUNG_THREADS && cpu >= YOUNG_PERIODS * period)) {
		stop_timer(thread);
		return 0;
	}
	if (!thread->cpu_at_last_snapshot)
		thread->cpu_at_last_snapshot = cpu - shared->kernel_tick_ns;
	uint64_t weight = cpu - thread->cpu_at_last_snapshot;
	thread->cpu_at_last_snapshot = cpu;
	if (weight >= period || period < shared->kernel_tick_ns)
		return weight;
	return thread_random(thread) * 1024 % period < weight ? period : 0;
}

static void sample(struct thread *thread, const ucontext_t *context, bool from_timer)
{
	if (thread->snapshots_to_skip) {
		thread->snapshots_to_skip--;
		return;
	}
	uint64_t weight_ns = from_timer ? timer_weight(thread) : 0;
	if (!agent.shared->sampling || (from_timer && !weight_ns))
		return;
	uint64_t registers[ARCH_REGISTER_COUNT];
	struct span spans[2];
	arch_context_registers(context, registers);
	choose_spans(thread, &context->uc_stack, registers[ARCH_STACK_POINTER],
		     from_timer ? FOREIGN_STACK_SIZE : FOREIGN_DEEP_STACK_SIZE, spans);
	thread->snapshots_to_skip = (spans[0].size + spans[1].size) / BYTES_PER_SIGNAL;
	take_snapshot(thread, context, spans, weight_ns);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	bool from_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &displaced;
	if (!from_timer && info->si_code != POLL_IN) {
		if ((uintptr_t)displaced.handler > (uintptr_t)SIG_IGN)
			displaced.handler(number, info, context);
		return;
	}
	struct thread *thread = agent.shared ? thread_find(!from_timer) : NULL;
	if (thread && launcher_is_alive())
		sample(thread, context, from_timer);
	else if (thread)
		stop_timer(thread);
	if (from_timer)
		restart_ring_wait(context);
}

void snapshots_install_handler(void)
{
	if (agent.shared->snapshot_mode == SNAPSHOT_NEVER || agent.withdrawal)
		return;
	struct kernel_sigaction current = { 0 };
	SYSCALL(SYS_rt_sigaction, SNAPSHOT_SIGNAL, NULL, &current, sizeof current.mask);
	if (current.handler == on_signal)
		return;
	displaced = current;
	/* With all signals held back, no handler of the target's can leave ours by longjmp. */
	struct kernel_sigaction ours = { on_signal,
					 SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER_FLAG,
					 snapshots_return_from_signal, UINT64_MAX };
	SYSCALL(SYS_rt_sigaction, SNAPSHOT_SIGNAL, &ours, NULL, sizeof ours.mask);
}

void snapshots_provide_signal_stack(struct thread *thread)
{
	stack_t current = { 0 };
	if (SYSCALL(SYS_sigaltstack, NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
		return;
	if (!thread->signal_stack) {
		long memory =
			SYSCALL(SYS_mmap, 0, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
		if (memory < 0)
			return;
		thread->signal_stack = (void *)memory; // NOLINT
	}
	stack_t ours = { .ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_SIZE };
	SYSCALL(SYS_sigaltstack, &ours, NULL);
}

static void start_timer(struct thread *thread)
{
	struct sigevent event = { .sigev_value.sival_ptr = &displaced,
				  .sigev_signo = SNAPSHOT_SIGNAL,
				  .sigev_notify = SIGEV_THREAD_ID,
				  ._sigev_un._tid = thread->tid };
	int timer = 0;
	if (SYSCALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
		return;
	__atomic_store_n(&thread->timer, timer + 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&agent.withdrawal, __ATOMIC_SEQ_CST)) {
		stop_timer(thread);
		return;
	}
	struct itimerspec times = { { 0, EVERY_TICK_NS }, { 0, 1 } };
	SYSCALL(SYS_timer_settime, timer, 0, &times, NULL);
}

void snapshots_start(struct thread *thread, uintptr_t stack_top)
{
	const struct shared *shared = agent.shared;
	thread->stack_top = stack_top;
	if (shared->snapshot_mode == SNAPSHOT_NEVER || agent.withdrawal || !launcher_is_alive())
		return;
	snapshots_provide_signal_stack(thread);
	if (shared->period_ns &&
	    (shared->snapshot_mode == SNAPSHOT_EVERY_TICK || thread->tid != shared->root_pid))
		start_timer(thread);
}

void snapshots_stop(struct thread *thread)
{
	stop_timer(thread);
	stack_t current = { 0 }, none = { .ss_flags = SS_DISABLE };
	if (thread->signal_stack && SYSCALL(SYS_sigaltstack, NULL, &current) == 0 &&
	    current.ss_sp == thread->signal_stack)
		SYSCALL(SYS_sigaltstack, &none, NULL);
}
