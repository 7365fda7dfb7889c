#include "hooks/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "target/proc.h"
#include "target/trace/denial.h"
#include "target/trace/tracee.h"

bool memory_open(struct memory *memory, pid_t tid, bool is_traced, GError **error)
{
	tid = proc_live_id(tid);
	g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
	*memory = (struct memory){ open(path, O_RDWR | O_CLOEXEC), tid, is_traced };
	return memory->fd >= 0 ||
	       FAIL(error,
		    "cannot open %s to set hooks: %s; that takes the same rights as ptrace "
		    "(see kernel.yama.ptrace_scope)",
		    path, g_strerror(errno));
}

void memory_close(struct memory *memory)
{
	if (memory->fd >= 0)
		close(memory->fd);
	memory->fd = -1;
}

bool memory_read(struct memory memory, uint64_t address, void *bytes, size_t size)
{
	return pread(memory.fd, bytes, size, (off_t)address) == (ssize_t)size;
}

struct change {
	struct memory memory;
	uint64_t address;
	const void *bytes;
	size_t size;
	int write_error, trace_error;
};

static void write_change(struct change *change)
{
	ssize_t written =
		pwrite(change->memory.fd, change->bytes, change->size, (off_t)change->address);
	/* Nothing at all is written once the process has ended, and then nothing is missing. */
	if (written == (ssize_t)change->size || written == 0)
		change->write_error = 0;
	else
		change->write_error = written < 0 ? errno : EIO;
}

/*
 * Under proc_mem.force_override=ptrace, only the thread that traces a process may write to its
 * read-only pages. The tracee need not be stopped for that.
 */
static void write_as_tracer(void *context)
{
	struct change *change = context;
	struct tracee tracee = { change->memory.tid, change->memory.tid };
	change->trace_error = tracee_seize(&tracee, 0);
	write_change(change);
}

static bool fail_to_write(const struct change *change, GError **error)
{
	if (change->trace_error) {
		fail_to_trace(change->memory.tid, change->memory.tid, change->trace_error, error);
		g_prefix_error(error, "this kernel lets only a tracer change the target's code: ");
		return false;
	}
	char byte;
	bool is_mapped = memory_read(change->memory, change->address, &byte, 1);
	return FAIL(error, "cannot change the target's memory at 0x%" PRIx64 ": %s%s",
		    change->address, g_strerror(change->write_error),
		    change->write_error == EIO && is_mapped
			    ? "; if the kernel has proc_mem.force_override=never, boot it with "
			      "proc_mem.force_override=ptrace, or mark the window with shumai.h"
			    : "");
}

bool memory_write(struct memory memory, uint64_t address, const void *bytes, size_t size,
		  GError **error)
{
	struct change change = { memory, address, bytes, size };
	write_change(&change);
	if (change.write_error == EIO && !memory.is_traced)
		tracing_run(write_as_tracer, &change);
	return !change.write_error || fail_to_write(&change, error);
}

bool memory_fill(struct memory memory, uint64_t address, uint64_t pointer, GError **error)
{
	uint64_t present;
	return !memory_read(memory, address, &present, sizeof present) || present ||
	       memory_write(memory, address, &pointer, sizeof pointer, error);
}
