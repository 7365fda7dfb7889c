/* Runs the agent at the start and the end of every thread that the C library creates. */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "preload/core/snapshots.h"
#include "preload/core/lifecycle.h"
#include "preload/libc/interpose.h"

enum {
	LAUNCH_CELLS = 4096,
	/* Room for the C library's frames above ours, and a sanitizer's. */
	ROOT_FRAMES_SIZE = 4096,
	/* The C library makes four, and sanitizers take the last for themselves. */
	DESTRUCTOR_ROUNDS = 3,
};

struct launch {
	void *(*routine)(void *argument);
	void *argument;
};

static uint32_t launch_states[LAUNCH_CELLS];
static struct launch launches[LAUNCH_CELLS];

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
static void *run_thread(void *cell)
{
	struct launch launch = *(struct launch *)cell;
	cell_set(&launch_states[(struct launch *)cell - launches], CELL_FREE);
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
	int cell = cell_claim(launch_states, LAUNCH_CELLS);
	if (cell >= 0)
		launches[cell] = (struct launch){ routine, argument };
	return cell;
}

static int finish_launch(int cell, int failure)
{
	if (failure)
		cell_set(&launch_states[cell], CELL_FREE);
	/* glibc installs its own handler for our signal along with the first thread. */
	copies_install_handler();
	return failure;
}

EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
			    void *(*start_routine)(void *), void *arg)
{
	__typeof__(&pthread_create) create = NEXT(pthread_create);
	if (!create) /* A weak reference found ours, in a program without libpthread. */
		return ENOSYS;
	int cell = prepare_launch(start_routine, arg);
	if (cell < 0)
		return create(newthread, attr, start_routine, arg);
	return finish_launch(cell, create(newthread, attr, run_thread, &launches[cell]));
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
	int cell = prepare_launch((void *(*)(void *))(any_function)func, arg);
	if (cell < 0)
		return create(thr, func, arg);
	return finish_launch(cell,
			     create(thr, (thrd_start_t)(any_function)run_thread, &launches[cell]));
}
