#include <errno.h>
#include <fcntl.h>

#include "preload/core/agent.h"
#include "preload/core/restart.h"

/* Older kernel headers lack them. */
enum {
	RING_ENTER_CALL = 426,
	RING_GET_EVENTS = 1 << 0,
	RING_IS_REGISTERED = 1 << 4,
	RING_FLAG_LIMIT = 1 << 10,
	MOST_RING_ENTRIES = 1 << 16,
	MOST_REGISTERED_RINGS = 16,
	SYSCALL_SIZE = 2,
};

static bool is_ring(uint64_t fd)
{
	static const char kind[] = "anon_inode:[io_uring]";
	char path[TEXT_DESCRIPTOR_PATH_SIZE], link[sizeof kind] = "";
	if (fd > INT32_MAX)
		return false;
	text_descriptor_path(path, (int)fd);
	SYSCALL(SYS_readlinkat, AT_FDCWD, path, link, sizeof link - 1);
	for (size_t i = 0; i < sizeof kind; i++) {
		if (link[i] != kind[i])
			return false;
	}
	return true;
}

/* The result has overwritten the call's number, but its arguments are as they were. */
static bool waited_on_ring(const greg_t *registers)
{
	uint64_t fd = registers[REG_RDI], flags = registers[REG_R10];
	return (uint64_t)registers[REG_RSI] <= MOST_RING_ENTRIES &&
	       (uint64_t)registers[REG_RDX] <= MOST_RING_ENTRIES && flags < RING_FLAG_LIMIT &&
	       flags & RING_GET_EVENTS &&
	       (flags & RING_IS_REGISTERED ? fd < MOST_REGISTERED_RINGS : is_ring(fd));
}

static bool another_signal_is_due(const ucontext_t *context)
{
	uint64_t pending = 0;
	SYSCALL(SYS_rt_sigpending, &pending, sizeof pending);
	return pending & ~context->uc_sigmask.__val[0] & ~(UINT64_C(1) << (SNAPSHOT_SIGNAL - 1));
}

void restart_ring_wait(ucontext_t *context)
{
	greg_t *registers = context->uc_mcontext.gregs;
	/* The instruction leaves the address that it returns to in rcx. */
	bool after_call = registers[REG_RCX] == registers[REG_RIP];
	if (!after_call || registers[REG_RAX] != -EINTR || !waited_on_ring(registers) ||
	    another_signal_is_due(context))
		return;
	registers[REG_RAX] = RING_ENTER_CALL;
	registers[REG_RIP] -= SYSCALL_SIZE;
}
