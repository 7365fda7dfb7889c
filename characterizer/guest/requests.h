/* What the library that Valgrind loads into the target asks of the tool. */
#ifndef CHARACTERIZER_GUEST_REQUESTS_H
#define CHARACTERIZER_GUEST_REQUESTS_H

#include <valgrind.h>

enum request {
	/* The thread is not measured until its next REQUEST_COUNT_BYTES. */
	REQUEST_PAUSE = VG_USERREQ_TOOL_BASE('S', 'H'),
	/* Its arguments: the name of an MPI function or NULL, the bytes it sent and received. */
	REQUEST_COUNT_BYTES,
	/* Answered by the number of CPUs that the target is to see, or 0 for the true one. */
	REQUEST_CPU_COUNT,
};

#endif
