#include "target/trace/syscall_state.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "target/proc.h"

static enum syscall_state syscall_state_in(const struct system_call *call)
{
	switch (call->number) {
	case SYS_futex:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_restart_syscall:
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_rt_sigsuspend:
	case SYS_wait4:
	case SYS_waitid:
#ifdef SYS_poll
	case SYS_poll:
	case SYS_select:
	case SYS_pause:
#endif
		return SYSCALL_STATE_WAITING;
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_recvmmsg:
	case SYS_sendfile:
	case SYS_splice:
	case SYS_io_getevents:
	case SYS_io_uring_enter:
		return SYSCALL_STATE_TRANSFER;
	case SYS_recvfrom:
		return call->arguments[3] & MSG_WAITALL ? SYSCALL_STATE_TRANSFER
							: SYSCALL_STATE_FRAGILE_WAIT;
	case SYS_recvmsg:
		return call->arguments[2] & MSG_WAITALL ? SYSCALL_STATE_TRANSFER
							: SYSCALL_STATE_FRAGILE_WAIT;
	default:
		return SYSCALL_STATE_FRAGILE_WAIT;
	}
}

/* The file says "running", or "-1 SP PC" outside a call, or "NUMBER ARGUMENT... SP PC". */
bool system_call_parse(const char *text, struct system_call *call)
{
	char *rest;
	*call = (struct system_call){ .number = strtol(text, &rest, 10) };
	for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
		call->arguments[i] = strtoull(rest, &rest, 16);
	call->sp = strtoull(rest, &rest, 16);
	call->pc = strtoull(rest, NULL, 16);
	return call->sp;
}

enum syscall_state thread_syscall_state(pid_t pid, pid_t tid, struct system_call *call)
{
	char text[256];
	struct system_call found;
	if (!proc_read(pid, tid, "syscall", text, sizeof text))
		return SYSCALL_STATE_UNKNOWN;
	if (g_str_has_prefix(text, "running"))
		return SYSCALL_STATE_RUNNING;
	if (!system_call_parse(text, &found))
		return SYSCALL_STATE_UNKNOWN;
	if (found.number < 0)
		return SYSCALL_STATE_RUNNING;
	*call = found;
	return syscall_state_in(call);
}
