/* The system call. It stands alone so that a unit test can link its own in its place. */
#ifndef PERF_OPEN_H
#define PERF_OPEN_H

#include <linux/perf_event.h>
#include <sys/types.h>

/* perf_event_open with close-on-exec, and `size` filled in. A descriptor, or -1 and errno. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group);

#endif
