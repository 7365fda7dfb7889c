/* Which CPUs a target runs on, and which it could move to. */
#ifndef TARGET_CPU_USE_H
#define TARGET_CPU_USE_H

#include <glib.h>
#include <sys/types.h>

/* A CPU gets the first of these that applies to it. */
enum cpu_use {
	CPU_IN_AFFINITY, /* of some thread */
	CPU_IN_CPUSET,	 /* a thread may add it to its own affinity */
	CPU_ONLINE,	 /* it takes another cpuset to get there */
	CPU_USES
};

struct online_cpu {
	int number;
	enum cpu_use use;
};

/* An array of struct online_cpu, for the process and all that descend from it. */
GArray *cpu_use_of(pid_t pid);

#endif
