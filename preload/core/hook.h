/*
 * Hooks, as the agent and the launcher both see them. The launcher replaces a function's first
 * bytes with a jump to a trampoline, whose code goes through the agent and then runs what was
 * replaced.
 *
 * To see a call end, the agent has it made anew from a stub that belongs to its call site. So a
 * stub's address alone tells where to return, on any thread and stack and however late.
 */
#ifndef PRELOAD_CORE_HOOK_H
#define PRELOAD_CORE_HOOK_H

#define HOOK_STUBS 8192
#define HOOK_STUB_SIZE 16
#define HOOK_TRAMPOLINE_RESUME 8 /* the offset of that member */

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What entering a hooked function does. One function may have several roles. */
enum hook_role {
	/* The six bits below these are the markers, in the order of struct shumai_agent. */
	HOOK_MARKERS = (1 << 6) - 1,
	HOOK_FUNCTION = 1 << 6,
	HOOK_START = 1 << 7,
	HOOK_STOP = 1 << 8,
	HOOK_LOADER = 1 << 9,	/* code is being loaded or unloaded */
	HOOK_LONGJMP = 1 << 10, /* helper: _setjmp */
	HOOK_SWAP_CONTEXT = 1 << 11,
	HOOK_SET_CONTEXT = 1 << 12,
	HOOK_THREAD_EXIT = 1 << 13,
	HOOK_UNWINDER = 1 << 14, /* it cannot find an injected agent; helper: __register_frame */
	/* In a static program, these stand in for the preloaded pthread_create. */
	HOOK_THREAD_BEGINS = 1 << 15,
	HOOK_THREAD_ENDS = 1 << 16,
};

enum {
	HOOK_CODE_SIZE = 112,
	HOOK_AREA_SIZE = 65536,
	HOOK_AREAS = 64,
	HOOK_UNWINDERS = 8,
	HOOK_THREADS = 1 << 14,
};

/* Threads may be in its code at any time, so only `roles` and `helper` ever change. */
struct hook_trampoline {
	uint64_t entry;
	uint64_t resume; /* where the function goes on */
	uint64_t function;
	uint32_t roles;
	uint32_t unused;
	uint8_t code[HOOK_CODE_SIZE];
	uint64_t helper;
	uint8_t homes[HOOK_CODE_SIZE - 8]; /* for each byte of code: its place in the function */
};
_Static_assert(offsetof(struct hook_trampoline, resume) == HOOK_TRAMPOLINE_RESUME,
	       "the entry code knows it");
_Static_assert(HOOK_AREA_SIZE % sizeof(struct hook_trampoline) == 0, "trampolines fill an area");

struct hook_area {
	uint64_t address;
	uint64_t trampolines_used;
};

/* One for each stub. */
struct hook_site {
	uint64_t return_address;
	uint64_t unwind_shim; /* for unwinders: see hook_stubs.h */
};
_Static_assert(sizeof(struct hook_site) == HOOK_STUB_SIZE, "both tables have one stride");

struct hook_thread {
	uint64_t frame;		/* the caller's stack pointer in the call that is measured, or 0 */
	uint64_t suspended;	/* the context in which that call waits while a coroutine runs */
	uint32_t phase;		/* between --start-at and --stop-at */
	bool closed_by_another; /* the thread that reads its figures now is not itself */
};

/* The launcher reads and writes this as a debugger would. It outlasts an attach. */
struct hook_state {
	void (*entry)(void);
	void (*exit)(void);
	void (*note)(void); /* shumai_note as a program calls it */
	const char *stubs;
	struct hook_site *sites;
	struct hook_thread **threads;
	uint32_t site_count;
	uint32_t thread_count;
	uint32_t loads;	      /* counts the changes to the loaded code */
	uint32_t strays;      /* calls may be on their way to a stub that no thread accounts for */
	uint64_t wanted_area; /* the launcher asks for memory at this address */
	uint64_t area_count;
	struct hook_area areas[HOOK_AREAS];
};

#pragma GCC visibility push(hidden)

extern struct hook_state hook_state;

/* Maps the memory that the launcher has asked for while this thread waited for it. */
void hooks_serve_launcher(void);

struct thread;
struct usage;
/* Lets other threads, and the launcher, find this one's state. */
void hook_list_thread(struct thread *thread);
/* The figures of a thread that is `closed_by_another`, the agent's part included. */
void hook_read_other(struct thread *thread, struct usage *usage);

#pragma GCC visibility pop

#endif
#endif
