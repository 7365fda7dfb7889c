#include "perf/open.h"

#include <sys/syscall.h>
#include <unistd.h>

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	struct perf_event_attr sized = *attr;
	sized.size = sizeof sized;
	return (int)syscall(SYS_perf_event_open, &sized, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}
