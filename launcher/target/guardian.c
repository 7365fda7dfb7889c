#include "target/guardian.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "target/leftovers.h"
#include "target/proc.h"

struct order {
	enum ward ward;
	pid_t pid;
};

static int guardian_socket = -1;

/* A process is forgotten as soon as it has ended, since another may get its ID. */
static void kill_after_grace(GArray *pids)
{
	const int looks_per_second = 20;
	for (int look = 0; pids->len && look < SERVER_GRACE_SECONDS * looks_per_second; look++) {
		g_usleep(G_USEC_PER_SEC / looks_per_second);
		for (guint i = pids->len; i-- > 0;) {
			if (!proc_is_running(g_array_index(pids, pid_t, i)))
				g_array_remove_index_fast(pids, i);
		}
	}
	for (guint i = 0; i < pids->len; i++)
		proc_signal_tree(g_array_index(pids, pid_t, i), SIGKILL);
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
	g_autoptr(GArray) of_servers = g_array_new(false, false, sizeof(pid_t));
	for (int ward = 0; ward < WARDS; ward++) {
		if (folders[ward] < 0 || faccessat(folders[ward], "stat", F_OK, 0) != 0)
			continue;
		g_autoptr(GArray) tree = proc_tree(pids[ward]);
		g_array_append_vals(of_servers, tree->data, ward == WARD_LATEST ? 0 : tree->len);
		proc_signal_tree(pids[ward], SIGTERM);
	}
	kill_after_grace(of_servers);
}

void guardian_start(void)
{
	int sockets[2];
	if (guardian_socket >= 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
		return;
	leftovers_start();
	if (fork() == 0) {
		/* Out of reach of Ctrl-C, and holding no pipe that somebody waits to see closed. */
		setsid();
		dup2(sockets[1], 0);
		closefrom(1);
		guard(0);
		leftovers_remove();
		_exit(0);
	}
	close(sockets[1]);
	guardian_socket = sockets[0];
}

void guardian_watch(enum ward ward, pid_t pid)
{
	send(guardian_socket, &(struct order){ ward, pid }, sizeof(struct order),
	     MSG_NOSIGNAL | MSG_DONTWAIT);
}
