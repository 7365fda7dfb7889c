#include "target/guardian.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/proc.h"

static int guardian_socket = -1;

/* A pidfd tells whether the ID still means the same process. */
static void guard(int socket)
{
	struct pollfd watched = { .fd = -1, .events = POLLIN };
	pid_t pid = 0;
	for (pid_t next; TEMP_FAILURE_RETRY(read(socket, &next, sizeof next)) == sizeof next;) {
		if (watched.fd >= 0)
			close(watched.fd);
		pid = next;
		watched.fd = (int)syscall(SYS_pidfd_open, pid, 0);
	}
	if (watched.fd >= 0 && poll(&watched, 1, 0) == 0)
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
