#ifndef SYMBOLIZER_MACHINE_ARCH_X86_64_H
#define SYMBOLIZER_MACHINE_ARCH_X86_64_H

#include <elf.h>
#include <stdint.h>

enum {
	MACHINE_ELF = EM_X86_64,
	MACHINE_IFUNC = R_X86_64_IRELATIVE,
	MACHINE_REGISTERS = 16,
	MACHINE_FP = 6,
	MACHINE_SP = 7,
	/* DWARF's column for the return address, which is no register here. */
	MACHINE_RETURN = 16,
	/* rbx, rbp, r12 to r15 */
	MACHINE_CALLEE_SAVED = 0xf048,
	MACHINE_CALLEE_SAVED_COUNT = 6,
	/* The bytes that a call pushes. */
	MACHINE_CALL_PUSH = 8,
};

static inline uint64_t machine_plain_address(uint64_t return_address)
{
	return return_address;
}

#endif
