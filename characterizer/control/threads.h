/* The target's living threads. */
#ifndef CHARACTERIZER_CONTROL_THREADS_H
#define CHARACTERIZER_CONTROL_THREADS_H

#include "characterizer/control/operations.h"
#include "characterizer/model/stacks.h"

struct open_region {
	struct open_region *outer;
	char name[NAME_BYTES];
	uint32_t count_set; /* the number of the count set that `counts` was copied from */
	uint64_t counts[COUNTS];
};

struct thread {
	ThreadId id;
	uint32_t tid; /* the kernel's; 0 until it runs */
	bool is_measured;
	bool is_paused;		     /* while it runs on our behalf */
	struct count_set *count_set; /* NULL until the thread is measured */
	struct call_stack stack;

	bool was_created; /* not the process's first */
	bool marks;	  /* it has used the kind of marker that defines the window */
	bool is_inside;
	bool stops_itself;
	unsigned mark_depth;
	struct open_region *regions;
	struct operations operations;
	uint64_t operations_since_begin;
	bool last_reported_inside;

	/* The frame of --function. */
	Addr frame_stack_pointer;
	Addr frame_return;
	/* The hook that has run, though the code behind it has not. */
	Addr resumes_at;
};

/* The thread whose code ran last. */
extern struct thread *running;

struct thread *thread_numbered(ThreadId id);
/* The one after `previous`, or the first after NULL. */
struct thread *thread_next(const struct thread *previous);
/* Its count set, made if it has none. */
struct count_set *thread_count_set(struct thread *thread);
/* Forgets what was measured of it. */
void thread_drop_count_set(struct thread *thread);
/* Gives its count set the thread's ID and present name. */
void thread_identify(const struct thread *thread);
void thread_free(struct thread *thread);

#endif
