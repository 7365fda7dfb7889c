#include "operands.h"

#include <Zydis/Zydis.h>

enum {
	/* Decoding that starts inside an instruction falls into step well within so many bytes. */
	RESYNCHRONIZATION_BYTES = 64
};

static ZydisDecoder new_decoder(void)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decoder;
}

static int8_t dwarf_number(ZydisRegister name)
{
	static const int8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return OPERAND_NO_REGISTER;
	return numbers[whole - ZYDIS_REGISTER_RAX];
}

static uint32_t bit_of(ZydisRegister name)
{
	int8_t number = dwarf_number(name);
	return number < 0 ? 0 : REGISTER_BIT(number);
}

/* Whether the operand is memory that is really used, at an address that the registers give. */
static bool is_plain_memory(const ZydisDecodedInstruction *decoded,
			    const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = decoded->meta.category;
	return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && decoded->address_width == 64 &&
	       operand->size && operand->mem.base != ZYDIS_REGISTER_RSP &&
	       operand->mem.segment != ZYDIS_REGISTER_FS &&
	       operand->mem.segment != ZYDIS_REGISTER_GS && category != ZYDIS_CATEGORY_WIDENOP &&
	       category != ZYDIS_CATEGORY_NOP && category != ZYDIS_CATEGORY_PREFETCH;
}

static void add_memory(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
		       uint64_t address, struct data_instruction *instruction)
{
	instruction->inputs |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
	if (!is_plain_memory(decoded, operand) ||
	    instruction->operand_count == ACCESSES_PER_INSTRUCTION)
		return;
	struct memory_operand *memory = &instruction->operands[instruction->operand_count++];
	*memory = (struct memory_operand){
		.displacement = operand->mem.disp.value,
		.base = dwarf_number(operand->mem.base),
		.index = dwarf_number(operand->mem.index),
		.shift = operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0,
		.size = operand->size / 8,
		.reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
		.writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
		.atomic = (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
			  decoded->mnemonic == ZYDIS_MNEMONIC_XCHG,
	};
	if (operand->mem.base == ZYDIS_REGISTER_RIP) {
		memory->base = OPERAND_LOAD_BIAS;
		memory->displacement += (int64_t)(address + decoded->length);
	}
}

/* `xor %eax, %eax` does not depend on what the register held. */
static bool clears_register(const ZydisDecodedInstruction *decoded,
			    const ZydisDecodedOperand *operands)
{
	return decoded->mnemonic == ZYDIS_MNEMONIC_XOR &&
	       operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[0].reg.value == operands[1].reg.value;
}

bool operands_decode(const struct elf_file *file, uint64_t address,
		     struct data_instruction *instruction)
{
	ZydisDecoder decoder = new_decoder();
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct bytes code = elf_file_code_at(file, address);
	if (!code.size || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
							       &decoded, operands)))
		return false;
	ZydisMnemonic mnemonic = decoded.mnemonic;
	*instruction = (struct data_instruction){
		.length = decoded.length,
		.pauses = mnemonic == ZYDIS_MNEMONIC_PAUSE,
		.exchanges = mnemonic == ZYDIS_MNEMONIC_XCHG ||
			     mnemonic == ZYDIS_MNEMONIC_CMPXCHG || mnemonic == ZYDIS_MNEMONIC_BTS,
	};
	bool changes_flow = mnemonic == ZYDIS_MNEMONIC_UD2;
	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded.operand_count; operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			add_memory(&decoded, operand, address, instruction);
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		changes_flow |= operand->reg.value == ZYDIS_REGISTER_RIP;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			instruction->inputs |= bit_of(operand->reg.value);
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			instruction->outputs |= bit_of(operand->reg.value);
	}
	/* Compilers make a fence of a locked instruction on the stack. */
	instruction->fences = mnemonic == ZYDIS_MNEMONIC_MFENCE ||
			      ((decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) &&
			       operands[0].mem.base == ZYDIS_REGISTER_RSP);
	if (clears_register(&decoded, operands))
		instruction->inputs = 0;
	struct instruction branch;
	if (changes_flow && machine_decode(code, address, &branch)) {
		instruction->flow = mnemonic == ZYDIS_MNEMONIC_SYSCALL ? FLOW_CALL : branch.flow;
		instruction->target = branch.target;
	}
	return true;
}

uint64_t operands_previous_address(const struct elf_file *file, uint64_t address)
{
	ZydisDecoder decoder = new_decoder();
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	uint64_t at = address - MIN(address, RESYNCHRONIZATION_BYTES), previous = 0;
	while (at < address) {
		ZydisDecodedInstruction decoded;
		struct bytes code = elf_file_code_at(file, at);
		bool valid = code.size && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
						  &decoder, NULL, code.data, code.size, &decoded));
		previous = valid ? at : 0;
		at += valid ? decoded.length : 1;
	}
	return at == address ? previous : 0;
}
