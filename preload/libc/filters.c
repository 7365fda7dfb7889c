/* The two functions through which a program installs a seccomp filter. */
#include "preload/core/filters.h"

#include <linux/prctl.h>

#include "preload/core/agent.h"
#include "preload/libc/exec.h"
#include "preload/libc/interpose.h"
#include "preload/libc/signals.h"

/*
 * These are variadic in the C library. With fixed arguments they end in a jump, so that stacks look
 * as they would alone, and a clone may return on another stack.
 */
EXPORTED long syscall(long number, long a, long b, long c, long d, long e, long f);
EXPORTED int prctl(int option, long a, long b, long c, long d);

/* libseccomp passes NULL, or flags with strict mode, to learn what the kernel has. */
static void before_filter(bool strict, long address)
{
	const struct sock_fprog *filter = (const struct sock_fprog *)address; // NOLINT
	if (!agent.shared || (!strict && !(filter && filter->filter && filter->len)))
		return;
	filters_add(strict ? NULL : filter);
	if (filters_are_deadly())
		hide_channel_from_children();
}

static void before_prctl(long option, long mode, long filter)
{
	if (option == PR_SET_SECCOMP &&
	    (mode == SECCOMP_MODE_STRICT || mode == SECCOMP_MODE_FILTER))
		before_filter(mode == SECCOMP_MODE_STRICT, filter);
}

static __attribute__((noinline)) void before_rare_call(long number, long a, long b, long c)
{
	bool strict = (int)a == SECCOMP_SET_MODE_STRICT && !(int)b;
	if (number == SYS_prctl)
		before_prctl((int)a, (int)b, c);
	else if (number == SYS_seccomp && (strict || (int)a == SECCOMP_SET_MODE_FILTER))
		before_filter(strict, c);
	else
		signals_before_system_call(number, a, b);
}

EXPORTED long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (unlikely(number == SYS_prctl || number == SYS_seccomp || number == SYS_rt_sigaction ||
		     number == SYS_sigaltstack))
		before_rare_call(number, a, b, c);
	return NEXT(syscall)(number, a, b, c, d, e, f);
}

EXPORTED int prctl(int option, long a, long b, long c, long d)
{
	before_prctl(option, (int)a, b);
	return NEXT(prctl)(option, a, b, c, d);
}
