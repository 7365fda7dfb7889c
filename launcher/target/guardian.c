#include "target/guardian.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "target/proc.h"

static int guardian_socket = -1;

/* An open folder in /proc is empty once its process is gone, even if another gets the ID. */
static void guard(int socket)
{
	int folder = -1;
	pid_t pid = 0;
	for (pid_t next; TEMP_FAILURE_RETRY(read(socket, &next, sizeof next)) == sizeof next;) {
		if (folder >= 0)
			close(folder);
		pid = next;
		char path[32];
		snprintf(path, sizeof path, "/proc/%d", pid);
		folder = open(path, O_PATH | O_DIRECTORY);
	}
	if (folder >= 0 && faccessat(folder, "stat", F_OK, 0) == 0)
		proc_signal_tree(pid, SIGTERM);
}

void guardian_start(void)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
		return;
	if (fork() == 0) {
		/* Out of reach of Ctrl-C, and holding no pipe that somebody waits to see closed. */
		setsid();
		dup2(sockets[1], 0);
		closefrom(1);
		guard(0);
		_exit(0);
	}
	close(sockets[1]);
	guardian_socket = sockets[0];
}

void guardian_watch(pid_t pid)
{
	send(guardian_socket, &pid, sizeof pid, MSG_NOSIGNAL | MSG_DONTWAIT);
}
