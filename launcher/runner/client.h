/* A program that talks to the server: the command of --load or of --ready. */
#ifndef RUNNER_CLIENT_H
#define RUNNER_CLIENT_H

#include "runner/runner.h"
#include "target/spawn.h"

struct client {
	struct spawn_request request; /* but for its descriptors; it points into the rest */
	char *program;
	GStrv arguments, environment;
	cpu_set_t cpus;
};

/* `line` is the value of `option`. */
bool client_prepare(struct client *client, const struct session_request *request,
		    const char *option, const char *line, GError **error);
void client_clear(struct client *client);
typedef struct client Client;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_clear)

#endif
