/* A small process that outlives a launcher that is killed, to end the target that it started. */
#ifndef TARGET_GUARDIAN_H
#define TARGET_GUARDIAN_H

#include <sys/types.h>

void guardian_start(void);

/* If we die while this process lives, it and its descendants get SIGTERM. */
void guardian_watch(pid_t pid);

#endif
