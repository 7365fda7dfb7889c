#include "target/trace/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

#ifdef __x86_64__
#define OUR_AUDIT_ARCH AUDIT_ARCH_X86_64
#else
#define OUR_AUDIT_ARCH AUDIT_ARCH_AARCH64
#endif

#define CALL(name)                                                                                 \
	{                                                                                          \
		SYS_##name, #name                                                                  \
	}

static const struct {
	long number;
	const char *name;
} agent_calls[] = {
	CALL(clock_gettime),
	CALL(close),
	CALL(futex),
	CALL(getpid),
	CALL(getrusage),
	CALL(gettid),
	CALL(ioctl),
	CALL(madvise),
	CALL(memfd_create),
	CALL(mmap),
	CALL(mprotect),
	CALL(mremap),
	CALL(munlock),
	CALL(munmap),
	CALL(nanosleep),
	CALL(openat),
	CALL(perf_event_open),
	CALL(pread64),
	CALL(prlimit64),
	CALL(process_vm_readv),
	CALL(read),
	CALL(recvmsg),
	CALL(socketpair),
	CALL(rt_sigprocmask),
	CALL(rt_sigreturn),
	CALL(sched_yield),
	CALL(sigaltstack),
	CALL(tgkill),
};

static bool is_harmless(uint32_t verdict)
{
	uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
	return action != SECCOMP_RET_KILL_PROCESS && action != SECCOMP_RET_KILL_THREAD &&
	       action != SECCOMP_RET_TRAP;
}

/* The instructions that libseccomp and hand-written filters use. */
bool seccomp_filter_spares(const struct sock_filter *filter, size_t length, long call_number)
{
	uint32_t value = 0;
	for (size_t at = 0; at < length; at++) {
		const struct sock_filter *step = &filter[at];
		switch (step->code) {
		case BPF_LD | BPF_W | BPF_ABS:
			value = step->k == offsetof(struct seccomp_data, nr)	 ? call_number
				: step->k == offsetof(struct seccomp_data, arch) ? OUR_AUDIT_ARCH
										 : 0;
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
			return is_harmless(step->k);
		default:
			return false;
		}
	}
	return false;
}

/* Before Linux 5.9 the count is not given, and the mode stands in for it. */
static uint64_t count_filters(pid_t tid, uint64_t *mode)
{
	char status[8192] = "";
	proc_read(tid, 0, "status", status, sizeof status);
	*mode = SECCOMP_MODE_DISABLED;
	text_labelled_number(status, "Seccomp:", mode);
	uint64_t count = *mode;
	text_labelled_number(status, "Seccomp_filters:", &count);
	return count;
}

static bool filters_spare_agent(pid_t tid, GError **error)
{
	g_autofree struct sock_filter *filter = g_new(struct sock_filter, BPF_MAXINSNS);
	long length;
	for (long index = 0; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, filter)) > 0;
	     index++) {
		for (size_t i = 0; i < G_N_ELEMENTS(agent_calls); i++) {
			if (!seccomp_filter_spares(filter, length, agent_calls[i].number))
				return FAIL(error,
					    "its seccomp filter would kill it for the agent's call "
					    "of %s",
					    agent_calls[i].name);
		}
	}
	return errno == ENOENT ||
	       FAIL(error, "it has a seccomp filter, which might kill it for the agent's system "
			   "calls; shumai-exec can check that only as root, outside any container");
}

bool seccomp_allows_agent(struct ptrace_stop *stopped, GError **error)
{
	uint64_t our_mode, mode;
	uint64_t ours = count_filters(getpid(), &our_mode),
		 theirs = count_filters(ptrace_stop_tid(stopped), &mode);
	if (mode == SECCOMP_MODE_STRICT)
		return FAIL(error, "it runs in seccomp's strict mode, which would kill it for the "
				   "agent's system calls");
	if (theirs <= ours)
		return true;
	return ptrace_stop_one(stopped) ? filters_spare_agent(ptrace_stop_tid(stopped), error)
					: FAIL(error, "it has ended");
}
