#include "meters/locks/calls.h"

enum {
	RCX = 2,
	RSI = 4,
	RDI = 5,
};

/* `syscall` leaves its return address in rcx, and keeps the arguments but not the number. */
struct sampled_call sampled_call_of(const struct snapshot *snapshot, bool in_kernel G_GNUC_UNUSED)
{
	const uint64_t *registers = snapshot->registers;
	return (struct sampled_call){ registers[RCX] == snapshot->pc, registers[RDI],
				      registers[RSI] };
}

bool glibc_spin_lock_is_held(uint32_t value)
{
	return (int32_t)value <= 0;
}
