#include "target/trace/seccomp.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/error.h"
#include "preload/seccomp.h"

struct call {
	long number;
	const char *name;
};

#define CALL(name) { SYS_##name, #name },
static const struct call attach_calls[] = { AGENT_CALLS(CALL) INJECTION_CALLS(CALL){ 0 } };
static const struct call launch_calls[] = { AGENT_CALLS(CALL) INJECTION_CALLS(CALL)
						    LAUNCH_CALLS(CALL){ 0 } };

bool seccomp_filter_spares(const struct sock_filter *filter, size_t length, long call_number)
{
	const struct seccomp_data call = { (int)call_number, OUR_AUDIT_ARCH };
	return !seccomp_verdict_is_deadly(seccomp_verdict(filter, length, &call));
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

static bool filters_spare_agent(pid_t tid, const struct call *calls, GError **error)
{
	g_autofree struct sock_filter *filter = g_new(struct sock_filter, BPF_MAXINSNS);
	long length;
	for (long index = 0; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, filter)) > 0;
	     index++) {
		for (const struct call *call = calls; call->name; call++) {
			if (!seccomp_filter_spares(filter, length, call->number))
				return FAIL(error,
					    "its seccomp filter would kill it for the agent's call "
					    "of %s",
					    call->name);
		}
	}
	return errno == ENOENT ||
	       FAIL(error, "it has a seccomp filter, which might kill it for the agent's system "
			   "calls; shumai-exec can check that only as root, outside any container");
}

bool seccomp_allows_agent(struct ptrace_stop *stopped, bool attached, GError **error)
{
	uint64_t our_mode, mode;
	uint64_t ours = count_filters(getpid(), &our_mode),
		 theirs = count_filters(ptrace_stop_tid(stopped), &mode);
	if (mode == SECCOMP_MODE_STRICT)
		return FAIL(error, "it runs in seccomp's strict mode, which would kill it for the "
				   "agent's system calls");
	if (theirs <= ours)
		return true;
	return ptrace_stop_one(stopped)
		       ? filters_spare_agent(ptrace_stop_tid(stopped),
					     attached ? attach_calls : launch_calls, error)
		       : FAIL(error, "it has ended");
}
