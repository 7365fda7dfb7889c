#include "meters/locks/calls.h"

#include <sys/syscall.h>

enum {
	NUMBER_REGISTER = 8
};

/* The result replaces the first argument, so only a sample inside the kernel has that. */
struct sampled_call sampled_call_of(const struct snapshot *snapshot, bool in_kernel)
{
	const uint64_t *registers = snapshot->registers;
	if (!in_kernel || registers[NUMBER_REGISTER] != SYS_futex)
		return (struct sampled_call){ in_kernel };
	return (struct sampled_call){ true, registers[0], registers[1] };
}

bool glibc_spin_lock_is_held(uint32_t value)
{
	return value != 0;
}
