/*
 * assassin PID MICROSECONDS COMMAND...: runs the command, and kills it that long after it has begun
 * to trace the process.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static int is_traced(int status_fd)
{
	char status[1024] = "";
	REQUIRE(pread(status_fd, status, sizeof status - 1, 0) > 0);
	return !strstr(status, "TracerPid:\t0\n");
}

int main(int argc, char **argv)
{
	char path[64];
	REQUIRE(argc > 3);
	snprintf(path, sizeof path, "/proc/%s/status", argv[1]);
	int status_fd = open(path, O_RDONLY | O_CLOEXEC);
	pid_t child = fork();
	if (child == 0)
		_exit(execv(argv[3], argv + 3));
	while (!is_traced(status_fd)) {
		if (waitpid(child, NULL, WNOHANG) == child)
			return 0;
		usleep(50);
	}
	usleep(strtoul(argv[2], NULL, 10));
	kill(child, SIGKILL);
	return waitpid(child, NULL, 0) != child;
}
