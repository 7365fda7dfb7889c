/* The server under --load, which outlasts the sessions that attach to it. */
#ifndef RUNNER_SERVER_H
#define RUNNER_SERVER_H

#include "runner/runner.h"
#include "store/folder.h"

/* Finds the CPUs that a configuration asks for and cannot have. */
bool server_check(const struct configuration *configuration, GError **error);

/*
 * Unless `runner->server` is there already: runs `setup`, starts the server or takes that of --pid,
 * and waits until it is ready or we are interrupted. `server_stop` follows even a failure.
 */
bool server_ensure(struct runner *runner, const struct session_request *request,
		   const struct folder *folder, GError **error);
pid_t server_pid(const struct server *server);
/* Fails once the server has ended. */
bool server_is_alive(struct server *server, GError **error);
/* The server's orphans are our children, and would stay zombies. The client is left unreaped. */
void server_reap_orphans(const struct server *server, pid_t client);

/*
 * Ends a server that we started, with its children, and runs `teardown`. If the server has failed,
 * it shows the end of its log. Without a server it does nothing.
 */
bool server_stop(struct runner *runner, GError **error);

#endif
