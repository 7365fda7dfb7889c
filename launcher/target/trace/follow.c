#include "target/trace/follow.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "preload/program.h"

enum {
	/* A spawn's file actions may block, and the launcher serves nobody else meanwhile. */
	PATIENCE_SECONDS = 10,
};

/* PTRACE_SYSCALL works only on a thread that is in a ptrace stop. */
int follow_begin(struct tracee *tracee)
{
	thread_syscall_state(tracee->pid, tracee->tid, &tracee->last_sleep);
	int failure =
		tracee_seize(tracee, PTRACE_O_TRACEEXEC | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEFORK);
	return failure							 ? failure
	       : tracee_halt(tracee, tracing_deadline(PATIENCE_SECONDS)) ? 0
									 : ESRCH;
}

static bool says_that_exec_has_returned(const struct tracee *tracee)
{
	struct __ptrace_syscall_info call = { 0 };
	ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof call, &call);
	return call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_getpid &&
	       call.entry.args[0] == EXEC_HAS_RETURNED;
}

static void turn_to_child(struct tracee *tracee, int64_t deadline)
{
	unsigned long child = 0;
	ptrace(PTRACE_GETEVENTMSG, tracee->tid, 0, &child);
	tracee_detach(tracee);
	*tracee = (struct tracee){ (pid_t)child, (pid_t)child };
	tracee_wait(tracee, deadline);
}

bool follow_to_exec(struct tracee *tracee)
{
	int64_t deadline = tracing_deadline(PATIENCE_SECONDS);
	while (tracee_run(tracee, true, deadline) != STOP_EXEC) {
		if (tracee->stop == STOP_CHILD) {
			turn_to_child(tracee, deadline);
		} else if (tracee->stop == STOP_GONE && tracee->tid != tracee->pid) {
			/* A thread that execs takes over the ID of its process. */
			*tracee = (struct tracee){ tracee->pid, tracee->pid };
		} else if (tracee->stop != STOP_SYSCALL || says_that_exec_has_returned(tracee)) {
			return false;
		}
	}
	return tracee_halt(tracee, deadline);
}
