#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "target/trace/stub.h"

enum {
	INSTRUCTION_SIZE = 4,
	SYSCALL_REGISTER = 8,
	FUNCTION_REGISTER = 9,
	FRAME_REGISTER = 19,
	SLEEP_REGISTER = 20,
	BRANCH_TYPE_BITS = 3 << 10,
	/* Of struct user_sve_header, whose definition clashes with the C library's headers. */
	SVE_REGISTERS_FOLLOW = 1,
	STREAMING_SVE_SET = 0x40b,
	NO_SUCH_STACK_FLAGS = -1,
};

static const uint32_t syscall_instruction = 0xd4000001;

extern const char stub_start[], stub_syscall[], stub_remote_call_end[], stub_end[];

struct signal_frame {
	siginfo_t info;
	ucontext_t context;
};

_Static_assert(offsetof(struct signal_frame, context.uc_sigmask) == 168 &&
		       offsetof(struct signal_frame, context.uc_mcontext.regs) == 312,
	       "the stub knows these offsets");

const size_t registers_frame_size = sizeof(struct signal_frame);

/* A system call cuts the scalable vector registers down to their low parts. */
struct scalable_state {
	uint32_t size, max_size;
	uint16_t length, max_length, flags, reserved;
	uint8_t registers[9 << 10];
};

struct saved_context {
	uint64_t stub;
	uint64_t frame;
	struct user_regs_struct registers;
	struct scalable_state scalable;
	bool sleep_goes_on;
};

uint64_t registers_pc(const struct user_regs_struct *registers)
{
	return registers->pc;
}

/* The kernel has already moved the pc back to a system call that is to restart. */
uint64_t registers_resume_pc(const struct user_regs_struct *registers)
{
	return registers->pc;
}

void registers_jump(struct user_regs_struct *registers, uint64_t pc)
{
	registers->pc = pc;
	registers->pstate &= ~BRANCH_TYPE_BITS;
}

void registers_snapshot(const struct user_regs_struct *registers, struct snapshot *snapshot)
{
	memcpy(snapshot->registers, registers->regs, sizeof registers->regs);
	snapshot->registers[G_N_ELEMENTS(registers->regs)] = registers->sp;
	snapshot->known_registers = UINT32_MAX;
	snapshot->pc = registers->pc;
}

uint64_t registers_stack_pointer(const struct user_regs_struct *registers)
{
	return registers->sp;
}

uint64_t registers_thread_pointer(const struct tracee *tracee)
{
	uint64_t pointer = 0;
	tracee_get(tracee, NT_ARM_TLS, &pointer, sizeof pointer);
	return pointer;
}

bool registers_provide_thread_pointer(struct user_regs_struct *registers, uint64_t zero)
{
	(void)registers, (void)zero;
	return false;
}

const bool registers_needs_last_sleep = true;

/* The result has replaced the first argument, which only an earlier look at the call can give. */
bool registers_undo_interruption(struct user_regs_struct *registers,
				 const struct system_call *last_sleep)
{
	if ((long)registers->regs[0] != -EINTR || registers->pc != last_sleep->pc ||
	    (long)registers->regs[SYSCALL_REGISTER] != last_sleep->number ||
	    last_sleep->number == SYS_close || registers->regs[1] != last_sleep->arguments[1])
		return false;
	registers->regs[0] = last_sleep->arguments[0];
	registers->pc -= INSTRUCTION_SIZE;
	return true;
}

const void *registers_stub(size_t *size)
{
	*size = stub_end - stub_start;
	return stub_start;
}

static bool is_at_syscall(const struct tracee *tracee)
{
	uint32_t next = 0;
	tracee_read(tracee, tracee->registers.pc, &next, sizeof next);
	return next == syscall_instruction;
}

/*
 * The kernel decides only on resuming that a sleep is to go on for the rest of its time, and not
 * if the thread went elsewhere first. So the thread enters its call once more, and shows us.
 */
bool registers_ready_for_remote_calls(struct tracee *tracee)
{
	if (!is_at_syscall(tracee) ||
	    tracee->registers.pc + INSTRUCTION_SIZE != tracee->last_sleep.pc)
		return true;
	int64_t deadline = tracing_deadline(2);
	tracee_resume(tracee, true);
	return tracee_wait(tracee, deadline) != STOP_NONE && tracee_halt(tracee, deadline);
}

static bool has_scalable_registers(const struct scalable_state *state)
{
	return state->flags & SVE_REGISTERS_FOLLOW;
}

