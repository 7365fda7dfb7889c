/* Bytes that could be a distance are found first; only their functions are decoded. */
#include "hooks/references_arch_x86_64.h"

#include <string.h>

enum {
	SHORT_REACH = 130
};

bool decode_bytes(struct bytes code, uint64_t address, struct decoded *decoded)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	if (!code.size ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
						 &decoded->instruction, decoded->operands)))
		return false;
	decoded->bytes = code.data;
	decoded->end = address + instruction->length;
	decoded->is_branch = instruction->raw.imm[0].is_relative;
	decoded->target = 0;
	if (decoded->is_branch)
		decoded->target = decoded->end + instruction->raw.imm[0].value.s;
	else if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
		decoded->target = decoded->end + instruction->raw.disp.value;
	return true;
}

bool decode_at(const struct binary *binary, uint64_t address, struct decoded *decoded)
{
	return decode_bytes(elf_file_code_at(binary->file, address), address, decoded);
}

/* Fails in code that no function covers, where instructions cannot be told apart. */
static bool decode_around(const struct binary *binary, uint64_t place, struct decoded *decoded)
{
	struct function function;
	if (!module_function_at(binary->module, place, &function))
		return false;
	for (uint64_t next = function.address; decode_at(binary, next, decoded);
	     next = decoded->end)
		if (decoded->end > place)
			return true;
	return false;
}

static uint64_t far_target(const uint8_t *distance, uint64_t place)
{
	int32_t value;
	memcpy(&value, distance, sizeof value);
	return place + sizeof value + value;
}

static bool follows_far_branch(const uint8_t *distance)
{
	return (distance[-1] & 0xfe) == 0xe8 || (distance[-2] == 0x0f && distance[-1] >> 4 == 8);
}

/* Runs the statement for each place in the code where a 32-bit distance could be. */
#define FOR_EACH_DISTANCE(binary, distance, place, statement)                                      \
	for (guint i_ = 0; i_ < (binary)->file->segments->len; i_++) {                             \
		uint64_t start_ = g_array_index((binary)->file->segments, GElf_Phdr, i_).p_vaddr;  \
		struct bytes code_ = elf_file_code_at((binary)->file, start_);                     \
		for (size_t offset_ = 2; offset_ + sizeof(int32_t) <= code_.size; offset_++) {     \
			const uint8_t *(distance) = code_.data + offset_;                          \
			uint64_t(place) = start_ + offset_;                                        \
			statement;                                                                 \
		}                                                                                  \
	}

/* Addresses that differ by the file's size share a bit, which costs only a needless search. */
static size_t bit_mask(const struct binary *binary)
{
	return ((size_t)1 << g_bit_storage(binary->file->contents.size | 64)) - 1;
}

static void mark_far_targets(struct binary *binary)
{
	size_t mask = bit_mask(binary);
	uint8_t *bits = binary->branch_targets = g_malloc0(mask / 8 + 1);
	FOR_EACH_DISTANCE(binary, distance, place, {
		if (follows_far_branch(distance)) {
			uint64_t target = far_target(distance, place);
			if (target - place + mask <= 2 * mask)
				bits[(target & mask) / 8] |= 1 << target % 8;
		}
	})
}

static bool may_be_far_target(struct binary *binary, uint64_t low, uint64_t high)
{
	if (!binary->branch_targets)
		mark_far_targets(binary);
	for (uint64_t address = low; address < high; address++)
		if (binary->branch_targets[(address & bit_mask(binary)) / 8] >> address % 8 & 1)
			return true;
	return false;
}

/* Small, since there are millions, and a name with many instances has them searched for each. */
struct far_branch {
	uint32_t target;  /* its low half */
	int32_t distance; /* from the place in the branch that holds it */
};

static void list_far_branches(struct binary *binary)
{
	size_t mask = bit_mask(binary);
	binary->far_branches = g_array_new(false, false, sizeof(struct far_branch));
	FOR_EACH_DISTANCE(binary, distance, place, {
		uint64_t target = far_target(distance, place);
		if (follows_far_branch(distance) && target - place + mask <= 2 * mask)
			g_array_append_val(
				binary->far_branches,
				((struct far_branch){ target, (int32_t)(target - place) }));
	})
}

static bool really_refers(const struct binary *binary, uint64_t place, uint64_t low, uint64_t high)
{
	struct decoded decoded;
	return !decode_around(binary, place, &decoded) || decoded.target - low < high - low;
}

static bool has_short_jump_into(const struct binary *binary, uint64_t low, uint64_t high)
{
	for (uint64_t place = low - MIN(low, SHORT_REACH); place < high + SHORT_REACH; place++) {
		struct bytes code = elf_file_code_at(binary->file, place);
		if (code.size < 2)
			continue;
		uint8_t opcode = code.data[0];
		if ((opcode == 0xeb || opcode >> 4 == 7 || (opcode & 0xfc) == 0xe0) &&
		    place + 2 + (int8_t)code.data[1] - low < high - low &&
		    really_refers(binary, place, low, high))
			return true;
	}
	return false;
}

bool references_jump_into(struct binary *binary, uint64_t low, uint64_t high)
{
	if (has_short_jump_into(binary, low, high))
		return true;
	if (!may_be_far_target(binary, low, high))
		return false;
	if (!binary->far_branches)
		list_far_branches(binary);
	const struct far_branch *all = (const struct far_branch *)binary->far_branches->data;
	for (guint i = 0, count = binary->far_branches->len; i < count; i++) {
		uint32_t past_low = all[i].target - (uint32_t)low;
		if (past_low < high - low &&
		    really_refers(binary, low + past_low - all[i].distance, low, high))
			return true;
	}
	return false;
}

/* In data, in a relocation, as an exported symbol, or as a constant in code at a fixed place. */
static bool is_pointed_to(const struct binary *binary, uint64_t address)
{
	size_t size = binary->file->header.e_type == ET_EXEC && address <= UINT32_MAX
			      ? sizeof(uint32_t)
			      : sizeof address;
	GElf_Shdr header;
	const char *name;
	for (Elf_Scn *section = NULL;
	     (section = elf_file_next_section(binary->file, section, &header, &name));) {
		struct bytes bytes = elf_file_section_bytes(binary->file, &header);
		if ((header.sh_flags & SHF_ALLOC) && bytes.size &&
		    memmem(bytes.data, bytes.size, &address, size))
			return true;
	}
	return false;
}

/* Returns false for a reference that is no branch with a 32-bit distance. */
static bool add_if_call(const struct binary *binary, uint64_t place, uint64_t address,
			GArray *distances)
{
	struct decoded decoded;
	if (!decode_around(binary, place, &decoded)) {
		/* The padding before a function may end in four zeros. */
		return place + sizeof(int32_t) == address;
	}
	if (decoded.target != address)
		return true;
	if (!decoded.is_branch || decoded.end != place + sizeof(int32_t))
		return false;
	g_array_append_val(distances, place);
	return true;
}

bool references_find_calls(struct binary *binary, uint64_t address, GArray *distances)
{
	bool complete = true;
	FOR_EACH_DISTANCE(binary, distance, place, {
		if (far_target(distance, place) == address)
			complete &= add_if_call(binary, place, address, distances);
	})
	return complete && !has_short_jump_into(binary, address, address + 1) &&
	       !is_pointed_to(binary, address);
}
