/* What tracing needs to know of the processor. */
#ifndef TARGET_TRACE_REGISTERS_H
#define TARGET_TRACE_REGISTERS_H

#include <sys/user.h>

#include "symbolizer/symbolizer.h"
#include "target/trace/syscall_state.h"

uint64_t registers_pc(const struct user_regs_struct *registers);
/* Where a halted thread will go on: before its system call, if that is to start again. */
uint64_t registers_resume_pc(const struct user_regs_struct *registers);
/* Makes it go on there, outside any system call. */
void registers_jump(struct user_regs_struct *registers, uint64_t pc);
void registers_snapshot(const struct user_regs_struct *registers, struct snapshot *snapshot);
/*
 * Until a C library sets the thread pointer, reading it crashes on x86-64. This makes it read as 0,
 * from the word at `zero`, and says whether it changed the registers.
 */
bool registers_provide_thread_pointer(struct user_regs_struct *registers, uint64_t zero);

/*
 * A few calls, epoll_wait among them, fail with EINTR when their thread is merely stopped. This
 * makes them start again instead, and says whether it changed the registers.
 */
bool registers_undo_interruption(struct user_regs_struct *registers,
				 const struct system_call *last_sleep);
/* Whether registers_undo_interruption needs `last_sleep` on this processor. */
extern const bool registers_needs_last_sleep;

#endif
