/*
 * Three ways, the best first: a jump over the first five bytes; a two-byte jump to such a jump in
 * padding nearby; and, for a function that is too small or too tangled even for that, its calls.
 */
#include <string.h>

#include "hooks/patch.h"
#include "hooks/references_arch_x86_64.h"

enum {
	JUMP_SIZE = 5,
	SHORT_JUMP_SIZE = 2,
	INDIRECT_CALL_TO_JUMP = 0x30, /* the bits in which their second bytes differ */
};

const uint64_t patch_reach = 1 << 30;
const unsigned patch_stub_has_return_address = 10;
const bool patch_suits_llvm_unwinder = true;

static bool is(const struct decoded *decoded, ZydisInstructionCategory category)
{
	return decoded->instruction.meta.category == category;
}

static bool never_goes_on(const struct decoded *decoded)
{
	return is(decoded, ZYDIS_CATEGORY_RET) || is(decoded, ZYDIS_CATEGORY_UNCOND_BR) ||
	       decoded->instruction.mnemonic == ZYDIS_MNEMONIC_UD2;
}

static bool is_conditional_jump(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	return instruction->opcode >> 4 == (instruction->opcode_map == ZYDIS_OPCODE_MAP_0F ? 8 : 7);
}

static bool can_move(const struct decoded *decoded)
{
	const ZydisDecodedOperand *operand = &decoded->operands[0];
	if (is(decoded, ZYDIS_CATEGORY_CALL))
		return operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		       operand->mem.base != ZYDIS_REGISTER_RSP;
	/* A thread may sleep in a system call for ever, and restart it from where it was. */
	return !is(decoded, ZYDIS_CATEGORY_SYSCALL) && !is(decoded, ZYDIS_CATEGORY_INTERRUPT) &&
	       (!decoded->is_branch || is(decoded, ZYDIS_CATEGORY_UNCOND_BR) ||
		is_conditional_jump(decoded));
}

/* Whether filler lies from one address up to another, and no function but `owner` does. */
static bool is_padding(const struct binary *binary, uint64_t from, uint64_t to, uint64_t owner)
{
	struct function function;
	for (uint64_t address = from; address < to; address++)
		if (module_function_at(binary->module, address, &function) &&
		    function.address != owner)
			return false;
	struct decoded decoded;
	for (; from < to; from = decoded.end)
		if (!decode_at(binary, from, &decoded) ||
		    (decoded.instruction.mnemonic != ZYDIS_MNEMONIC_NOP &&
		     decoded.instruction.mnemonic != ZYDIS_MNEMONIC_INT3))
			return false;
	return true;
}

/* How many bytes must move so that the first `size` can be replaced; 0 if they cannot. */
static unsigned bytes_to_move(struct binary *binary, const struct function *function, unsigned size)
{
	uint64_t start = function->address, next = start;
	struct decoded decoded;
	do {
		if (!decode_at(binary, next, &decoded) || !can_move(&decoded) ||
		    decoded.end > start + function->size ||
		    (is(&decoded, ZYDIS_CATEGORY_CALL) && decoded.end < start + size))
			return 0;
		next = decoded.end;
	} while (next < start + size && !never_goes_on(&decoded));
	uint64_t end = MAX(next, start + size);
	bool is_free = is_padding(binary, next, end, start) &&
		       !patch_is_in_the_way(binary, start, end - start) &&
		       !references_jump_into(binary, start + 1, start + size);
	return is_free ? (unsigned)(next - start) : 0;
}

static bool may_run_past_its_end(const struct binary *binary, const struct function *function)
{
	struct decoded decoded;
	uint64_t end = function->address + function->size;
	for (uint64_t next = function->address; decode_at(binary, next, &decoded);
	     next = decoded.end)
		if (decoded.end >= end)
			return decoded.end > end || !never_goes_on(&decoded);
	return true;
}

/* Room for a jump behind some function, within a short jump's reach of an address; or 0. */
static uint64_t find_padding(struct binary *binary, uint64_t address)
{
	uint64_t origin = address + SHORT_JUMP_SIZE;
	for (uint64_t place = origin + INT8_MIN; place <= origin + INT8_MAX; place++) {
		struct function before;
		if (!module_function_at(binary->module, place - 1, &before) ||
		    before.address + before.size != place || place == address + 1 ||
		    may_run_past_its_end(binary, &before))
			continue;
		for (uint64_t room = place;
		     room <= origin + INT8_MAX && is_padding(binary, place, room + JUMP_SIZE, 0);
		     room += JUMP_SIZE)
			if (!patch_is_in_the_way(binary, room, JUMP_SIZE) &&
			    !references_jump_into(binary, place, room + JUMP_SIZE))
				return room;
	}
	return 0;
}

static void add_edit(struct patch *patch, enum edit_kind kind, uint64_t address, unsigned size)
{
	struct edit edit = { kind, address, size };
	g_array_append_val(patch->edits, edit);
}