/* Returns the size of the frame's part that is in use, or 0 if the registers do not fit. */
static size_t fill_frame(struct signal_frame *frame, const struct saved_context *context,
			 const struct user_fpsimd_struct *vectors, uint64_t mask)
{
	mcontext_t *machine = &frame->context.uc_mcontext;
	frame->context.uc_stack.ss_flags =
		NO_SUCH_STACK_FLAGS; /* keeps the thread's signal stack */
	memcpy(&frame->context.uc_sigmask, &mask, sizeof mask);
	memcpy(machine->regs, context->registers.regs, sizeof machine->regs);
	machine->sp = context->registers.sp;
	machine->pc = context->registers.pc;
	machine->pstate = context->registers.pstate;

	struct fpsimd_context *plain = (struct fpsimd_context *)machine->__reserved;
	*plain = (struct fpsimd_context){ { FPSIMD_MAGIC, sizeof *plain },
					  vectors->fpsr,
					  vectors->fpcr };
	memcpy(plain->vregs, vectors->vregs, sizeof plain->vregs);
	size_t used = sizeof *plain;
	if (has_scalable_registers(&context->scalable)) {
		unsigned quadwords = sve_vq_from_vl(context->scalable.length);
		struct sve_context *scalable = (struct sve_context *)(plain + 1);
		size_t size = (SVE_SIG_CONTEXT_SIZE(quadwords) + 15) & ~15UL;
		if ((used += size) >= sizeof machine->__reserved)
			return 0;
		*scalable = (struct sve_context){ { SVE_MAGIC, size }, context->scalable.length };
		memcpy((char *)scalable + SVE_SIG_REGS_OFFSET, context->scalable.registers,
		       SVE_SIG_REGS_SIZE(quadwords));
	}
	return (char *)machine->__reserved - (char *)frame + used + sizeof(struct _aarch64_ctx);
}

struct saved_context *registers_prepare_saved_context(struct tracee *tracee, uint64_t stub,
						      uint64_t frame, uint64_t mask)
{
	g_autofree struct saved_context *context = g_new0(struct saved_context, 1);
	struct scalable_state streaming = { 0 };
	struct user_fpsimd_struct vectors;
	if (!tracee_get(tracee, NT_PRFPREG, &vectors, sizeof vectors))
		return NULL;
	tracee_get(tracee, NT_ARM_SVE, &context->scalable, sizeof context->scalable);
	tracee_get(tracee, STREAMING_SVE_SET, &streaming, sizeof streaming);
	context->stub = stub;
	context->sleep_goes_on = is_at_syscall(tracee) &&
				 tracee->registers.regs[SYSCALL_REGISTER] == SYS_restart_syscall;
	context->registers = tracee->registers;
	context->frame = frame;

	struct signal_frame saved = { 0 };
	size_t size = fill_frame(&saved, context, &vectors, mask);
	if (!size || has_scalable_registers(&streaming) ||
	    !tracee_write(tracee, frame, &saved, size))
		return NULL;
	return g_steal_pointer(&context);
}

void registers_finish_saved_context(struct saved_context *context, struct tracee *tracee)
{
	if (has_scalable_registers(&context->scalable))
		tracee_set(tracee, NT_ARM_SVE, &context->scalable, context->scalable.size);
	g_free(context);
}

static struct user_regs_struct aim(const struct saved_context *context, const char *entry)
{
	struct user_regs_struct registers = context->registers;
	registers_jump(&registers, context->stub + (entry - stub_start));
	registers.sp = registers.regs[FRAME_REGISTER] = context->frame;
	registers.regs[SLEEP_REGISTER] = context->sleep_goes_on;
	return registers;
}

struct user_regs_struct registers_aim_at_syscall(const struct saved_context *context,
						 const struct system_call *call)
{
	struct user_regs_struct registers = aim(context, stub_syscall);
	memcpy(registers.regs, call->arguments, sizeof call->arguments);
	registers.regs[SYSCALL_REGISTER] = call->number;
	return registers;
}

struct user_regs_struct registers_aim_at_function(const struct saved_context *context,
						  uint64_t function, uint64_t stack_top)
{
	struct user_regs_struct registers = aim(context, stub_start);
	registers.regs[FUNCTION_REGISTER] = function;
	registers.sp = registers.regs[0] = stack_top;
	return registers;
}

uint64_t registers_remote_call_end(const struct saved_context *context)
{
	return context->stub + (stub_remote_call_end - stub_start);
}

long registers_result(const struct user_regs_struct *registers, bool of_function)
{
	return (long)registers->regs[of_function ? 1 : 0];
}
