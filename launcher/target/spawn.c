#include "target/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

enum {
	CHILD_STACK_SIZE = 256 << 10
};

struct spawn {
	const struct spawn_request *request;
	pid_t pid;
	bool running;
	int sockets[2]; /* ours and the child's: one byte releases it, and a failure comes back */
	char *stack;
	GStrv script_arguments;
};

struct exec_failure {
	int error_number;
	bool in_chdir;
};

static sigset_t original_mask;
static struct rlimit original_descriptors;

void spawn_prepare_launcher(void)
{
	if (original_descriptors.rlim_max)
		return;
	sigprocmask(SIG_SETMASK, NULL, &original_mask);
	getrlimit(RLIMIT_NOFILE, &original_descriptors);
	rlim_t most = original_descriptors.rlim_max;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });
	/* Inherited as ignored, it would make the kernel throw exit statuses away. */
	signal(SIGCHLD, SIG_DFL);
	guardian_start();
}

/*
 * The child shares the launcher's memory, errno included, so it makes no call that can fail until
 * the launcher waits for it.
 */
static int run_child(void *argument)
{
	const struct spawn *spawn = argument;
	const struct spawn_request *request = spawn->request;
	char go;
	close(spawn->sockets[0]);
	if (read(spawn->sockets[1], &go, 1) != 1)
		return EXIT_OUR_ERROR;
	for (int fd = 0; fd < 3; fd++) {
		if (request->fds[fd] >= 0)
			dup2(request->fds[fd], fd);
	}
	if (request->ward != WARD_LATEST)
		setpgid(0, 0);
	if (request->cpus)
		sched_setaffinity(0, sizeof *request->cpus, request->cpus);
	setrlimit(RLIMIT_NOFILE, &original_descriptors);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);

	struct exec_failure failure = { .in_chdir = request->cwd && chdir(request->cwd) != 0 };
	if (!failure.in_chdir)
		execve(request->program, request->arguments, request->environment);
	if (errno == ENOEXEC && spawn->script_arguments)
		execve(spawn->script_arguments[0], spawn->script_arguments, request->environment);
	failure.error_number = errno;
	send(spawn->sockets[1], &failure, sizeof failure, MSG_NOSIGNAL);
	return EXIT_CANNOT_RUN;
}

/* A shell runs a text file without "#!" as a script of its own. */
static GStrv script_arguments(const struct spawn_request *request)
{
	char start[80];
	int fd = open(request->program, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, start, sizeof start);
	if (fd >= 0)
		close(fd);
	if (length < 0 || memchr(start, '\0', length))
		return NULL;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add_many(builder, "/bin/sh", request->program, NULL);
	g_strv_builder_addv(builder, (const char **)request->arguments + 1);
	return g_strv_builder_end(builder);
}

/* Not fork: tearing down a copy of our memory would be charged to the target. */
struct spawn *spawn_held(const struct spawn_request *request, GError **error)
{
	spawn_prepare_launcher();
	g_autoptr(Spawn) spawn = g_new(struct spawn, 1);
	*spawn = (struct spawn){ .request = request,
				 .sockets = { -1, -1 },
				 .stack = g_malloc(CHILD_STACK_SIZE),
				 .script_arguments = script_arguments(request) };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, spawn->sockets) == 0)
		spawn->pid = clone(run_child, spawn->stack + CHILD_STACK_SIZE, CLONE_VM | SIGCHLD,
				   spawn);
	if (spawn->pid <= 0) {
		(void)FAIL(error, "cannot start a process: %s", g_strerror(errno));
		return NULL;
	}
	guardian_watch(request->ward, spawn->pid);
	return g_steal_pointer(&spawn);
}

pid_t spawn_pid(const struct spawn *spawn)
{
	return spawn->pid;
}

bool spawn_release(struct spawn *spawn, GError **error)
{
	struct exec_failure failure;
	close(spawn->sockets[1]);
	send(spawn->sockets[0], "", 1, MSG_NOSIGNAL);
	ssize_t length = TEMP_FAILURE_RETRY(read(spawn->sockets[0], &failure, sizeof failure));
	spawn->sockets[1] = -1;
	spawn->running = length != sizeof failure;
	if (spawn->running)
		return true;
	if (failure.in_chdir)
		return FAIL(error, "cannot enter %s: %s", spawn->request->cwd,
			    g_strerror(failure.error_number));
	bool missing = failure.error_number == ENOENT;
	g_set_error(error, SHUMAI_ERROR, missing ? ERROR_FILE_MISSING : ERROR_CANNOT_RUN,
		    "cannot run %s: %s", spawn->request->program,
		    missing ? "its interpreter or dynamic loader is missing"
			    : g_strerror(failure.error_number));
	return false;
}

void spawn_free(struct spawn *spawn)
{
	if (spawn->pid > 0 && !spawn->running) {
		kill(spawn->pid, SIGKILL);
		waitpid(spawn->pid, NULL, 0);
	}
	for (int i = 0; i < 2; i++) {
		if (spawn->sockets[i] >= 0)
			close(spawn->sockets[i]);
	}
	g_strfreev(spawn->script_arguments);
	g_free(spawn->stack);
	g_free(spawn);
}

bool spawn_has_ended(pid_t pid)
{
	siginfo_t info = { .si_pid = 0 };
	return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       (info.si_pid && info.si_code != CLD_TRAPPED);
}

int spawn_shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
