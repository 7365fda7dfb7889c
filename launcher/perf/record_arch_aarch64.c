#include <asm/perf_regs.h>

#include "perf/record.h"

/* x0 to x30, sp and pc: the first 32 are in DWARF's order already. */
const uint64_t perf_user_registers = (UINT64_C(1) << (PERF_REG_ARM64_PC + 1)) - 1;

void perf_registers_to_snapshot(const uint64_t *values, struct snapshot *snapshot)
{
	memcpy(snapshot->registers, values, sizeof snapshot->registers);
	snapshot->known_registers = UINT32_MAX;
	snapshot->pc = values[PERF_REG_ARM64_PC];
}
