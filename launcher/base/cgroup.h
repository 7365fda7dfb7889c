/* The tightest limits of a process's cgroup and its ancestors; NAN if there is none. */
#ifndef BASE_CGROUP_H
#define BASE_CGROUP_H

/* `root` goes before /proc and /sys: "", or a tree made by a test. `pid` may be "self". */
double cgroup_cpu_limit(const char *root, const char *pid);
double cgroup_memory_limit(const char *root, const char *pid);

#endif
