#include "runner/client.h"

#include "plan/program.h"
#include "target/cpus.h"

bool client_prepare(struct client *client, const struct session_request *request,
		    const char *option, const char *line, GError **error)
{
	const struct configuration *configuration = request->configuration;
	const char *list = configuration->settings.client_cpus;
	client->arguments = configuration_client_command(configuration, request->threads, line);
	client->environment = configuration_client_environment(configuration, request->threads);
	client->program = program_of(configuration, request->threads, client->arguments, error);
	if (!client->program) {
		configuration_blame(configuration, option, error);
		return false;
	}
	client->request =
		(struct spawn_request){ client->program, client->arguments, client->environment,
					configuration->cwd, .cpus = list ? &client->cpus : NULL };
	return !list || cpus_of_list(list, &client->cpus, error);
}

void client_clear(struct client *client)
{
	g_free(client->program);
	g_strfreev(client->arguments);
	g_strfreev(client->environment);
}
