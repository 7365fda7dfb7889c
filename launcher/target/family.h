/* What /proc says of a process together with all that descend from it. */
#ifndef TARGET_FAMILY_H
#define TARGET_FAMILY_H

#include "target/proc.h"

/* CPU time, faults and I/O so far, with those of the children that they have reaped. */
struct usage family_usage(pid_t pid);
/* Whether one of them ignores SIGCHLD, so that its children's usage is added to nobody's. */
bool family_discards_usage(pid_t pid);
/* Whether one of them has a TCP or Unix socket that listens. */
bool family_listens(pid_t pid);
/* Whether one of their threads is runnable, or waits for a disk. */
bool family_is_active(pid_t pid);
/* Whether one of their threads sleeps in a read of the pipe that we have open as `fd`. */
bool family_waits_to_read(pid_t pid, int fd);

#endif
