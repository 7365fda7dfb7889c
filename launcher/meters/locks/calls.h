/* What a system call, or the library function that made it, says about a wait. */
#ifndef METERS_LOCKS_CALLS_H
#define METERS_LOCKS_CALLS_H

#include "meters/stacks.h"
#include "model/model.h"
#include "runtimes/runtimes.h"
#include "target/thread_files.h"

/* ACTIVITY_OBJECT for any futex wait. */
enum activity call_activity(const struct system_call *call);

struct waiting_function {
	enum lock_kind kind; /* LOCK_FUTEX if no function tells */
	bool joins;
	bool waits; /* as pthread_cond_wait does, and pthread_cond_signal does not */
	bool wakes;
	bool in_c_library;			 /* the innermost frame is, and is not syscall(2) */
	const struct runtime_lock *runtime_lock; /* or NULL */
};

/* Reads the library functions at the inner end of a stack. The user's names count for nothing. */
struct waiting_function waiting_function_of(struct symbolizer *symbolizer,
					    const struct stacks *stacks, uint32_t stack);

/* What a sample's registers say. calls_arch_*.c has these. */
struct sampled_call {
	bool in_call;		/* the thread is in a system call, or has just returned from one */
	uint64_t first, second; /* its arguments; 0 if it is known to be no futex call */
};

struct sampled_call sampled_call_of(const struct snapshot *snapshot, bool in_kernel);

/* Whether a pthread_spinlock_t of glibc with this value is held. */
bool glibc_spin_lock_is_held(uint32_t value);

#endif
