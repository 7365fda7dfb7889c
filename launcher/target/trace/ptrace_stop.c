#include "target/trace/ptrace_stop.h"

#include <elf.h>
#include <errno.h>
#include <sys/uio.h>

#include "target/trace/denial.h"
#include "target/trace/ptrace_stop_parts.h"
#include "target/trace/registers.h"
#include "target/trace/remote_call.h"

static const struct part_type stop_part = { sizeof(struct ptrace_stop *), g_free };

static struct ptrace_stop **ptrace_stop_of(struct process *process)
{
	return task_part(&process->parts, &stop_part);
}

struct ptrace_stop *process_stop(struct process *process)
{
	return task_part_find(&process->parts, &stop_part) ? *ptrace_stop_of(process) : NULL;
}

static struct ptrace_stop *ptrace_stop_new(struct process *process)
{
	struct ptrace_stop *stopped = *ptrace_stop_of(process) = g_new0(struct ptrace_stop, 1);
	stopped->process = process;
	stopped->members = g_ptr_array_new_with_free_func(g_free);
	stopped->tids = g_hash_table_new(NULL, NULL);
	stopped->ranges = g_array_new(false, false, sizeof(struct code_range));
	return stopped;
}

void ptrace_stop_end_remote_calls(struct ptrace_stop *stopped)
{
	g_clear_pointer(&stopped->remote_calls, remote_calls_end);
}

double ptrace_stop_end(struct ptrace_stop *stopped)
{
	ptrace_stop_end_remote_calls(stopped);
	int64_t pause = stopped->first_stop ? g_get_monotonic_time() - stopped->first_stop : 0;
	*ptrace_stop_of(stopped->process) = NULL;
	g_ptr_array_unref(stopped->members);
	g_hash_table_unref(stopped->tids);
	g_clear_pointer(&stopped->mappings, g_array_unref);
	g_array_unref(stopped->ranges);
	g_free(stopped);
	return (double)pause / G_USEC_PER_SEC;
}

static bool read_mappings(struct ptrace_stop *stopped, GError **error)
{
	g_clear_pointer(&stopped->mappings, g_array_unref);
	stopped->mappings = proc_mappings(ptrace_stop_tid(stopped));
	return stopped->mappings ||
	       fail_to_trace(stopped->process->pid, ptrace_stop_tid(stopped), EACCES, error);
}

/* A remote call that a dead launcher began may still change the mappings. */
static bool finish_old_remote_calls(struct ptrace_stop *stopped, GError **error)
{
	uint64_t room = remote_calls_find_room(stopped->mappings);
	return !room || !remote_calls_were_cut_short(&stopped->worker->tracee, room) ||
	       (ptrace_stop_all(stopped, error) &&
		ptrace_stop_move_out(stopped, room, room + REMOTE_CALLS_ROOM, error) &&
		read_mappings(stopped, error));
}

struct ptrace_stop *ptrace_stop_running(struct process *process, GError **error)
{
	struct ptrace_stop *stopped = ptrace_stop_new(process);
	if (ptrace_stop_survey(stopped, error) && read_mappings(stopped, error) &&
	    finish_old_remote_calls(stopped, error))
		return stopped;
	ptrace_stop_end(stopped);
	return NULL;
}

struct ptrace_stop *ptrace_stop_halted(struct process *process, const struct tracee *tracee,
				       GError **error)
{
	struct ptrace_stop *stopped = ptrace_stop_new(process);
	ptrace_stop_add_member(stopped, &(struct member){ *tracee, SYSCALL_STATE_RUNNING, true });
	g_hash_table_add(stopped->tids, GINT_TO_POINTER(tracee->tid));
	stopped->all_stopped = true;
	if (read_mappings(stopped, error))
		return stopped;
	ptrace_stop_end(stopped);
	return NULL;
}

const GArray *ptrace_stop_mappings(const struct ptrace_stop *stopped)
{
	return stopped->mappings;
}

pid_t ptrace_stop_pid(const struct ptrace_stop *stopped)
{
	return stopped->process->pid;
}

pid_t ptrace_stop_tid(const struct ptrace_stop *stopped)
{
	return stopped->worker->tracee.tid;
}

static bool begin_remote_calls(struct ptrace_stop *stopped)
{
	if (stopped->remote_calls)
		return true;
	/* Each remote call would wait for a CPU behind the busy threads, twice. */
	if (!stopped->all_stopped && ptrace_stop_is_crowded(stopped))
		ptrace_stop_all(stopped, NULL);
	if (ptrace_stop_one(stopped))
		stopped->remote_calls =
			remote_calls_begin(&stopped->worker->tracee, stopped->mappings);
	return stopped->remote_calls;
}

long ptrace_stop_syscall(struct ptrace_stop *stopped, long number, uint64_t a, uint64_t b,
			 uint64_t c, uint64_t d, uint64_t e, uint64_t f)
{
	struct system_call call = { number, { a, b, c, d, e, f } };
	return begin_remote_calls(stopped) ? remote_call_syscall(stopped->remote_calls, &call)
					   : -ESRCH;
}

long ptrace_stop_call(struct ptrace_stop *stopped, uint64_t function, uint64_t stack_top)
{
	return begin_remote_calls(stopped)
		       ? remote_call_function(stopped->remote_calls, function, stack_top)
		       : -ESRCH;
}

uint64_t ptrace_stop_text(struct ptrace_stop *stopped, const char *text)
{
	return begin_remote_calls(stopped) ? remote_call_text(stopped->remote_calls, text) : 0;
}

void ptrace_stop_provide_thread_pointer(struct ptrace_stop *stopped, uint64_t zero)
{
	struct tracee *tracee = &stopped->worker->tracee;
	struct user_regs_struct registers = tracee->registers;
	if (!registers_provide_thread_pointer(&registers, zero))
		return;
	ptrace_stop_end_remote_calls(stopped);
	registers_provide_thread_pointer(&tracee->registers, zero);
	tracee_set(tracee, NT_PRSTATUS, &tracee->registers, sizeof tracee->registers);
}

bool ptrace_stop_read(const struct ptrace_stop *stopped, uint64_t address, void *bytes, size_t size)
{
	return tracee_read(&stopped->worker->tracee, address, bytes, size) == size;
}

bool ptrace_stop_write(const struct ptrace_stop *stopped, uint64_t address, const void *bytes,
		       size_t size)
{
	struct iovec from = { (void *)bytes, size }, to = { (void *)address, size }; // NOLINT
	return process_vm_writev(ptrace_stop_tid(stopped), &from, 1, &to, 1, 0) == (ssize_t)size;
}
