#include "target/trace/remote_call.h"

#include <elf.h>
#include <errno.h>
#include <linux/rseq.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "target/proc.h"
#include "target/trace/frame_place.h"
#include "target/trace/registers.h"

#ifndef PTRACE_GET_RSEQ_CONFIGURATION
#define PTRACE_GET_RSEQ_CONFIGURATION 0x420f
#endif

enum {
	PATIENCE_SECONDS = 10,
	/* The room holds the stub, and then a text. */
	TEXT_SIZE = ERRANDS_ROOM - STUB_SIZE,
};

struct errands {
	struct tracee *tracee;
	uint64_t room;
	struct frame_place frame;
	char under_room[ERRANDS_ROOM];
	uint64_t mask;
	struct user_regs_struct registers;
	struct way_back *way_back;
	bool lost;
};

/* A write makes that page of the vdso the process's own. */
uint64_t errands_find_room(const GArray *mappings)
{
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (g_str_equal(mapping->path, "[vdso]"))
			return mapping->end - ERRANDS_ROOM;
	}
	return 0;
}

bool errands_were_cut_short(const struct tracee *tracee, uint64_t room)
{
	char found[STUB_SIZE];
	size_t size;
	const void *stub = machine_stub(&size);
	return tracee_read(tracee, room, found, size) == size && memcmp(found, stub, size) == 0;
}

static uint64_t text_place(const struct errands *errands)
{
	return errands->room + STUB_SIZE;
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
	uint64_t current = 0, pc = machine_pc(&tracee->registers);
	struct rseq_cs sequence = { 0 };
	if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tracee->tid, sizeof area, &area) > 0 &&
	    area.address)
		tracee_read(tracee, area.address + offsetof(struct rseq, rseq_cs), &current,
			    sizeof current);
	if (current)
		tracee_read(tracee, current, &sequence, sizeof sequence);
	if (pc - sequence.start_ip >= sequence.post_commit_offset)
		return true;
	machine_jump(&tracee->registers, sequence.abort_ip);
	return set_registers(tracee, &tracee->registers);
}

static bool prepare_way_back(struct errands *errands, const GArray *mappings)
{
	struct tracee *tracee = errands->tracee;
	size_t size;
	const void *stub = machine_stub(&size);
	g_assert(size <= STUB_SIZE);
	errands->frame = frame_place_choose(tracee, mappings);
	if (!errands->frame.address || !tracee_write(tracee, errands->room, stub, size))
		return false;
	errands->way_back = machine_prepare_way_back(tracee, errands->room, errands->frame.address,
						     errands->mask);
	return errands->way_back;
}

/* The mask changes only while the registers lead through the stub, which would put it back. */
struct errands *errands_begin(struct tracee *tracee, const GArray *mappings)
{
	g_autofree struct errands *errands = g_new0(struct errands, 1);
	errands->tracee = tracee;
	errands->room = errands_find_room(mappings);
	if (tracee_read(tracee, errands->room, errands->under_room, ERRANDS_ROOM) != ERRANDS_ROOM ||
	    !machine_ready_for_errands(tracee) || !abort_restartable_sequence(tracee) ||
	    !signal_mask(tracee, PTRACE_GETSIGMASK, &errands->mask) ||
	    !prepare_way_back(errands, mappings))
		return NULL;
	errands->registers = tracee->registers;

	uint64_t all = UINT64_MAX;
	struct user_regs_struct idle =
		machine_aim_at_syscall(errands->way_back, &(struct system_call){ SYS_getpid });
	errands->lost =
		!set_registers(tracee, &idle) || !signal_mask(tracee, PTRACE_SETSIGMASK, &all);
	return g_steal_pointer(&errands);
}

static long run(struct errands *errands, struct user_regs_struct registers, bool is_function)
{
	struct tracee *tracee = errands->tracee;
	int64_t deadline = tracing_deadline(PATIENCE_SECONDS);
	errands->lost = errands->lost || !set_registers(tracee, &registers);
	/* The stub's system call stops once at its start and once at its end. */
	for (int stops = 0; stops < 2 && !errands->lost;) {
		errands->lost = tracee_run(tracee, true, deadline) != STOP_SYSCALL ||
				!tracee_get(tracee, NT_PRSTATUS, &registers, sizeof registers);
		stops += machine_pc(&registers) == machine_errand_end(errands->way_back);
	}
	return errands->lost ? -ESRCH : machine_result(&registers, is_function);
}

long errand_syscall(struct errands *errands, const struct system_call *call)
{
	return run(errands, machine_aim_at_syscall(errands->way_back, call), false);
}

long errand_function(struct errands *errands, uint64_t function, uint64_t stack_top)
{
	return run(errands, machine_aim_at_function(errands->way_back, function, stack_top), true);
}

uint64_t errand_text(struct errands *errands, const char *text)
{
	char padded[TEXT_SIZE] = "";
	uint64_t address = text_place(errands);
	g_strlcpy(padded, text, sizeof padded);
	return tracee_write(errands->tracee, address, padded, sizeof padded) ? address : 0;
}

static void clean_up(const struct errands *errands)
{
	tracee_write(errands->tracee, errands->room, errands->under_room, ERRANDS_ROOM);
	frame_place_release(errands->tracee, &errands->frame);
}

void errands_end(struct errands *errands)
{
	struct tracee *tracee = errands->tracee;
	/* Only at a halt does the kernel restart a system call, and let us set every register. */
	if (errands->lost || !tracee_halt(tracee, tracing_deadline(PATIENCE_SECONDS))) {
		/* If it lives, it finds its own way back. */
		g_free(errands->way_back);
		tracee_detach(tracee);
	} else {
		tracee->registers = errands->registers;
		machine_finish_way_back(errands->way_back, tracee);
		if (signal_mask(tracee, PTRACE_SETSIGMASK, &errands->mask) &&
		    set_registers(tracee, &tracee->registers))
			clean_up(errands);
	}
	g_free(errands);
}
