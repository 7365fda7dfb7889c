/* The processor's part in remote calls. registers_arch_*.c implements it. */
#ifndef TARGET_TRACE_STUB_H
#define TARGET_TRACE_STUB_H

#include "target/trace/registers.h"
#include "target/trace/tracee.h"

/*
 * A halted thread is sent on remote calls through a stub. The stub makes one call, then one system
 * call, and then takes the thread back to where it was, with its registers and its signal mask.
 * We stop it before that last part, which so runs only if we are gone.
 *
 * A signal's handler may then interrupt the stub, and outlast any number of later launchers. So
 * the stub is the same for all, and what it restores lies in a frame at the stack pointer.
 */
struct saved_context;

enum {
	STUB_SIZE = 128 /* at most */
};

const void *registers_stub(size_t *size);
/* With the red zone that must lie between it and the thread's stack pointer. */
extern const size_t registers_frame_size;
uint64_t registers_stack_pointer(const struct user_regs_struct *registers);
uint64_t registers_thread_pointer(const struct tracee *tracee);

/* Comes first, since it may let the thread run for a moment. */
bool registers_ready_for_remote_calls(struct tracee *tracee);
/* Writes the frame. */
struct saved_context *registers_prepare_saved_context(struct tracee *tracee, uint64_t stub,
						      uint64_t frame, uint64_t mask);
/* At a halt again: restores all but the general registers, and frees the saved context. */
void registers_finish_saved_context(struct saved_context *context, struct tracee *tracee);

/* The registers with which the stub makes this system call alone. */
struct user_regs_struct registers_aim_at_syscall(const struct saved_context *context,
						 const struct system_call *call);
/* Those with which it calls a function on the given stack, and then makes a harmless one. */
struct user_regs_struct registers_aim_at_function(const struct saved_context *context,
						  uint64_t function, uint64_t stack_top);
/* Where the stub's system call returns to. */
uint64_t registers_remote_call_end(const struct saved_context *context);
/* At that system call's end. */
long registers_result(const struct user_regs_struct *registers, bool of_function);

#endif
