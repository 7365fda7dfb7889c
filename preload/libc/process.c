/* The preloaded library's start and end. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/core/lifecycle.h"
#include "preload/core/parts.h"
#include "preload/heap/heap.h"
#include "preload/libc/interpose.h"
#include "preload/libc/runtimes.h"

/* Not pthread_atfork, which in glibc is a stub that calls a function that musl lacks. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner)
	__attribute__((weak));

void __tsan_init(void) __attribute__((weak));

static const char *channel_variable(char **environment)
{
	static const char prefix[] = SHARED_VARIABLE "=";
	for (; environment && *environment; environment++) {
		size_t i = 0;
		while (prefix[i] && (*environment)[i] == prefix[i])
			i++;
		if (!prefix[i])
			return *environment + i;
	}
	return NULL;
}

static struct shared *attach_channel(const char *variable)
{
	uint64_t segment = text_next_number(&variable);
	return parts_attach(segment, text_next_number(&variable));
}

static void watch_forks(void)
{
	if (__register_atfork)
		__register_atfork(NULL, NULL, lifecycle_process_forked, NULL);
	else if (NEXT(pthread_atfork))
		NEXT(pthread_atfork)(NULL, NULL, lifecycle_process_forked);
}

/*
 * This runs before every other constructor, glibc's included, unless a libpthread from before 2.34
 * takes that place. The environment lies just above the first frame.
 */
__attribute__((constructor)) static void start(int argc, char **argv, char **passed_environment)
{
	(void)argc, (void)argv;
	char **environment = loader_environment(passed_environment);
	const char *variable = channel_variable(environment);
	struct shared *shared = variable ? attach_channel(variable) : NULL;
	if (!shared)
		return;
	agent_start(shared);
	watch_forks();
	lifecycle_process_started((uintptr_t)environment);
	if (heap_start)
		heap_start((uintptr_t)environment);
}

__attribute__((destructor)) static void end(void)
{
	lifecycle_process_ending();
	runtimes_process_ending();
}

/* Shells end their children this way, which runs no destructor. */
EXPORTED void _exit(int status)
{
	lifecycle_process_ending();
	runtimes_process_ending();
	/* ThreadSanitizer's own _exit turns races into a status. */
	if (__tsan_init)
		NEXT(_exit)(status);
	for (;;)
		arch_syscall(SYS_exit_group, status, 0, 0, 0, 0, 0);
}

EXPORTED void _Exit(int status)
{
	_exit(status);
}

/* Without perf_event, nothing else tells the launcher that other code may take these addresses. */
EXPORTED int dlclose(void *handle)
{
	if (!NEXT(dlclose))
		return -1;
	bool tell = agent.shared && agent.shared->snapshot_mode == SNAPSHOT_EVERY_TICK;
	if (tell)
		agent_ask(MESSAGE_MAPPINGS, 0);
	int result = NEXT(dlclose)(handle);
	if (new_forget_definitions)
		new_forget_definitions();
	if (tell)
		agent_ask(MESSAGE_MAPPINGS, 0);
	return result;
}
