/*
 * The children that we get from some moment on, with their descendants. Meanwhile we are their
 * subreaper, so a process that daemonizes, or whose parent crashes, stays among them. Of two
 * broods, the later must end first.
 */
#ifndef TARGET_BROOD_H
#define TARGET_BROOD_H

#include <sys/types.h>

struct brood;

struct brood *brood_start(void);
/* Reaps those that have ended, as init would, except two whose status the caller wants. */
void brood_reap(const struct brood *brood, pid_t kept, pid_t also_kept);
/*
 * Sends them SIGTERM, and SIGKILL after `grace` seconds or an interrupt. Returns when all are
 * reaped, and frees the brood.
 */
void brood_end(struct brood *brood, double grace);

#endif
