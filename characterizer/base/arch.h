/* What the tool needs to know of the machine, beyond VEX's IR. */
#ifndef CHARACTERIZER_BASE_ARCH_H
#define CHARACTERIZER_BASE_ARCH_H

#include "characterizer/base/core.h"

struct arch {
	/* Offsets in the guest state. */
	int arguments[2];
	int result;
	int stack_pointer;
	/* How far a call moves the stack pointer. */
	int call_push_bytes;
	/* Returns from a function, padded to four bytes. */
	uint8_t return_code[4];
};

extern const struct arch arch;

/* For a thread that stands at the first instruction of a function. */
Addr arch_return_address(ThreadId tid);
/* Whether the instruction's stores bypass the caches. */
bool arch_is_streaming_store(const uint8_t *code);

static inline uint64_t guest_word(ThreadId tid, int offset)
{
	uint64_t word;
	VG_(get_shadow_regs_area)(tid, (UChar *)&word, 0, offset, sizeof word);
	return word;
}

#endif
