/* The state of the hooks that the launcher reads and writes from outside. */
#include <sys/mman.h>

#include "preload/core/hook_arch.h"
#include "preload/core/threads.h"

_Static_assert(HOOK_THREADS == 1 << THREAD_TABLE_BITS, "every thread can be listed");
static struct hook_thread *listed_threads[HOOK_THREADS];

struct hook_site hook_sites[HOOK_STUBS];
struct hook_state hook_state = {
	hook_entry, hook_exit, hook_note, hook_stubs, hook_sites, listed_threads,
};

void hook_list_thread(struct thread *thread)
{
	thread->listed_for_hooks = true;
	uint32_t index = __atomic_fetch_add(&hook_state.thread_count, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&listed_threads[index], &thread->hook, __ATOMIC_RELEASE);
}

void hooks_serve_launcher(void)
{
	for (long wanted;
	     (wanted = (long)__atomic_load_n(&hook_state.wanted_area, __ATOMIC_ACQUIRE));) {
		long address = SYSCALL(SYS_mmap, wanted, HOOK_AREA_SIZE, PROT_READ | PROT_EXEC,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (address == wanted)
			hook_state.areas[hook_state.area_count++].address = address;
		else if (address > 0)
			SYSCALL(SYS_munmap, address, HOOK_AREA_SIZE);
		__atomic_store_n(&hook_state.wanted_area, 0, __ATOMIC_RELEASE);
		agent_ask(MESSAGE_MAPPINGS, 0);
	}
}
