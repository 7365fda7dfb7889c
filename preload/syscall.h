/* System calls in code that both the agent and the launcher use. */
#ifndef PRELOAD_SYSCALL_H
#define PRELOAD_SYSCALL_H

#include "preload/arch.h"

/* As `arch_syscall`, but gives -EPERM for a call that the target's seccomp filters do not allow. */
long filtered_syscall(long number, long a, long b, long c, long d, long e, long f)
	__attribute__((visibility("hidden")));

#ifdef SHUMAI_AGENT
#define OWN_SYSCALL filtered_syscall
#else
#define OWN_SYSCALL arch_syscall
#endif

#endif
