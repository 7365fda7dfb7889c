/* Threads whose stacks are deeper than the kernel's copy, and so get whole copies now and then. */
#ifndef METERS_DEEP_STACKS_H
#define METERS_DEEP_STACKS_H

#include "meters/cut_samples.h"
#include "target/tasks.h"

struct deep_stacks {
	bool lacks_signal; /* for some thread, so the ptrace sampler is needed */
	unsigned held;	   /* cut samples, of all threads */
};

/* Asks for whole copies. Returns whether they were being taken at that time already. */
bool deep_stacks_ask(struct deep_stacks *deep, struct thread *thread, uint64_t time,
		     uint64_t period_ns);
/* After this, no thread of the process is signalled for a whole copy of its stack. */
void deep_stacks_stop_signals(struct process *process);

/* Keeps a cut sample for the first whole copy. False if none is coming, or there is no room. */
bool deep_stacks_hold(struct deep_stacks *deep, struct thread *thread, const struct sample *sample,
		      const struct chain *chain, uint64_t key);
/* Hands over one of the samples that are held; NULL if none is left. */
struct cut_sample *deep_stacks_release(struct deep_stacks *deep, struct thread *thread);

#endif
