/* The encodings are those of "Loads and Stores" in the Arm Architecture Reference Manual. */
#include "operands.h"

#include <string.h>

enum {
	ZERO_REGISTER = 31,
	/* Register numbers: the data, the base, the second of a pair, and the index or status. */
	RT = 0,
	RN = 5,
	RT2 = 10,
	RM = 16,
};

static uint32_t bits(uint32_t word, int lowest, int width)
{
	return word >> lowest & ((UINT32_C(1) << width) - 1);
}

static int64_t signed_bits(uint32_t word, int lowest, int width)
{
	return (int64_t)(bits(word, lowest, width) ^ 1U << (width - 1)) - (1 << (width - 1));
}

static uint32_t bit_of(uint32_t word, int lowest)
{
	return REGISTER_BIT(bits(word, lowest, 5)) & ~REGISTER_BIT(ZERO_REGISTER);
}

static bool is_vector(uint32_t word)
{
	return bits(word, 26, 1);
}

static void transfer(uint32_t word, uint32_t registers, bool loads, struct memory_operand *memory,
		     struct data_instruction *instruction)
{
	memory->reads = loads;
	memory->writes = !loads;
	if (!is_vector(word))
		*(loads ? &instruction->outputs : &instruction->inputs) |= registers;
}

/* ldxr, stxr, ldar, stlr, cas and their pairs. */
static void read_exclusive(uint32_t word, struct memory_operand *memory,
			   struct data_instruction *instruction)
{
	bool ordered = bits(word, 23, 1), loads = bits(word, 22, 1), second = bits(word, 21, 1);
	bool is_pair = second && !ordered;
	memory->size = is_pair ? 8 << bits(word, 30, 1) : 1 << bits(word, 30, 2);
	memory->atomic = !ordered || second;
	instruction->exchanges = memory->atomic;
	if (second && (ordered || !bits(word, 31, 1))) {
		memory->reads = memory->writes = true;
		instruction->inputs |= bit_of(word, RT) | bit_of(word, RM);
		instruction->outputs |= bit_of(word, RM) | (is_pair ? bit_of(word, RM) << 1 : 0);
		return;
	}
	transfer(word, bit_of(word, RT) | (is_pair ? bit_of(word, RT2) : 0), loads, memory,
		 instruction);
	if (!loads && !ordered)
		instruction->outputs |= bit_of(word, RM);
}

/* ldadd and its kin, swp and ldapr. */
static void read_atomic(uint32_t word, struct memory_operand *memory,
			struct data_instruction *instruction)
{
	uint32_t operation = bits(word, 12, 4);
	memory->reads = true;
	memory->writes = memory->atomic = operation != 0xc;
	instruction->exchanges = operation == 0x8 || operation == 0x3;
	instruction->inputs |= bit_of(word, RM);
	instruction->outputs |= bit_of(word, RT);
}

static void read_pair(uint32_t word, struct memory_operand *memory,
		      struct data_instruction *instruction)
{
	int each = 4 << (is_vector(word) ? bits(word, 30, 2) : bits(word, 31, 1));
	memory->size = 2 * each;
	memory->displacement = bits(word, 23, 2) == 1 ? 0 : signed_bits(word, 15, 7) * each;
	if (bits(word, 23, 1))
		instruction->outputs |= bit_of(word, RN);
	transfer(word, bit_of(word, RT) | bit_of(word, RT2), bits(word, 22, 1), memory,
		 instruction);
}

static void read_index(uint32_t word, unsigned scale, struct memory_operand *memory)
{
	if (bit_of(word, RM))
		memory->index = (int8_t)bits(word, RM, 5);
	memory->shift = bits(word, 12, 1) ? scale : 0;
	if (!bits(word, 13, 1))
		memory->index_width = bits(word, 15, 1) ? INDEX_SIGNED_32 : INDEX_UNSIGNED_32;
}

