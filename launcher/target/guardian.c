#include "target/guardian.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "target/proc.h"

struct order {
	enum ward ward;
	pid_t pid;
};

static int guardian_socket = -1;

/* A group's ID goes to no other process while it has members. */
static void kill_after_grace(pid_t groups[WARDS])
{
	const int looks_per_second = 20;
	for (int look = 0; groups[WARD_SERVER] || groups[WARD_OTHER_SERVER]; look++) {
		bool is_late = look == SERVER_GRACE_SECONDS * looks_per_second;
		for (pid_t *group = &groups[WARD_SERVER]; group < groups + WARDS; group++) {
			if (*group && is_late)
				proc_signal_tree(*group, SIGKILL);
			if (*group && (kill(-*group, is_late ? SIGKILL : 0) != 0 || is_late))
				*group = 0;
		}
		g_usleep(G_USEC_PER_SEC / looks_per_second);
	}
}

/* An open folder in /proc is empty once its process is gone, even if another gets the ID. */
static void guard(int socket)
{
	int folders[WARDS] = { [0 ... WARDS - 1] = -1 };
	pid_t pids[WARDS] = { 0 };
	for (struct order next;
	     TEMP_FAILURE_RETRY(read(socket, &next, sizeof next)) == sizeof next;) {
		if (folders[next.ward] >= 0)
			close(folders[next.ward]);
		pids[next.ward] = next.pid;
		char path[32];
		snprintf(path, sizeof path, "/proc/%d", next.pid);
		folders[next.ward] = open(path, O_PATH | O_DIRECTORY);
	}
	for (int ward = 0; ward < WARDS; ward++) {
		if (folders[ward] >= 0 && faccessat(folders[ward], "stat", F_OK, 0) == 0)
			proc_signal_tree(pids[ward], SIGTERM);
		else
			pids[ward] = 0;
	}
	kill_after_grace(pids);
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

void guardian_watch(enum ward ward, pid_t pid)
{
	static unsigned servers;
	if (ward == WARD_SERVER && servers++ % 2)
		ward = WARD_OTHER_SERVER;
	send(guardian_socket, &(struct order){ ward, pid }, sizeof(struct order),
	     MSG_NOSIGNAL | MSG_DONTWAIT);
}
