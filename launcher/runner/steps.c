#include "runner/steps.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/error.h"

#include "target/interrupts.h"
#include "target/output.h"
#include "target/proc.h"
#include "target/spawn.h"

static int wait_for_step(pid_t pid)
{
	int status = 0;
	while (waitpid(pid, &status, WNOHANG) == 0) {
		poll(&(struct pollfd){ interrupts_fd(), POLLIN }, 1, -1);
		struct interrupt interrupt = interrupts_take();
		if (interrupt.signal_number && !interrupt.from_terminal)
			proc_signal_tree(pid, interrupt.signal_number);
	}
	return spawn_shell_status(status);
}

bool step_run(const struct session_request *request, const char *key, const char *command,
	      GError **error)
{
	if (!command)
		return true;
	g_auto(GStrv) environment =
		configuration_environment(request->configuration, request->threads);
	struct spawn_request step = { .program = "/bin/sh",
				      .arguments = (char *[]){ "sh", "-c", (char *)command, NULL },
				      .environment = environment,
				      .cwd = request->configuration->cwd };
	g_autoptr(Output) output =
		output_open(request->log_fd, WATCH_NOTHING, NULL, NULL, step.fds, error);
	g_autoptr(Spawn) spawn = output ? spawn_held(&step, error) : NULL;
	if (!spawn || !spawn_release(spawn, error))
		return false;
	int status = wait_for_step(spawn_pid(spawn));
	return status == 0 ||
	       FAIL(error, "the %s command ended with status %d: %s", key, status, command);
}
