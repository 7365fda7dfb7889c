/*
 * assassin SIGNAL PID MICROSECONDS COMMAND...: runs the command, and sends it the signal that long
 * after it has begun to trace the process, or after its start if PID is 0. Then waits for all that
 * the command has started, and fails if any of that lives on.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum {
	PATIENCE_SECONDS = 20
};

static int is_traced(const char *pid)
{
	char path[64], status[1024] = "";
	snprintf(path, sizeof path, "/proc/%s/status", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	REQUIRE(read(fd, status, sizeof status - 1) > 0);
	close(fd);
	return !strstr(status, "TracerPid:\t0\n");
}

/* Returns whether no child is left. */
static int reap_all(void)
{
	for (double end = wall_seconds() + PATIENCE_SECONDS; wall_seconds() < end; usleep(2000)) {
		if (waitpid(-1, NULL, WNOHANG) < 0)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 4 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	signal(SIGINT, SIG_DFL);
	pid_t child = fork();
	if (child == 0)
		_exit(execvp(argv[4], argv + 4));
	while (strcmp(argv[2], "0") != 0 && !is_traced(argv[2])) {
		if (waitpid(child, NULL, WNOHANG) == child)
			return 0;
		usleep(50);
	}
	usleep(strtoul(argv[3], NULL, 10));
	kill(child, (int)strtol(argv[1], NULL, 10));
	if (reap_all())
		return 0;
	char self[16];
	snprintf(self, sizeof self, "%d", getpid());
	puts("left behind:");
	fflush(stdout);
	if (fork() == 0)
		_exit(execlp("ps", "ps", "-o", "pid,stat,wchan,args", "--ppid", self, NULL));
	wait(NULL);
	return 1;
}
