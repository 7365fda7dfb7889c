/* A small process that outlives a launcher that is killed, to end the target that it started. */
#ifndef TARGET_GUARDIAN_H
#define TARGET_GUARDIAN_H

#include <sys/types.h>

enum {
	/* A database may have much to write before it ends. */
	SERVER_GRACE_SECONDS = 30
};

void guardian_start(void);

/* The guardian watches one process in each of these roles: the latest that it was told of. */
enum ward {
	WARD_LATEST,
	WARD_SERVER,
	WARD_OTHER_SERVER, /* of the second side of a comparison */
	WARDS
};

/*
 * If we die while this process lives, it and its descendants get SIGTERM. What is left of a server
 * after SERVER_GRACE_SECONDS gets SIGKILL.
 */
void guardian_watch(enum ward ward, pid_t pid);

#endif
