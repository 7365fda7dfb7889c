#include <errno.h>
#include <sys/syscall.h>

#include "target/trace/stub.h"

enum {
	SYSCALL_SIZE = 2,
	RED_ZONE = 128,
	DIRECTION_FLAG = 1 << 10,
	NESTED_TASK_FLAG = 1 << 14,
	/* What the kernel puts in place of a result while it may still start the call again. */
	ERESTARTSYS = 512,
	ERESTARTNOHAND = 514,
	ERESTART_RESTARTBLOCK = 516,
};

extern const char stub_start[], stub_syscall[], stub_remote_call_end[], stub_end[];

/* In the order in which the stub takes them. */
struct stub_frame {
	uint64_t mask, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rip, cs, flags, rsp, ss;
};

const size_t registers_frame_size = sizeof(struct stub_frame) + RED_ZONE;

struct saved_context {
	uint64_t stub;
	uint64_t frame;
	struct user_regs_struct registers;
};

static bool is_in_syscall(const struct user_regs_struct *registers)
{
	return (long)registers->orig_rax >= 0;
}

static bool will_restart(const struct user_regs_struct *registers)
{
	long code = -(long)registers->rax;
	return is_in_syscall(registers) && code >= ERESTARTSYS && code <= ERESTART_RESTARTBLOCK;
}

uint64_t registers_pc(const struct user_regs_struct *registers)
{
	return registers->rip;
}

uint64_t registers_resume_pc(const struct user_regs_struct *registers)
{
	return registers->rip - (will_restart(registers) ? SYSCALL_SIZE : 0);
}

uint64_t registers_stack_pointer(const struct user_regs_struct *registers)
{
	return registers->rsp;
}

uint64_t registers_thread_pointer(const struct tracee *tracee)
{
	return tracee->registers.fs_base;
}

void registers_jump(struct user_regs_struct *registers, uint64_t pc)
{
	registers->rip = pc;
	registers->orig_rax = UINT64_MAX;
}

void registers_snapshot(const struct user_regs_struct *registers, struct snapshot *snapshot)
{
	const struct user_regs_struct *r = registers;
	const uint64_t by_number[] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
				       r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
				       r->r12, r->r13, r->r14, r->r15 };
	memcpy(snapshot->registers, by_number, sizeof by_number);
	snapshot->known_registers = (1U << G_N_ELEMENTS(by_number)) - 1;
	snapshot->pc = r->rip;
}

bool registers_provide_thread_pointer(struct user_regs_struct *registers, uint64_t zero)
{
	if (registers->fs_base)
		return false;
	registers->fs_base = zero;
	return true;
}

const bool registers_needs_last_sleep = false;

/* With this code the kernel still fails the call if a signal's handler runs first, as it should. */
bool registers_undo_interruption(struct user_regs_struct *registers,
				 const struct system_call *last_sleep)
{
	(void)last_sleep;
	if (!is_in_syscall(registers) || (long)registers->rax != -EINTR ||
	    registers->orig_rax == SYS_close)
		return false;
	registers->rax = -ERESTARTNOHAND;
	return true;
}

const void *registers_stub(size_t *size)
{
	*size = stub_end - stub_start;
	return stub_start;
}

static uint64_t rax_on_resuming(const struct user_regs_struct *registers)
{
	if (!will_restart(registers))
		return registers->rax;
	return (long)registers->rax == -ERESTART_RESTARTBLOCK ? SYS_restart_syscall
							      : registers->orig_rax;
}

bool registers_ready_for_remote_calls(struct tracee *tracee)
{
	(void)tracee;
	return true;
}

struct saved_context *registers_prepare_saved_context(struct tracee *tracee, uint64_t stub,
						      uint64_t frame, uint64_t mask)
{
	const struct user_regs_struct *r = &tracee->registers;
	const struct stub_frame saved = { mask,	  rax_on_resuming(r),
					  r->rbx, r->rcx,
					  r->rdx, r->rsi,
					  r->rdi, r->r8,
					  r->r9,  r->r10,
					  r->r11, registers_resume_pc(r),
					  r->cs,  r->eflags,
					  r->rsp, r->ss };
	struct saved_context context = { stub, frame, *r };
	return tracee_write(tracee, frame, &saved, sizeof saved)
		       ? g_memdup2(&context, sizeof context)
		       : NULL;
}

void registers_finish_saved_context(struct saved_context *context, struct tracee *tracee)
{
	(void)tracee;
	g_free(context);
}

static struct user_regs_struct aim(const struct saved_context *context, const char *entry)
{
	struct user_regs_struct registers = context->registers;
	registers_jump(&registers, context->stub + (entry - stub_start));
	registers.rsp = registers.rbx = context->frame;
	registers.eflags &= ~(DIRECTION_FLAG | NESTED_TASK_FLAG);
	return registers;
}

struct user_regs_struct registers_aim_at_syscall(const struct saved_context *context,
						 const struct system_call *call)
{
	struct user_regs_struct registers = aim(context, stub_syscall);
	registers.rax = call->number;
	registers.rdi = call->arguments[0];
	registers.rsi = call->arguments[1];
	registers.rdx = call->arguments[2];
	registers.r10 = call->arguments[3];
	registers.r8 = call->arguments[4];
	registers.r9 = call->arguments[5];
	return registers;
}

struct user_regs_struct registers_aim_at_function(const struct saved_context *context,
						  uint64_t function, uint64_t stack_top)
{
	struct user_regs_struct registers = aim(context, stub_start);
	registers.rax = function;
	registers.rsp = registers.rdi = stack_top;
	return registers;
}

uint64_t registers_remote_call_end(const struct saved_context *context)
{
	return context->stub + (stub_remote_call_end - stub_start);
}

long registers_result(const struct user_regs_struct *registers, bool of_function)
{
	return (long)(of_function ? registers->rsi : registers->rax);
}
