#include "meters/deep_signal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "perf/open.h"
#include "preload/shared.h"
#include "target/proc.h"

static bool has_handler(pid_t tid)
{
	char status[4096];
	const char *line = proc_read(tid, 0, "status", status, sizeof status)
				   ? strstr(status, "\nSigCgt:")
				   : NULL;
	return line &&
	       g_ascii_strtoull(line + strlen("\nSigCgt:"), NULL, 16) >> (SNAPSHOT_SIGNAL - 1) & 1;
}

/*
 * The event fires only in user mode, so its signal never interrupts a system call. The thread may
 * have started another program, which the signal would kill, since we last heard of it: so the
 * handler is looked for once the event is open, and any later exec removes the event.
 */
int deep_signal_start(pid_t tid, uint64_t period_ns)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_TASK_CLOCK,
					.sample_period = period_ns,
					.exclude_kernel = true,
					.exclude_hv = true,
					.remove_on_exec = true };
	int fd = perf_open(&attr, tid, -1, -1);
	if (fd < 0)
		return -1;
	struct f_owner_ex owner = { F_OWNER_TID, tid };
	if (has_handler(tid) && fcntl(fd, F_SETSIG, SNAPSHOT_SIGNAL) == 0 &&
	    fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0)
		return fd;
	close(fd);
	errno = ESRCH;
	return -1;
}
