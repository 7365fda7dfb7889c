#include "machine.h"

#include <Zydis/Zydis.h>
#include <string.h>
#include <sys/ucontext.h>

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(struct bytes code, struct decoded *decoded)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return code.size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
						   &decoded->instruction, decoded->operands));
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool is_based_on(const ZydisDecodedOperand *operand, ZydisRegister base)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == base &&
	       operand->mem.index == ZYDIS_REGISTER_NONE;
}

static bool writes(const struct decoded *decoded, ZydisRegister name)
{
	for (int i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
		    ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						     operand->reg.value) == name)
			return true;
	}
	return false;
}

/* Whether the instruction sets `to` to `from` plus a constant. */
static bool copies(const struct decoded *decoded, ZydisRegister to, ZydisRegister from,
		   int64_t *plus)
{
	const ZydisDecodedOperand *source = &decoded->operands[1];
	if (!is_register(&decoded->operands[0], to))
		return false;
	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		*plus = 0;
		return is_register(source, from);
	case ZYDIS_MNEMONIC_LEA:
		*plus = source->mem.disp.value;
		return is_based_on(source, from);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (to != from || source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		*plus = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_ADD ? source->imm.value.s
									    : -source->imm.value.s;
		return true;
	default:
		return false;
	}
}

static enum flow flow_of(const struct decoded *decoded)
{
	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return FLOW_PADDING;
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_JMP:
		return decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
			       ? FLOW_JUMP
			       : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	default:
		return decoded->instruction.meta.category == ZYDIS_CATEGORY_COND_BR ? FLOW_BRANCH
										    : FLOW_NEXT;
	}
}

static void read_stack_effect(const struct decoded *decoded, struct instruction *instruction)
{
	ZydisInstructionCategory category = decoded->instruction.meta.category;
	if (!writes(decoded, ZYDIS_REGISTER_RSP) || instruction->flow != FLOW_NEXT)
		return;
	if (category == ZYDIS_CATEGORY_PUSH) {
		instruction->amount = -8;
	} else if (category == ZYDIS_CATEGORY_POP &&
		   !is_register(&decoded->operands[0], ZYDIS_REGISTER_RSP)) {
		instruction->amount = 8;
	} else if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		instruction->stack = STACK_FROM_FP;
		instruction->amount = 8;
	} else if (copies(decoded, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_RBP, &instruction->amount)) {
		instruction->stack = STACK_FROM_FP;
	} else if (!copies(decoded, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_RSP, &instruction->amount)) {
		instruction->stack = STACK_UNKNOWN;
	}
}

static struct link_effect frame_pointer_effect(const struct decoded *decoded)
{
	const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
	bool is_first = is_register(first, ZYDIS_REGISTER_RBP),
	     moves = mnemonic == ZYDIS_MNEMONIC_MOV;
	int64_t offset;
	if (mnemonic == ZYDIS_MNEMONIC_PUSH && is_first)
		return (struct link_effect){ LINK_SAVED, -8 };
	if (moves && is_based_on(first, ZYDIS_REGISTER_RSP) &&
	    is_register(second, ZYDIS_REGISTER_RBP))
		return (struct link_effect){ LINK_SAVED, first->mem.disp.value };
	if ((mnemonic == ZYDIS_MNEMONIC_POP && is_first) || mnemonic == ZYDIS_MNEMONIC_LEAVE)
		return (struct link_effect){ LINK_RESTORED, 0 };
	if (moves && is_first && is_based_on(second, ZYDIS_REGISTER_RSP))
		return (struct link_effect){ LINK_RESTORED, second->mem.disp.value };
	if (copies(decoded, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_RSP, &offset))
		return (struct link_effect){ LINK_POINTED, offset };
	return (struct link_effect){ writes(decoded, ZYDIS_REGISTER_RBP) ? LINK_OVERWRITTEN
									 : LINK_UNTOUCHED };
}

bool machine_decode(struct bytes code, uint64_t address, struct instruction *instruction)
{
	struct decoded decoded;
	if (!decode(code, &decoded))
		return false;
	*instruction = (struct instruction){ .length = decoded.instruction.length,
					     .flow = flow_of(&decoded),
					     .frame_pointer = frame_pointer_effect(&decoded) };
	const ZydisDecodedOperand *first = &decoded.operands[0];
	if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative)
		instruction->target = address + instruction->length + first->imm.value.u;
	read_stack_effect(&decoded, instruction);
	return true;
}

/* The length of `call *OPERAND` without prefixes, from the bytes after its opcode. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode == 3)
		return 2;
	bool has_sib = base == 4, no_base = mode == 0 && (has_sib ? sib & 7 : base) == 5;
	return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || no_base ? 4 : 0);
}

enum call_kind machine_call_before(const struct elf_file *file, uint64_t address)
{
	struct bytes code = elf_file_code_at(file, address - 5);
	if (code.size >= 5 && code.data[0] == 0xe8) {
		int32_t distance;
		memcpy(&distance, code.data + 1, sizeof distance);
		if (elf_file_code_at(file, address + distance).size)
			return CALL_DIRECT;
	}
	for (size_t length = 2; length <= 7; length++) {
		code = elf_file_code_at(file, address - length);
		if (code.size >= length && code.data[0] == 0xff && (code.data[1] & 0x38) == 0x10 &&
		    indirect_call_length(code.data[1], length > 2 ? code.data[2] : 0) == length)
			return CALL_INDIRECT;
	}
	return CALL_NONE;
}

static bool code_is(const struct elf_file *file, uint64_t address, const char *bytes, size_t size)
{
	struct bytes code = elf_file_code_at(file, address);
	return code.size >= size && memcmp(code.data, bytes, size) == 0;
}

bool machine_sets_frame_pointer(const struct elf_file *file, uint64_t address)
{
	/* Both encodings of mov %rsp, %rbp. */
	return code_is(file, address, "\x48\x89\xe5", 3) ||
	       code_is(file, address, "\x48\x8b\xec", 3);
}

/* At either instruction, or past both, where a sample that is taken in the kernel stands. */
static bool is_in_system_call(const struct elf_file *file, uint64_t address, const char *code,
			      size_t size)
{
	return code_is(file, address, code, size) ||
	       code_is(file, address - size + 2, code, size) ||
	       code_is(file, address - size, code, size);
}

bool machine_is_signal_return(const struct elf_file *file, uint64_t address)
{
	/* mov $15, %rax (or %eax); syscall */
	return is_in_system_call(file, address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) ||
	       is_in_system_call(file, address, "\xb8\x0f\0\0\0\x0f\x05", 7);
}

size_t machine_signal_frame_offset(int register_number)
{
	static const uint8_t order[] = { REG_RIP, REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
					 REG_RDI, REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10,
					 REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	return offsetof(ucontext_t, uc_mcontext.gregs) +
	       order[register_number + 1] * sizeof(greg_t);
}

uint64_t machine_stub_slot(const struct elf_file *file, uint64_t address)
{
	struct decoded decoded;
	for (int i = 0; i < 3 && decode(elf_file_code_at(file, address), &decoded); i++) {
		address += decoded.instruction.length;
		if (decoded.instruction.mnemonic != ZYDIS_MNEMONIC_JMP)
			continue;
		const ZydisDecodedOperand *target = &decoded.operands[0];
		return is_based_on(target, ZYDIS_REGISTER_RIP) ? address + target->mem.disp.value
							       : 0;
	}
	return 0;
}
