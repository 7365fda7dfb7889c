/* Decodes x86-64 code, and finds the instructions that refer to some of it. */
#ifndef HOOKS_REFERENCES_ARCH_X86_64_H
#define HOOKS_REFERENCES_ARCH_X86_64_H

#include <Zydis/Zydis.h>

#include "hooks/binary.h"

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const uint8_t *bytes;
	uint64_t end;
	uint64_t target; /* what it refers to by distance, or 0 */
	bool is_branch;	 /* it calls or jumps to the target */
};

bool decode_bytes(struct bytes code, uint64_t address, struct decoded *decoded);
bool decode_at(const struct binary *binary, uint64_t address, struct decoded *decoded);

/* Whether anything may jump to an address from `low` up to, but not including, `high`. */
bool references_jump_into(struct binary *binary, uint64_t low, uint64_t high);

/*
 * Adds, as uint64_t, the places of the 32-bit distances in all calls of and jumps to an address.
 * Returns whether nothing else leads there, such as a pointer or a short jump.
 */
bool references_find_calls(struct binary *binary, uint64_t address, GArray *distances);

#endif
