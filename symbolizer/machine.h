/* What the unwinder must know about the instruction set; machine_arch_*.c has the answers. */
#ifndef SYMBOLIZER_MACHINE_H
#define SYMBOLIZER_MACHINE_H

#include "elf_file.h"

#if defined(__x86_64__)
#include "machine_arch_x86_64.h"
#elif defined(__aarch64__)
#include "machine_arch_aarch64.h"
#endif

enum {
	MACHINE_HAS_LINK_REGISTER = MACHINE_CALL_PUSH == 0
};

#define REGISTER_BIT(number) (UINT32_C(1) << (number))

enum flow {
	FLOW_NEXT,
	FLOW_PADDING, /* a no-op */
	FLOW_CALL,
	FLOW_BRANCH, /* to the target or to the next instruction */
	FLOW_JUMP,
	FLOW_INDIRECT_JUMP,
	FLOW_RETURN,
	FLOW_TRAP,
};

enum stack_effect {
	STACK_ADD,     /* sp += amount, which is 0 for most instructions */
	STACK_FROM_FP, /* sp = fp + amount */
	STACK_UNKNOWN,
};

/* What an instruction does to a register that links frames. Offsets are from sp before it. */
struct link_effect {
	enum {
		LINK_UNTOUCHED,
		LINK_SAVED,    /* stored at the offset */
		LINK_RESTORED, /* loaded from the offset */
		LINK_POINTED,  /* set to the offset's address */
		LINK_OVERWRITTEN,
	} kind;
	int64_t offset;
};

/* An instruction, as far as it bears on the shape of its function's frame. */
struct instruction {
	unsigned length;
	enum flow flow;
	uint64_t target; /* of a direct call, branch or jump; else 0 */
	enum stack_effect stack;
	int64_t amount;
	struct link_effect frame_pointer, link_register;
};

bool machine_decode(struct bytes code, uint64_t address, struct instruction *instruction);

/* Whether the bytes at an address are the instruction that sets up a frame pointer. */
bool machine_sets_frame_pointer(const struct elf_file *file, uint64_t address);

enum call_kind {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT,
};

/* The call that ends at an address. */
enum call_kind machine_call_before(const struct elf_file *file, uint64_t address);
/* Whether an address is in the few instructions that ask the kernel to return from a signal. */
bool machine_is_signal_return(const struct elf_file *file, uint64_t address);
/* Where a signal frame holds a register, or the pc for -1, from sp at the signal's return. */
size_t machine_signal_frame_offset(int register_number);
/* The address of the table slot through which the linker's stub at an address jumps, or 0. */
uint64_t machine_stub_slot(const struct elf_file *file, uint64_t address);

#endif
