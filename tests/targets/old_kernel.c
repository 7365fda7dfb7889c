/* A library to preload, under which `syscall` refuses what Linux 4.18 does not have. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

enum {
	READ_FORMAT_LOST = 1 << 4
};

static int refusal_of(long number, const struct perf_event_attr *attr)
{
	if (number == SYS_pidfd_open || number == SYS_pidfd_getfd)
		return ENOSYS;
	if (number != SYS_perf_event_open)
		return 0;
	return attr->remove_on_exec || attr->read_format & READ_FORMAT_LOST ? EINVAL : 0;
}

long syscall(long number, ...)
{
	void *arguments[6];
	va_list list;
	va_start(list, number);
	for (int i = 0; i < 6; i++)
		arguments[i] = va_arg(list, void *);
	va_end(list);
	int refusal = refusal_of(number, arguments[0]);
	if (refusal) {
		errno = refusal;
		return -1;
	}
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
		    arguments[5]);
}
