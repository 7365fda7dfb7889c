/* What the library that Valgrind loads into the target asks of the tool. */
#ifndef CHARACTERIZER_GUEST_REQUESTS_H
#define CHARACTERIZER_GUEST_REQUESTS_H

#include <valgrind.h>

/* Its arguments: the name of an MPI function, the bytes it sends, and those it receives. */
#define REQUEST_COUNT_BYTES VG_USERREQ_TOOL_BASE('S', 'H')
/* Answered by the number of CPUs that the target is to see, or 0 for the true one. */
#define REQUEST_CPU_COUNT (REQUEST_COUNT_BYTES + 1)

#endif
