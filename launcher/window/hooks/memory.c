#include "window/hooks/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "plan/error.h"

int memory_open(pid_t pid, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
	int memory = open(path, O_RDWR | O_CLOEXEC);
	if (memory < 0)
		(void)FAIL(error,
			   "cannot open %s to set hooks: %s; that takes the same rights as ptrace "
			   "(see kernel.yama.ptrace_scope)",
			   path, g_strerror(errno));
	return memory;
}

bool memory_read(int memory, uint64_t address, void *bytes, size_t size)
{
	return pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool memory_write(int memory, uint64_t address, const void *bytes, size_t size, GError **error)
{
	ssize_t written = pwrite(memory, bytes, size, (off_t)address);
	/* Nothing at all is written once the process has ended, and then nothing is missing. */
	if (written == (ssize_t)size || written == 0)
		return true;
	return FAIL(error, "cannot change the target's memory at 0x%" PRIx64 ": %s", address,
		    g_strerror(written < 0 ? errno : EFAULT));
}

bool memory_fill(int memory, uint64_t address, uint64_t pointer, GError **error)
{
	uint64_t present;
	return !memory_read(memory, address, &present, sizeof present) || present ||
	       memory_write(memory, address, &pointer, sizeof pointer, error);
}
