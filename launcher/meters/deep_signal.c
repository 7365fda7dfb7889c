#include "meters/deep_signal.h"

#include <fcntl.h>
#include <unistd.h>

#include "perf/open.h"
#include "preload/shared.h"

/* The event fires only in user mode, so its signal never interrupts a system call. */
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
	if (fcntl(fd, F_SETSIG, COPY_SIGNAL) == 0 && fcntl(fd, F_SETOWN_EX, &owner) == 0 &&
	    fcntl(fd, F_SETFL, O_ASYNC) == 0)
		return fd;
	close(fd);
	return -1;
}
