#include "base/stack.h"

#include <glib.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

enum {
	STACK_SIZE = 8 << 20,
	GUARD_SIZE = 1 << 20,
};

/* The C library takes the size of threads' stacks from the same limit. */
static void give_threads_room(void)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

/* `ulimit -s` lowers the hard limit too, so raising the limit is no way out. */
void stack_call_with_room(void (*body)(void))
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= STACK_SIZE) {
		body();
		return;
	}
	char *guard = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (guard == MAP_FAILED)
		g_error("no memory for a stack");
	mprotect(guard, GUARD_SIZE, PROT_NONE);
	give_threads_room();

	ucontext_t caller, callee;
	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = guard + GUARD_SIZE, .ss_size = STACK_SIZE };
	callee.uc_link = &caller;
	makecontext(&callee, body, 0);
	swapcontext(&caller, &callee);
}
