#include "target/trace/remote_call.h"

#include <elf.h>
#include <errno.h>
#include <linux/rseq.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "target/proc.h"
#include "target/trace/frame_place.h"
#include "target/trace/stub.h"

#ifndef PTRACE_GET_RSEQ_CONFIGURATION
#define PTRACE_GET_RSEQ_CONFIGURATION 0x420f
#endif

enum {
	PATIENCE_SECONDS = 10,
	/* The room holds the stub, and then a text. */
	TEXT_SIZE = REMOTE_CALLS_ROOM - STUB_SIZE,
};

struct remote_calls {
	struct tracee *tracee;
	uint64_t room;
	struct frame_place frame;
	char under_room[REMOTE_CALLS_ROOM];
	uint64_t mask;
	struct user_regs_struct registers;
	struct saved_context *saved_context;
	bool lost;
};

/* A write makes that page of the vdso the process's own. */
uint64_t remote_calls_find_room(const GArray *mappings)
{
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (g_str_equal(mapping->path, "[vdso]"))
			return mapping->end - REMOTE_CALLS_ROOM;
	}
	return 0;
}

bool remote_calls_were_cut_short(const struct tracee *tracee, uint64_t room)
{
	char found[STUB_SIZE];
	size_t size;
	const void *stub = registers_stub(&size);
	return tracee_read(tracee, room, found, size) == size && memcmp(found, stub, size) == 0;
}

static uint64_t text_place(const struct remote_calls *remote_calls)
{
	return remote_calls->room + STUB_SIZE;
}

static bool set_registers(const struct tracee *tracee, const struct user_regs_struct *registers)
{
	return tracee_set(tracee, NT_PRSTATUS, registers, sizeof *registers);
}

static bool signal_mask(const struct tracee *tracee, int request, uint64_t *mask)
{
	return ptrace(request, tracee->tid, sizeof *mask, mask) == 0;
}

/*
 * A restartable sequence that was preempted must not be finished. The kernel sees to that when the
 * thread resumes inside it, which ours will not.
 */
static bool abort_restartable_sequence(struct tracee *tracee)
{
	struct {
		uint64_t address;
		uint32_t size, signature, flags, padding;
	} area = { 0 };
	uint64_t current = 0, pc = registers_pc(&tracee->registers);
	struct rseq_cs sequence = { 0 };
	if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tracee->tid, sizeof area, &area) > 0 &&
	    area.address)
		tracee_read(tracee, area.address + offsetof(struct rseq, rseq_cs), &current,
			    sizeof current);
	if (current)
		tracee_read(tracee, current, &sequence, sizeof sequence);
	if (pc - sequence.start_ip >= sequence.post_commit_offset)
		return true;
	registers_jump(&tracee->registers, sequence.abort_ip);
	return set_registers(tracee, &tracee->registers);
}

static bool prepare_saved_context(struct remote_calls *remote_calls, const GArray *mappings)
{
	struct tracee *tracee = remote_calls->tracee;
	size_t size;
	const void *stub = registers_stub(&size);
	g_assert(size <= STUB_SIZE);
	remote_calls->frame = frame_place_choose(tracee, mappings);
	if (!remote_calls->frame.address || !tracee_write(tracee, remote_calls->room, stub, size))
		return false;
	remote_calls->saved_context = registers_prepare_saved_context(
		tracee, remote_calls->room, remote_calls->frame.address, remote_calls->mask);
	return remote_calls->saved_context;
}

/*
 * The signal mask changes only while the pc is in the stub, which restores it if the launcher dies.
 */
struct remote_calls *remote_calls_begin(struct tracee *tracee, const GArray *mappings)
{
	g_autofree struct remote_calls *remote_calls = g_new0(struct remote_calls, 1);
	remote_calls->tracee = tracee;
	remote_calls->room = remote_calls_find_room(mappings);
	if (tracee_read(tracee, remote_calls->room, remote_calls->under_room, REMOTE_CALLS_ROOM) !=
		    REMOTE_CALLS_ROOM ||
	    !registers_ready_for_remote_calls(tracee) || !abort_restartable_sequence(tracee) ||
	    !signal_mask(tracee, PTRACE_GETSIGMASK, &remote_calls->mask) ||
	    !prepare_saved_context(remote_calls, mappings))
		return NULL;
	remote_calls->registers = tracee->registers;

	uint64_t all = UINT64_MAX;
	struct user_regs_struct idle = registers_aim_at_syscall(
		remote_calls->saved_context, &(struct system_call){ SYS_getpid });
	remote_calls->lost =
		!set_registers(tracee, &idle) || !signal_mask(tracee, PTRACE_SETSIGMASK, &all);
	return g_steal_pointer(&remote_calls);
}

static long run(struct remote_calls *remote_calls, struct user_regs_struct registers,
		bool is_function)
{
	struct tracee *tracee = remote_calls->tracee;
	int64_t deadline = tracing_deadline(PATIENCE_SECONDS);
	remote_calls->lost = remote_calls->lost || !set_registers(tracee, &registers);
	/* The stub's system call stops once at its start and once at its end. */
	for (int stops = 0; stops < 2 && !remote_calls->lost;) {
		remote_calls->lost = tracee_run(tracee, true, deadline) != STOP_SYSCALL ||
				     !tracee_get(tracee, NT_PRSTATUS, &registers, sizeof registers);
		stops += registers_pc(&registers) ==
			 registers_remote_call_end(remote_calls->saved_context);
	}
	return remote_calls->lost ? -ESRCH : registers_result(&registers, is_function);
}

long remote_call_syscall(struct remote_calls *remote_calls, const struct system_call *call)
{
	return run(remote_calls, registers_aim_at_syscall(remote_calls->saved_context, call),
		   false);
}

long remote_call_function(struct remote_calls *remote_calls, uint64_t function, uint64_t stack_top)
{
	return run(remote_calls,
		   registers_aim_at_function(remote_calls->saved_context, function, stack_top),
		   true);
}

uint64_t remote_call_text(struct remote_calls *remote_calls, const char *text)
{
	char padded[TEXT_SIZE] = "";
	uint64_t address = text_place(remote_calls);
	g_strlcpy(padded, text, sizeof padded);
	return tracee_write(remote_calls->tracee, address, padded, sizeof padded) ? address : 0;
}

static void clean_up(const struct remote_calls *remote_calls)
{
	tracee_write(remote_calls->tracee, remote_calls->room, remote_calls->under_room,
		     REMOTE_CALLS_ROOM);
	frame_place_release(remote_calls->tracee, &remote_calls->frame);
}

void remote_calls_end(struct remote_calls *remote_calls)
{
	struct tracee *tracee = remote_calls->tracee;
	/* Only at a halt does the kernel restart a system call, and let us set every register. */
	if (remote_calls->lost || !tracee_halt(tracee, tracing_deadline(PATIENCE_SECONDS))) {
		/* If it lives, it finds its own saved context. */
		g_free(remote_calls->saved_context);
		tracee_detach(tracee);
	} else {
		tracee->registers = remote_calls->registers;
		registers_finish_saved_context(remote_calls->saved_context, tracee);
		if (signal_mask(tracee, PTRACE_SETSIGMASK, &remote_calls->mask) &&
		    set_registers(tracee, &tracee->registers))
			clean_up(remote_calls);
	}
	g_free(remote_calls);
}
