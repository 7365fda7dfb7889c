/* Shares locked memory out among the rings of one launcher, and among the launchers of a node. */
#ifndef METERS_RING_SIZES_H
#define METERS_RING_SIZES_H

#include <stddef.h>

#include "target/cpu_use.h"

/* The kernel charges rings to the first until it is used up, and then to the second. */
struct locked_memory {
	size_t of_user;	   /* kernel.perf_event_mlock_kb for each online CPU */
	size_t of_process; /* ulimit -l, or SIZE_MAX if no limit applies to us */
};

struct locked_memory locked_memory_allowed(void);

/* These take `cpus`, the number of CPUs of each `enum cpu_use`. */

/* The bytes that the rings of one of `ranks` launchers may lock. */
size_t rings_budget(struct locked_memory allowed, const unsigned cpus[CPU_USES], unsigned ranks);

struct ring_sizes {
	size_t of[CPU_USES]; /* a power of two, or 0 for no ring */
	size_t total;	     /* of locked memory */
};

/* `wanted`, a power of two, is the most that a ring gets. */
struct ring_sizes rings_share_out(size_t budget, const unsigned cpus[CPU_USES], size_t wanted);

#endif
