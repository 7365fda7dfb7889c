/* Runs the agent at the start and the end of every thread that the C library creates. */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "preload/core/lifecycle.h"
#include "preload/core/snapshots.h"
#include "preload/libc/interpose.h"
#include "preload/libc/runtimes.h"

enum {
	LAUNCH_ENTRIES = 4096,
	/* Room for the C library's frames above ours, and a sanitizer's. */
	ROOT_FRAMES_SIZE = 4096,
	/* The C library makes four, and sanitizers take the last for themselves. */
	DESTRUCTOR_ROUNDS = 3,
};

struct launch {
	void *(*routine)(void *argument);
	void *argument;
};

static uint32_t launch_states[LAUNCH_ENTRIES];
static struct launch launches[LAUNCH_ENTRIES];

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t ending_key;
static bool have_key;
static const char rounds[DESTRUCTOR_ROUNDS];

/* The key's value counts the rounds of destructors that are left: the program's own come first. */
static void on_thread_end(void *value)
{
	const char *round = value;
	if (round == rounds)
		lifecycle_thread_ending();
	else
		NEXT(pthread_setspecific)(ending_key, round - 1);
}

static void watch_own_end(void)
{
	NEXT(pthread_setspecific)(ending_key, &rounds[DESTRUCTOR_ROUNDS - 1]);
}

/* A key's destructor also runs after pthread_exit and cancellation. */
static void create_key(void)
{
	have_key = NEXT(pthread_key_create)(&ending_key, on_thread_end) == 0;
}

/* Ends in a jump, so that the thread's stacks look as they would alone. */
static void *run_thread(void *entry)
{
	struct launch launch = *(struct launch *)entry;
	pool_entry_set(&launch_states[(struct launch *)entry - launches], ENTRY_FREE);
	watch_own_end();
	lifecycle_thread_started((uintptr_t)__builtin_frame_address(0) + ROOT_FRAMES_SIZE);
	return launch.routine(launch.argument);
}

/* Returns -1 if the thread is to start without us. */
static int prepare_launch(void *(*routine)(void *argument), void *argument)
{
	if (!agent.shared || !launcher_is_alive() || NEXT(pthread_once)(&key_once, create_key) ||
	    !have_key)
		return -1;
	/* From now on the main thread, too, can end before its process does. */
	if (!NEXT(pthread_getspecific)(ending_key))
		watch_own_end();
	int entry = pool_claim(launch_states, LAUNCH_ENTRIES);
	if (entry >= 0)
		launches[entry] = (struct launch){ routine, argument };
	return entry;
}

static int finish_launch(int entry, int failure)
{
	if (failure)
		pool_entry_set(&launch_states[entry], ENTRY_FREE);
	/* glibc installs its own handler for our signal along with the first thread. */
	snapshots_install_handler();
	return failure;
}

EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
			    void *(*start_routine)(void *), void *arg)
{
	__typeof__(&pthread_create) create = NEXT(pthread_create);
	if (!create) /* A weak reference found ours, in a program without libpthread. */
		return ENOSYS;
	runtimes_before_new_thread();
	int entry = prepare_launch(start_routine, arg);
	if (entry < 0)
		return create(newthread, attr, start_routine, arg);
	return finish_launch(entry, create(newthread, attr, run_thread, &launches[entry]));
}

/*
 * The routines differ in their return types only, and that passes through `run_thread` untouched.
 */
EXPORTED int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
	typedef void (*any_function)(void);
	__typeof__(&thrd_create) create = NEXT(thrd_create);
	if (!create)
		return thrd_error;
	int entry = prepare_launch((void *(*)(void *))(any_function)func, arg);
	if (entry < 0)
		return create(thr, func, arg);
	return finish_launch(entry,
			     create(thr, (thrd_start_t)(any_function)run_thread, &launches[entry]));
}
