#include "meters/locks/polls.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "target/proc.h"

enum {
	/* A larger set is an event loop's. */
	MOST_DESCRIPTORS = 8
};

static bool is_wake_up(pid_t tid, int fd)
{
	char path[64], name[32] = "";
	g_snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
	return readlink(path, name, sizeof name - 1) > 0 &&
	       (g_str_has_prefix(name, "pipe:") || g_str_equal(name, "anon_inode:[eventfd]") ||
		g_str_equal(name, "anon_inode:[signalfd]"));
}

static bool epoll_has_only_wake_ups(pid_t tid, int epoll_fd)
{
	static const char label[] = "\ntfd:";
	char file[32], text[128 * (MOST_DESCRIPTORS + 2)];
	g_snprintf(file, sizeof file, "fdinfo/%d", epoll_fd);
	if (!proc_read(tid, 0, file, text, sizeof text))
		return false;
	int count = 0;
	for (char *line = text; (line = strstr(line, label));) {
		int fd = (int)g_ascii_strtoll(line + strlen(label), &line, 10);
		if (++count > MOST_DESCRIPTORS || !is_wake_up(tid, fd))
			return false;
	}
	return count > 0;
}

static bool array_has_only_wake_ups(pid_t tid, uint64_t address, uint64_t count)
{
	struct pollfd watched[MOST_DESCRIPTORS];
	struct iovec to = { watched, count * sizeof *watched };
	struct iovec from = { GSIZE_TO_POINTER(address), to.iov_len };
	if (!count || count > MOST_DESCRIPTORS ||
	    process_vm_readv(tid, &to, 1, &from, 1, 0) != (ssize_t)to.iov_len)
		return false;
	for (uint64_t i = 0; i < count; i++) {
		if (watched[i].fd >= 0 && !is_wake_up(tid, watched[i].fd))
			return false;
	}
	return true;
}

bool polls_only_wake_ups(pid_t tid, const struct system_call *call)
{
	switch (call->number) {
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_ppoll:
		return array_has_only_wake_ups(tid, call->arguments[0], call->arguments[1]);
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
	case SYS_epoll_pwait2:
#endif
	case SYS_epoll_pwait:
		return epoll_has_only_wake_ups(tid, (int)call->arguments[0]);
	default:
		return false;
	}
}
