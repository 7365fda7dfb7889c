#include <asm/perf_regs.h>

#include "perf/record.h"

/* ax, bx, cx, dx, si, di, bp, sp and ip; then r8 to r15. */
const uint64_t perf_user_registers = ((1U << (PERF_REG_X86_IP + 1)) - 1) | 0xffU << PERF_REG_X86_R8;

void perf_registers_to_snapshot(const uint64_t *values, struct snapshot *snapshot)
{
	static const uint8_t places[16] = { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16 };
	for (size_t number = 0; number < sizeof places; number++)
		snapshot->registers[number] = values[places[number]];
	snapshot->known_registers = 0xffff;
	snapshot->pc = values[PERF_REG_X86_IP];
}
