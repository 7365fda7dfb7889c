/*
 * A signal that arrives while a handler runs on a signal stack puts its frame on that stack too. So
 * once the program has a small one, its SA_ONSTACK handlers run with our signal blocked.
 */
#include "preload/libc/signals.h"

#include <signal.h>

#include "preload/core/lifecycle.h"
#include "preload/core/snapshots.h"
#include "preload/libc/interpose.h"

enum {
	/* The kernel's frame takes up to 5 KiB, and our handler less than one. */
	ROOM_FOR_OUR_HANDLER = 6 << 10,
	ROOM_FOR_BOTH_HANDLERS = 32 << 10,
	SIGNALS = 64,
	STACK_USERS = 256,
	LARGEST_FRAMES = 1 << 20,
};

static const uint64_t OUR_SIGNAL = UINT64_C(1) << (SNAPSHOT_SIGNAL - 1);

static bool has_small_stack;
static bool blocks_for_us[SIGNALS + 1]; /* we added our signal to this one's mask */
/* By a hash of a signal stack's address: that hash, and the last thread that installed it. */
static uint64_t stack_users[STACK_USERS];

static bool uses_signal(void)
{
	return agent.shared && agent.shared->snapshot_mode != SNAPSHOT_NEVER;
}

/* Returns whether the handler's mask needs our signal. */
static bool guard(int number, unsigned long flags, uint64_t mask)
{
	if (!(flags & SA_ONSTACK) || mask & OUR_SIGNAL || number == SNAPSHOT_SIGNAL)
		return false;
	/* Such a handler may leave by longjmp, and count on the mask being as it was. */
	if (flags & SA_NODEFER)
		lifecycle_withdraw(WITHDRAWN_FOR_SIGNAL_STACK);
	return !(flags & SA_NODEFER);
}

static void guard_installed_handlers(void)
{
	for (int number = 1; number <= SIGNALS; number++) {
		struct kernel_sigaction action = { 0 };
		SYSCALL(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
		if (!guard(number, action.flags, action.mask))
			continue;
		action.mask |= OUR_SIGNAL;
		blocks_for_us[number] = true;
		SYSCALL(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
	}
}

/* Makes `tid`, or nobody, the user of the signal stack. Returns its previous user, or 0. */
static int32_t exchange_user(const void *stack, int32_t tid)
{
	uint64_t hash = (uintptr_t)stack * 0x9e3779b97f4a7c15U >> 32;
	uint64_t before = __atomic_exchange_n(&stack_users[(hash >> 24) % STACK_USERS],
					      hash << 32 | (uint32_t)tid, __ATOMIC_SEQ_CST);
	return before >> 32 == hash ? (int32_t)before : 0;
}

static void leave_signal_stack(void)
{
	stack_t current = { 0 };
	if (SYSCALL(SYS_sigaltstack, NULL, &current) == 0 && current.ss_sp)
		exchange_user(current.ss_sp, 0);
}

/*
 * A stack that is only meant for a crash is never used, so a program gets away with one for all
 * threads, or with a local variable that goes out of scope. Our signal would make that a crash.
 */
static bool may_hold_other_data(const stack_t *stack)
{
	const struct thread *thread = thread_find(false);
	uintptr_t start = (uintptr_t)stack->ss_sp;
	if (!thread)
		return false;
	int32_t user = exchange_user(stack->ss_sp, thread->tid);
	if (user && user != thread->tid && SYSCALL(SYS_tgkill, agent_own_pid(), user, 0) == 0)
		return true;
	return start + stack->ss_size <= thread->stack_top &&
	       start - (uintptr_t)__builtin_frame_address(0) < LARGEST_FRAMES;
}

static void before_signal_stack(const stack_t *stack)
{
	if (!uses_signal() || !stack)
		return;
	leave_signal_stack();
	if (stack->ss_flags & SS_DISABLE)
		return;
	if (stack->ss_size < ROOM_FOR_OUR_HANDLER || may_hold_other_data(stack))
		lifecycle_withdraw(WITHDRAWN_FOR_SIGNAL_STACK);
	else if (stack->ss_size < ROOM_FOR_BOTH_HANDLERS &&
		 !__atomic_exchange_n(&has_small_stack, true, __ATOMIC_SEQ_CST))
		guard_installed_handlers();
}

void signals_before_system_call(long number, long first, long second)
{
	if (number == SYS_sigaltstack)
		before_signal_stack((const stack_t *)first); // NOLINT(performance-no-int-to-ptr)
	/* sigaction itself refuses the C library's own signals. */
	if (number == SYS_rt_sigaction && (int)first == SNAPSHOT_SIGNAL && second && uses_signal())
		lifecycle_withdraw(WITHDRAWN_FOR_HANDLER);
}

/* Our own signal stack is reported as none, and comes back when the program gives up its own. */
EXPORTED int sigaltstack(const stack_t *ss, stack_t *oss)
{
	bool disables = ss && ss->ss_flags & SS_DISABLE;
	before_signal_stack(ss);
	int result = NEXT(sigaltstack)(ss, oss);
	struct thread *thread = result == 0 && uses_signal() ? thread_find(false) : NULL;
	if (!thread || !thread->signal_stack)
		return result;
	if (oss && oss->ss_sp == thread->signal_stack)
		*oss = (stack_t){ .ss_flags = SS_DISABLE };
	if (disables)
		snapshots_provide_signal_stack(thread);
	return result;
}

/* The first word of a sigset_t is the kernel's mask. sigaddset refuses our signal. */
static unsigned long *kernel_mask(struct sigaction *action)
{
	return (unsigned long *)&action->sa_mask;
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
	if (!has_small_stack || sig < 1 || sig > SIGNALS)
		return NEXT(sigaction)(sig, act, oact);
	struct sigaction guarded = act ? *act : (struct sigaction){ .sa_flags = 0 };
	bool blocks = guard(sig, (unsigned)guarded.sa_flags, *kernel_mask(&guarded));
	*kernel_mask(&guarded) |= blocks ? OUR_SIGNAL : 0;
	int result = NEXT(sigaction)(sig, act ? &guarded : NULL, oact);
	if (result == 0 && oact && blocks_for_us[sig])
		*kernel_mask(oact) &= ~OUR_SIGNAL;
	if (result == 0 && act)
		blocks_for_us[sig] = blocks;
	return result;
}
