/* Answers to "how many CPUs are there?", for --limit-cpus and --pin. */
#include <errno.h>
#include <pthread.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/libc/interpose.h"

/* glibc's own name for it, which no sanitizer replaces: allocators ask before those are ready. */
long __sysconf(int name) __attribute__((weak));

/* _SC_NPROCESSORS_CONF stays true: programs size tables by it and index them by CPU number. */
EXPORTED long sysconf(int name)
{
	if (name == _SC_NPROCESSORS_ONLN && agent.shared && agent.shared->reported_cpus)
		return agent.shared->reported_cpus;
	return __sysconf ? __sysconf(name) : NEXT(sysconf)(name);
}

EXPORTED int get_nprocs(void)
{
	return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* A thread that we pinned would otherwise size its thread pools for one CPU. */
static void hide_pinning(size_t size, cpu_set_t *set)
{
	if (!agent.shared || !agent.shared->pin_count)
		return;
	const char *allowed = (const char *)&agent.shared->allowed_cpus;
	for (size_t i = 0; i < size && i < sizeof *set; i++)
		((char *)set)[i] = allowed[i];
}

EXPORTED int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
	long written =
		arch_syscall(SYS_sched_getaffinity, pid, (long)cpusetsize, (long)cpuset, 0, 0, 0);
	if (written < 0) {
		errno = (int)-written;
		return -1;
	}
	__builtin_memset((char *)cpuset + written, 0, cpusetsize - written);
	if (pid == 0 || pid == agent.pid)
		hide_pinning(cpusetsize, cpuset);
	return 0;
}

EXPORTED int pthread_getaffinity_np(pthread_t th, size_t cpusetsize, cpu_set_t *cpuset)
{
	if (!NEXT(pthread_getaffinity_np))
		return ENOSYS;
	int failure = NEXT(pthread_getaffinity_np)(th, cpusetsize, cpuset);
	if (!failure)
		hide_pinning(cpusetsize, cpuset);
	return failure;
}
