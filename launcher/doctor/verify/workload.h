/* The targets that `doctor --verify` measures: this program, run as `doctor --workload NAME=N`. */
#ifndef DOCTOR_VERIFY_WORKLOAD_H
#define DOCTOR_VERIFY_WORKLOAD_H

#include <glib.h>
#include <stdbool.h>

/* N iterations of the known loop, with no markers. */
#define WORKLOAD_PLAIN "plain"
/* The same between markers. */
#define WORKLOAD_MARKED "marked"
/* The same, but the agent loses its descriptors, so that only a user-space read gives a count. */
#define WORKLOAD_USER_READ "user-read"
/* Between markers, passes over N bytes, a multiple of KERNEL_GRAIN. */
#define WORKLOAD_STREAM "stream"

/* The stream's passes. They differ so that swapped directions show. */
enum {
	STREAM_READS = 3,
	STREAM_WRITES = 1,
};

bool workload_run(const char *name_and_size, GError **error);

#endif
