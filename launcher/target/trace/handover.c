#include "target/trace/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One byte, with a descriptor beside it. */
struct parcel {
	struct msghdr header;
	struct iovec span;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	char byte;
};

/* For use at `address`, in either process. */
static struct parcel parcel_at(uintptr_t address)
{
	struct parcel *there = (struct parcel *)address; // NOLINT
	return (struct parcel){ { .msg_iov = &there->span,
				  .msg_iovlen = 1,
				  .msg_control = there->control,
				  .msg_controllen = sizeof there->control },
				{ &there->byte, 1 } };
}

static int *descriptor_in(struct parcel *parcel)
{
	return (int *)CMSG_DATA((struct cmsghdr *)parcel->control);
}

/* Sends through one of the target's own sockets. */
static bool send_descriptor(pid_t pid, int their_socket, int fd)
{
	struct parcel parcel = parcel_at((uintptr_t)&parcel);
	*(struct cmsghdr *)parcel.control =
		(struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
	*descriptor_in(&parcel) = fd;
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	int socket = (int)syscall(SYS_pidfd_getfd, process, their_socket, 0);
	bool sent = socket >= 0 && sendmsg(socket, &parcel.header, MSG_NOSIGNAL) == 1;
	if (socket >= 0)
		close(socket);
	if (process >= 0)
		close(process);
	return sent;
}

static long receive_descriptor(struct ptrace_stop *stopped, int their_socket, uint64_t scratch)
{
	struct parcel parcel = parcel_at(scratch);
	ptrace_stop_write(stopped, scratch, &parcel, sizeof parcel);
	long result = ptrace_stop_syscall(stopped, SYS_recvmsg, their_socket, scratch,
					  MSG_CMSG_CLOEXEC | MSG_DONTWAIT, 0, 0, 0);
	if (result < 0)
		return result;
	return ptrace_stop_read(stopped, scratch, &parcel, sizeof parcel) &&
			       parcel.header.msg_controllen
		       ? *descriptor_in(&parcel)
		       : -EMFILE;
}

static long through_socket(struct ptrace_stop *stopped, int fd, uint64_t scratch)
{
	int pair[2];
	long result = ptrace_stop_syscall(stopped, SYS_socketpair, AF_UNIX,
					  SOCK_DGRAM | SOCK_CLOEXEC, 0, scratch, 0, 0);
	if (result < 0 || !ptrace_stop_read(stopped, scratch, pair, sizeof pair))
		return result < 0 ? result : -ESRCH;
	result = send_descriptor(ptrace_stop_pid(stopped), pair[0], fd)
			 ? receive_descriptor(stopped, pair[1], scratch)
			 : -EPERM;
	for (int i = 0; i < 2; i++)
		ptrace_stop_syscall(stopped, SYS_close, pair[i], 0, 0, 0, 0, 0);
	return result;
}

/* In the target's mount namespace, the path may be missing or name another file. */
static bool sees_file_at(const struct ptrace_stop *stopped, const char *path, int fd)
{
	g_autofree char *in_its_root =
		g_strdup_printf("/proc/%d/root%s", ptrace_stop_tid(stopped), path);
	struct stat ours, seen;
	return fstat(fd, &ours) == 0 && stat(in_its_root, &seen) == 0 &&
	       ours.st_dev == seen.st_dev && ours.st_ino == seen.st_ino;
}

/*
 * Opening /proc/PID/fd works for the same user in the same container, where seccomp often forbids
 * the other method. That one, SCM_RIGHTS over a socket, crosses users and namespaces.
 */
long hand_over(struct ptrace_stop *stopped, int fd, uint64_t scratch)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
	long theirs = sees_file_at(stopped, path, fd)
			      ? ptrace_stop_syscall(stopped, SYS_openat, AT_FDCWD,
						    ptrace_stop_text(stopped, path),
						    O_RDWR | O_CLOEXEC, 0, 0, 0)
			      : -ENOENT;
	return theirs >= 0 ? theirs : through_socket(stopped, fd, scratch);
}
