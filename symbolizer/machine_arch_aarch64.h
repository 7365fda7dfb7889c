#ifndef SYMBOLIZER_MACHINE_ARCH_AARCH64_H
#define SYMBOLIZER_MACHINE_ARCH_AARCH64_H

#include <elf.h>
#include <stdint.h>

enum {
	MACHINE_ELF = EM_AARCH64,
	MACHINE_IFUNC = R_AARCH64_IRELATIVE,
	MACHINE_REGISTERS = 32,
	MACHINE_FP = 29,
	MACHINE_SP = 31,
	/* The link register. */
	MACHINE_RETURN = 30,
	/* x19 to x29 */
	MACHINE_CALLEE_SAVED = 0x3ff80000,
	MACHINE_CALLEE_SAVED_COUNT = 11,
	/* The bytes that a call pushes. */
	MACHINE_CALL_PUSH = 0,
};

/* Strips a pointer-authentication code, whose width only the processor knows. */
static inline uint64_t machine_plain_address(uint64_t return_address)
{
	register uint64_t link __asm__("x30") = return_address;
	__asm__("hint #7" : "+r"(link)); /* xpaclri: a no-op where there is no authentication */
	return link;
}

#endif
