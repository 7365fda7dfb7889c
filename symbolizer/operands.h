/* How an instruction uses memory and the general registers; operands_arch_*.c has the answers. */
#ifndef SYMBOLIZER_OPERANDS_H
#define SYMBOLIZER_OPERANDS_H

#include "accesses.h"
#include "machine.h"

enum {
	OPERAND_NO_REGISTER = -1,
	/* The displacement is an address in the file, to which the load bias is added. */
	OPERAND_LOAD_BIAS = -2,
};

enum index_width {
	INDEX_64,
	INDEX_UNSIGNED_32,
	INDEX_SIGNED_32,
};

/* Its address is base + (index << shift) + displacement. Registers have their DWARF numbers. */
struct memory_operand {
	int64_t displacement;
	int8_t base, index;
	uint8_t shift;
	uint8_t index_width; /* an enum index_width */
	uint16_t size;
	bool reads, writes, atomic;
};

struct data_instruction {
	unsigned length;
	enum flow flow;
	uint64_t target;
	uint32_t inputs, outputs; /* registers, a bit each; inputs include those of addresses */
	bool pauses;		  /* it is a hint that the thread spins */
	bool fences;		  /* it only waits for earlier stores */
	bool exchanges;		  /* it is an atomic swap, compare-and-swap or test-and-set */
	unsigned operand_count;
	struct memory_operand operands[ACCESSES_PER_INSTRUCTION];
};

/* Addresses are the file's own. */
bool operands_decode(const struct elf_file *file, uint64_t address,
		     struct data_instruction *instruction);
/* The address of the instruction that ends at `address`, or 0. */
uint64_t operands_previous_address(const struct elf_file *file, uint64_t address);

static inline uint32_t operand_registers(const struct memory_operand *operand)
{
	return (operand->base >= 0 ? REGISTER_BIT(operand->base) : 0) |
	       (operand->index >= 0 ? REGISTER_BIT(operand->index) : 0);
}

#endif
