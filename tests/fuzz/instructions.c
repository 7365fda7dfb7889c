/* Any bytes as machine code: their operands, and the loops that they may spin in. */
#include "symbolizer/spin_loop.h"

enum {
	START = 0x1000,
	MOST_BYTES = 96,
};

static void check_operand(const struct memory_operand *operand)
{
	g_assert_true(operand->base >= OPERAND_LOAD_BIAS && operand->base < MACHINE_REGISTERS);
	g_assert_true(operand->index >= OPERAND_NO_REGISTER && operand->index < MACHINE_REGISTERS);
	g_assert_cmpuint(operand->shift, <, 64);
}

static void decode_at(const struct elf_file *file, uint64_t address)
{
	struct data_instruction instruction;
	if (operands_decode(file, address, &instruction)) {
		g_assert_cmpuint(instruction.length - 1, <, START + file->contents.size - address);
		g_assert_cmpuint(instruction.operand_count, <=, ACCESSES_PER_INSTRUCTION);
		for (unsigned i = 0; i < instruction.operand_count; i++)
			check_operand(&instruction.operands[i]);
	}
	g_assert_cmpuint(operands_previous_address(file, address), <, address);
	struct memory_operand awaited;
	if (spin_loop_at(file, address, &awaited) && awaited.size)
		check_operand(&awaited);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > MOST_BYTES)
		return -1;
	g_autoptr(GArray) segments = g_array_new(false, false, sizeof(GElf_Phdr));
	g_array_append_vals(segments, &(GElf_Phdr){ .p_vaddr = START, .p_filesz = size }, 1);
	const struct elf_file file = { .contents = { data, size }, .segments = segments };
	for (uint64_t address = START; address <= START + size; address++)
		decode_at(&file, address);
	return 0;
}
