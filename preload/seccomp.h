/* What a seccomp filter would do to the agent's system calls. The agent and the launcher both ask.
 */
#ifndef PRELOAD_SECCOMP_H
#define PRELOAD_SECCOMP_H

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define OUR_AUDIT_ARCH AUDIT_ARCH_X86_64
#else
#define OUR_AUDIT_ARCH AUDIT_ARCH_AARCH64
#endif

/* clang-format off */
/* The calls of every agent. */
#define AGENT_CALLS(CALL) \
	CALL(clock_gettime) CALL(close) CALL(futex) CALL(getdents64) CALL(getpid) CALL(getrusage) \
	CALL(gettid) CALL(ioctl) CALL(madvise) CALL(mmap) CALL(mremap) CALL(munlock) CALL(munmap) \
	CALL(nanosleep) CALL(openat) CALL(perf_event_open) CALL(pread64) CALL(prlimit64) \
	CALL(process_vm_readv) CALL(read) CALL(rt_sigreturn) CALL(sched_yield) CALL(sigaltstack) \
	CALL(tgkill)
/* Those that it adds in a program that we start. */
#define LAUNCH_CALLS(CALL) \
	CALL(faccessat) CALL(fgetxattr) CALL(fstatfs) CALL(geteuid) CALL(getgid) CALL(getuid) \
	CALL(newfstatat) CALL(prctl) CALL(readlinkat) CALL(rt_sigaction) CALL(rt_sigpending) \
	CALL(sched_setaffinity) CALL(shmat) CALL(shmctl) CALL(timer_create) CALL(timer_delete) \
	CALL(timer_settime)
/* Those that injecting it takes. */
#define INJECTION_CALLS(CALL) CALL(memfd_create) CALL(recvmsg) CALL(rt_sigprocmask) CALL(socketpair)
/* clang-format on */

static inline bool seccomp_verdict_is_deadly(uint32_t verdict)
{
	uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
	return action == SECCOMP_RET_KILL_PROCESS || action == SECCOMP_RET_KILL_THREAD ||
	       action == SECCOMP_RET_TRAP;
}

/* Knows the instructions that libseccomp and hand-written filters use. Any other is deadly. */
static inline uint32_t seccomp_verdict(const struct sock_filter *filter, size_t length,
				       const struct seccomp_data *call)
{
	uint32_t value = 0;
	for (size_t at = 0; at < length; at++) {
		const struct sock_filter *step = &filter[at];
		switch (step->code) {
		case BPF_LD | BPF_W | BPF_ABS:
			if (step->k > sizeof *call - sizeof value)
				return SECCOMP_RET_KILL_PROCESS;
			__builtin_memcpy(&value, (const char *)call + step->k, sizeof value);
			break;
		case BPF_ALU | BPF_AND | BPF_K:
			value &= step->k;
			break;
		case BPF_JMP | BPF_JA:
			at += step->k;
			break;
		case BPF_JMP | BPF_JEQ | BPF_K:
			at += value == step->k ? step->jt : step->jf;
			break;
		case BPF_JMP | BPF_JGE | BPF_K:
			at += value >= step->k ? step->jt : step->jf;
			break;
		case BPF_JMP | BPF_JGT | BPF_K:
			at += value > step->k ? step->jt : step->jf;
			break;
		case BPF_JMP | BPF_JSET | BPF_K:
			at += value & step->k ? step->jt : step->jf;
			break;
		case BPF_RET | BPF_K:
			return step->k;
		default:
			return SECCOMP_RET_KILL_PROCESS;
		}
	}
	return SECCOMP_RET_KILL_PROCESS;
}

#endif
