/* Reads where a thread sleeps, from outside and without waking it. */
#ifndef METERS_SLEEPERS_H
#define METERS_SLEEPERS_H

#include "meters/samples.h"
#include "target/thread_files.h"

/* What the last look at a thread found. */
struct sleeper {
	uint64_t looked_at; /* the window's time at that poll */
	uint32_t stack;	    /* STACK_EMPTY if the thread was not asleep */
	struct system_call call;
	bool has_run;	       /* since the look before */
	uint64_t times_on_cpu; /* in its whole life; 0 if the kernel does not say */
	uint64_t cpu_ns;
};

const struct sleeper *sleeper_look(struct samples *samples, struct thread *thread);
const struct sleeper *sleeper_last_look(struct thread *thread);

/* The variables of a thread that has just been found asleep. */
struct frame_values *sleeper_frame_values(struct thread *thread);

#endif
