/* Starts a program in two steps, so that it can be prepared for before its first instruction. */
#ifndef TARGET_SPAWN_H
#define TARGET_SPAWN_H

#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>

#include "target/guardian.h"

struct spawn_request {
	const char *program; /* a path */
	char *const *arguments;
	char *const *environment;
	const char *cwd;       /* or NULL */
	int fds[3];	       /* its input, output and errors; -1 for ours */
	const cpu_set_t *cpus; /* or NULL */
	enum ward ward;	       /* a server outlasts other spawns, and Ctrl-C does not reach it */
};

struct spawn;

/*
 * Remembers the signal mask and the limits that we were started with, which targets inherit; then
 * raises our own limits, and starts the guardian. Call it before any thread starts.
 */
void spawn_prepare_launcher(void);

/* Makes the process, which waits before its exec. The request must outlive `spawn_release`. */
struct spawn *spawn_held(const struct spawn_request *request, GError **error);
pid_t spawn_pid(const struct spawn *spawn);
/* Lets it exec, and returns when it has. */
bool spawn_release(struct spawn *spawn, GError **error);
/* Kills and reaps the process if it was never released, or could not exec. */
void spawn_free(struct spawn *spawn);
typedef struct spawn Spawn;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spawn, spawn_free)

/* The child is left unreaped, so that its last figures can still be read from /proc. */
bool spawn_has_ended(pid_t pid);
/* A wait status as a shell reports it: the exit status, or 128 plus the signal. */
int spawn_shell_status(int wait_status);

#endif
