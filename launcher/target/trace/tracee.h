/*
 * One thread under ptrace. No state that it is put in needs us afterwards: if the launcher dies at
 * any moment, the thread runs on and loses no signal.
 */
#ifndef TARGET_TRACE_TRACEE_H
#define TARGET_TRACE_TRACEE_H

#include <glib.h>
#include <stdbool.h>
#include <sys/user.h>

#include "target/trace/syscall_state.h"

/*
 * Runs `body` on a thread of its own, and waits for it. Only such a body may use what follows.
 * Its end lets go of all its tracees at once, whether or not they have stopped.
 */
void tracing_run(void (*body)(void *context), void *context);

enum stop {
	STOP_NONE, /* it runs */
	STOP_GONE,
	STOP_HALT,
	STOP_SYSCALL,
	STOP_SIGNAL,
	STOP_EXEC,
	STOP_CHILD,
};

struct tracee {
	pid_t pid;
	pid_t tid;
	enum stop stop;
	int signal;			   /* that a STOP_SIGNAL is about to deliver */
	struct system_call last_sleep;	   /* set it if known: arm64 needs it to undo an EINTR */
	struct user_regs_struct registers; /* at a STOP_HALT */
};

/* The time, in the unit of deadlines, that lies this far ahead. */
int64_t tracing_deadline(double seconds);

/* Does not disturb the thread. `options` are PTRACE_O_ flags. Returns 0 or an error number. */
int tracee_seize(struct tracee *tracee, long options);
void tracee_detach(struct tracee *tracee);

/* Lets a stopped thread run, until its next system call's start or end if `to_syscall`. */
void tracee_resume(struct tracee *tracee, bool to_syscall);
/* The next stop, or STOP_NONE at the deadline. */
enum stop tracee_wait(struct tracee *tracee, int64_t deadline);
/* Resumes and waits, until the stop is neither for a signal nor a halt. */
enum stop tracee_run(struct tracee *tracee, bool to_syscall, int64_t deadline);

/* The two halves of `tracee_halt`, so that many threads can be on their way at once. */
void tracee_interrupt(struct tracee *tracee);
bool tracee_await_halt(struct tracee *tracee, int64_t deadline);
/*
 * Brings the thread to a STOP_HALT, and reads its registers. A system call that this breaks off
 * will start again. False if the thread is gone, late, or runs 32-bit code.
 */
bool tracee_halt(struct tracee *tracee, int64_t deadline);

/* A register set, by its NT_ number. Returns the size that was read, or 0. */
size_t tracee_get(const struct tracee *tracee, unsigned set, void *bytes, size_t size);
bool tracee_set(const struct tracee *tracee, unsigned set, const void *bytes, size_t size);

/* Reads up to the first page that cannot be read, and returns how much that was. */
size_t tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size);
/* Writes even to read-only code. The address and the size are multiples of 8. */
bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size);

#endif
