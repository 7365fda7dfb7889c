#include "target/trace/ptrace_stop.h"

#include <elf.h>
#include <errno.h>
#include <sys/uio.h>

#include "target/trace/denial.h"
#include "target/trace/remote_call.h"
#include "target/trace/ptrace_stop_parts.h"
#include "target/trace/registers.h"

static struct hold **hold_of(struct process *process)
{
	return task_part(&process->parts, PART_TRACER, sizeof(struct hold *), g_free);
}

struct hold *process_hold(struct process *process)
{
	return process->parts.data[PART_TRACER] ? *hold_of(process) : NULL;
}

static struct hold *hold_new(struct process *process)
{
	struct hold *hold = *hold_of(process) = g_new0(struct hold, 1);
	hold->process = process;
	hold->members = g_ptr_array_new_with_free_func(g_free);
	hold->tids = g_hash_table_new(NULL, NULL);
	hold->ranges = g_array_new(false, false, sizeof(struct code_range));
	return hold;
}

void hold_end_errands(struct hold *hold)
{
	g_clear_pointer(&hold->errands, errands_end);
}

double hold_end(struct hold *hold)
{
	hold_end_errands(hold);
	int64_t pause = hold->first_stop ? g_get_monotonic_time() - hold->first_stop : 0;
	*hold_of(hold->process) = NULL;
	g_ptr_array_unref(hold->members);
	g_hash_table_unref(hold->tids);
	g_clear_pointer(&hold->mappings, g_array_unref);
	g_array_unref(hold->ranges);
	g_free(hold);
	return (double)pause / G_USEC_PER_SEC;
}

static bool read_mappings(struct hold *hold, GError **error)
{
	g_clear_pointer(&hold->mappings, g_array_unref);
	hold->mappings = proc_mappings(hold_tid(hold));
	return hold->mappings || fail_to_trace(hold->process->pid, hold_tid(hold), EACCES, error);
}

/* An errand that a dead launcher began may still change the mappings. */
static bool finish_old_errands(struct hold *hold, GError **error)
{
	uint64_t room = errands_find_room(hold->mappings);
	return !room || !errands_were_cut_short(&hold->worker->tracee, room) ||
	       (hold_all(hold, error) && hold_move_out(hold, room, room + ERRANDS_ROOM, error) &&
		read_mappings(hold, error));
}

struct hold *hold_running(struct process *process, GError **error)
{
	struct hold *hold = hold_new(process);
	if (hold_survey(hold, error) && read_mappings(hold, error) &&
	    finish_old_errands(hold, error))
		return hold;
	hold_end(hold);
	return NULL;
}

struct hold *hold_halted(struct process *process, const struct tracee *tracee, GError **error)
{
	struct hold *hold = hold_new(process);
	hold_add_member(hold, &(struct member){ *tracee, OCCUPATION_RUNNING, true });
	g_hash_table_add(hold->tids, GINT_TO_POINTER(tracee->tid));
	hold->all_stopped = true;
	if (read_mappings(hold, error))
		return hold;
	hold_end(hold);
	return NULL;
}

const GArray *hold_mappings(const struct hold *hold)
{
	return hold->mappings;
}

pid_t hold_pid(const struct hold *hold)
{
	return hold->process->pid;
}

pid_t hold_tid(const struct hold *hold)
{
	return hold->worker->tracee.tid;
}

static bool begin_errands(struct hold *hold)
{
	if (hold->errands)
		return true;
	/* Each errand would wait for a CPU behind the busy threads, twice. */
	if (!hold->all_stopped && hold_is_crowded(hold))
		hold_all(hold, NULL);
	if (hold_one(hold))
		hold->errands = errands_begin(&hold->worker->tracee, hold->mappings);
	return hold->errands;
}

long hold_syscall(struct hold *hold, long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
		  uint64_t e, uint64_t f)
{
	struct system_call call = { number, { a, b, c, d, e, f } };
	return begin_errands(hold) ? errand_syscall(hold->errands, &call) : -ESRCH;
}

long hold_call(struct hold *hold, uint64_t function, uint64_t stack_top)
{
	return begin_errands(hold) ? errand_function(hold->errands, function, stack_top) : -ESRCH;
}

uint64_t hold_text(struct hold *hold, const char *text)
{
	return begin_errands(hold) ? errand_text(hold->errands, text) : 0;
}

void hold_provide_thread_pointer(struct hold *hold, uint64_t zero)
{
	struct tracee *tracee = &hold->worker->tracee;
	struct user_regs_struct registers = tracee->registers;
	if (!machine_provide_thread_pointer(&registers, zero))
		return;
	hold_end_errands(hold);
	machine_provide_thread_pointer(&tracee->registers, zero);
	tracee_set(tracee, NT_PRSTATUS, &tracee->registers, sizeof tracee->registers);
}

bool hold_read(const struct hold *hold, uint64_t address, void *bytes, size_t size)
{
	return tracee_read(&hold->worker->tracee, address, bytes, size) == size;
}

bool hold_write(const struct hold *hold, uint64_t address, const void *bytes, size_t size)
{
	struct iovec from = { (void *)bytes, size }, to = { (void *)address, size }; // NOLINT
	return process_vm_writev(hold_tid(hold), &from, 1, &to, 1, 0) == (ssize_t)size;
}
