/* A small process that outlives a launcher that is killed, to end the target that it started. */
#ifndef TARGET_GUARDIAN_H
#define TARGET_GUARDIAN_H

#include <sys/types.h>

void guardian_start(void);

/* The guardian watches one process of each kind. */
enum ward {
	WARD_LATEST,
	WARD_SERVER,
	WARDS
};

/* If we die while this process lives, it and its descendants get SIGTERM. */
void guardian_watch(enum ward ward, pid_t pid);

#endif