static void plan_calls(struct binary *binary, struct patch *patch)
{
	g_autoptr(GArray) distances = g_array_new(false, false, sizeof(uint64_t));
	patch->moved = 0;
	patch->misses_entries = !references_find_calls(binary, patch->function, distances);
	for (guint i = 0; i < distances->len; i++) {
		uint64_t place = g_array_index(distances, uint64_t, i);
		if (patch_is_in_the_way(binary, place, sizeof(int32_t)))
			patch->misses_entries = true;
		else
			add_edit(patch, EDIT_BRANCH, place, sizeof(int32_t));
	}
}

void patch_plan(struct binary *binary, const struct function *function, struct patch *patch)
{
	uint64_t padding;
	if ((patch->moved = bytes_to_move(binary, function, JUMP_SIZE))) {
		add_edit(patch, EDIT_JUMP, function->address, JUMP_SIZE);
	} else if ((patch->moved = bytes_to_move(binary, function, SHORT_JUMP_SIZE)) &&
		   (padding = find_padding(binary, function->address))) {
		add_edit(patch, EDIT_JUMP, padding, JUMP_SIZE);
		add_edit(patch, EDIT_SHORT_JUMP, function->address, SHORT_JUMP_SIZE);
	} else {
		plan_calls(binary, patch);
	}
}

void patch_write_edit(const struct edit *edit, uint64_t target, uint8_t bytes[LARGEST_EDIT])
{
	int32_t distance = (int32_t)(target - edit->address - edit->size);
	if (edit->kind == EDIT_SHORT_JUMP) {
		bytes[0] = 0xeb;
		bytes[1] = (uint8_t)(edit[-1].address - edit->address - edit->size);
		return;
	}
	bytes[0] = 0xe9;
	memcpy(bytes + edit->size - sizeof distance, &distance, sizeof distance);
}

/* Sets a distance in the last instruction. */
static void aim(struct writer *writer, unsigned from_its_end, uint64_t target)
{
	int64_t distance = (int64_t)(target - writer->address - writer->size);
	writer->out_of_reach |= distance != (int32_t)distance;
	memcpy(writer->trampoline->code + writer->size - from_its_end, &distance, sizeof(int32_t));
}

static void put_aimed(struct writer *writer, const char *opcode, uint64_t target)
{
	writer_put(writer, opcode, strlen(opcode));
	writer_put(writer, &(int32_t){ 0 }, sizeof(int32_t));
	aim(writer, sizeof(int32_t), target);
}

/* A call becomes a push and a jump: it must return to the function, for unwinders' sake. */
static void put_moved(struct writer *writer, const struct decoded *decoded, uint64_t bias)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	bool is_call = is(decoded, ZYDIS_CATEGORY_CALL);
	if (is_call) {
		memcpy(writer->trampoline->code + LITERAL, &(uint64_t){ decoded->end + bias },
		       sizeof bias);
		put_aimed(writer, "\xff\x35", writer->address + LITERAL);
		writer->home = 0;
	}
	if (decoded->is_branch) {
		const char conditional[] = { 0x0f, (char)(0x80 | (instruction->opcode & 15)), 0 };
		put_aimed(writer, is_conditional_jump(decoded) ? conditional : "\xe9",
			  decoded->target);
		return;
	}
	uint8_t *copy = writer->trampoline->code + writer->size;
	writer_put(writer, decoded->bytes, instruction->length);
	if (is_call)
		copy[instruction->raw.modrm.offset] ^= INDIRECT_CALL_TO_JUMP;
	if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
		aim(writer, instruction->length - instruction->raw.disp.offset, decoded->target);
}

bool patch_write_trampoline(const struct loaded *loaded, const struct patch *patch,
			    uint64_t trampoline_address, struct hook_trampoline *trampoline)
{
	/* Distances are the same between the file's own addresses. */
	uint64_t own_address = trampoline_address - loaded->bias;
	struct writer writer = { trampoline, own_address + offsetof(struct hook_trampoline, code) };
	writer_put(&writer, "\x48\x89\x44\x24\xf8", 5);	 /* mov %rax, -8(%rsp) */
	put_aimed(&writer, "\x48\x8d\x05", own_address); /* lea trampoline(%rip), %rax */
	writer_put(&writer, "\xff\x20", 2);		 /* jmp *(%rax) */
	trampoline->resume = writer.address + writer.size + loaded->bias;

	uint64_t next = patch->function, end = next + patch->moved;
	for (struct decoded decoded; next < end; next = decoded.end) {
		writer.home = (uint8_t)(next - patch->function);
		if (!decode_at(loaded->binary, next, &decoded))
			return false;
		put_moved(&writer, &decoded, loaded->bias);
	}
	writer.home = (uint8_t)patch->moved;
	put_aimed(&writer, "\xe9", end);
	return !writer.out_of_reach;
}

void patch_scan_code(struct bytes code, uint64_t address, GArray *formed, GArray *branches)
{
	for (struct decoded decoded; decode_bytes(code, address, &decoded); address = decoded.end) {
		const ZydisDecodedInstruction *instruction = &decoded.instruction;
		if (decoded.target)
			g_array_append_val(decoded.is_branch ? branches : formed, decoded.target);
		else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
			 instruction->raw.imm[0].size >= 32)
			g_array_append_vals(formed, &instruction->raw.imm[0].value.u, 1);
		code.data += instruction->length;
		code.size -= instruction->length;
	}
}