/* ldr and str in all their addressing modes. */
static void read_single(uint32_t word, struct memory_operand *memory,
			struct data_instruction *instruction)
{
	unsigned opc = bits(word, 22, 2), mode = bits(word, 10, 2);
	unsigned scale = is_vector(word) && opc >= 2 ? 4 : bits(word, 30, 2);
	bool is_scaled = bits(word, 24, 1), has_register = !is_scaled && bits(word, 21, 1);
	memory->size = 1 << scale;
	if (has_register && mode == 0) {
		read_atomic(word, memory, instruction);
		return;
	}
	if (!is_vector(word) && scale == 3 && opc == 2) /* prfm */
		return;
	transfer(word, bit_of(word, RT), is_vector(word) ? opc & 1 : opc != 0, memory, instruction);
	if (is_scaled)
		memory->displacement = (int64_t)bits(word, 10, 12) << scale;
	else if (!has_register)
		memory->displacement = mode == 1 ? 0 : signed_bits(word, 12, 9);
	else if (mode == 2)
		read_index(word, scale, memory);
	else /* ldraa, whose base is signed */
		memory->size = 0;
	if (!is_scaled && (mode & 1))
		instruction->outputs |= bit_of(word, RN);
}

static void read_memory(uint32_t word, struct data_instruction *instruction)
{
	struct memory_operand memory = { .base = (int8_t)bits(word, RN, 5),
					 .index = OPERAND_NO_REGISTER };
	if ((word & 0x3f000000) == 0x08000000)
		read_exclusive(word, &memory, instruction);
	else if ((word & 0x3a000000) == 0x28000000)
		read_pair(word, &memory, instruction);
	else if ((word & 0x3a000000) == 0x38000000)
		read_single(word, &memory, instruction);
	else /* literals and vector structures: only what they may overwrite matters */
		instruction->outputs = bit_of(word, is_vector(word) ? RN : RT);
	instruction->inputs |= operand_registers(&memory);
	if (memory.size && (memory.reads || memory.writes) && memory.base != MACHINE_SP)
		instruction->operands[instruction->operand_count++] = memory;
}

static void read_arithmetic(uint32_t word, struct data_instruction *instruction)
{
	bool is_immediate = (word & 0x1c000000) == 0x10000000;
	bool is_constant = (word & 0x1f800000) == 0x12800000 || (word & 0x1f000000) == 0x10000000;
	bool only_compares = (word & 0x1fe00000) == 0x1a400000; /* ccmp */
	if (!is_immediate && (word & 0x0e000000) != 0x0a000000) {
		/* Of the vector instructions, conversions and moves may write a general register.
		 */
		if ((word & 0x5f20fc00) == 0x1e200000 || (word & 0xbfe0ec00) == 0x0e002c00)
			instruction->outputs = bit_of(word, RT);
		return;
	}
	instruction->outputs = only_compares ? 0 : bit_of(word, RT);
	if (!is_constant)
		instruction->inputs = bit_of(word, RN) | (is_immediate ? 0 : bit_of(word, RM));
}

bool operands_decode(const struct elf_file *file, uint64_t address,
		     struct data_instruction *instruction)
{
	struct bytes code = elf_file_code_at(file, address);
	struct instruction branch;
	if (!machine_decode(code, address, &branch))
		return false;
	uint32_t word;
	memcpy(&word, code.data, sizeof word);
	*instruction = (struct data_instruction){
		.length = sizeof word,
		.flow = word == 0xd4000001 ? FLOW_CALL : branch.flow, /* svc */
		.target = branch.target,
		.fences = (word & 0xfffff0df) == 0xd503309f, /* dsb and dmb */
		/* yield, wfe and isb */
		.pauses = word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf,
	};
	if ((word & 0x0a000000) == 0x08000000)
		read_memory(word, instruction);
	else if ((word & 0xfff00000) == 0xd5300000) /* mrs */
		instruction->outputs = bit_of(word, RT);
	else
		read_arithmetic(word, instruction);
	return true;
}

uint64_t operands_previous_address(const struct elf_file *file G_GNUC_UNUSED, uint64_t address)
{
	return address - sizeof(uint32_t);
}
