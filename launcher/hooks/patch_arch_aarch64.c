/* One instruction becomes a branch, so no function is too short and no jump lands inside it. */
#include <string.h>

#include "hooks/patch.h"

enum {
	STEP = 4,
	X16 = 16,
	X17 = 17,
	X30 = 30,
};

#define BRANCH 0x14000000U
#define LOAD_LITERAL 0x58000000U
#define SIGN_WITH_A 0xd503233fU
#define SIGN_WITH_B 0xd503237fU
#define SIGN_TO_AUTHENTICATE 0x80U

const uint64_t patch_reach = 120 << 20;
const unsigned patch_stub_has_return_address = HOOK_STUB_SIZE;
/* It does not keep x30 up to date as it goes. */
const bool patch_suits_llvm_unwinder = false;

static uint32_t word_at(const struct binary *binary, uint64_t address)
{
	struct bytes code = elf_file_code_at(binary->file, address);
	uint32_t word = 0;
	if (code.size >= STEP)
		memcpy(&word, code.data, STEP);
	return word;
}

/* The signed field of `width` bits that starts at bit `low`. */
static int64_t field(uint32_t word, int low, int width)
{
	return (int32_t)(word << (32 - low - width)) >> (32 - width);
}

static bool signs_return_address(uint32_t word)
{
	return word == SIGN_WITH_A || word == SIGN_WITH_B;
}

/* An indirect call may be allowed to land only on one of these, so it must stay. */
static bool is_landing_pad(uint32_t word)
{
	return (word & 0xffffff3f) == 0xd503241f || signs_return_address(word);
}

static bool is_branch_or_call(uint32_t word)
{
	return (word & 0x7c000000) == BRANCH;
}

static bool forms_address(uint32_t word)
{
	return (word & 0x1f000000) == 0x10000000;
}

static bool loads_literal(uint32_t word)
{
	return (word & 0x3b000000) == 0x18000000;
}

/* The width of a conditional branch's distance, or 0 for other instructions. */
static int condition_width(uint32_t word)
{
	if ((word & 0x7e000000) == 0x36000000)
		return 14;
	return (word & 0x7e000000) == 0x34000000 || (word & 0xff000000) == 0x54000000 ? 19 : 0;
}

static uint64_t formed_address(uint32_t word, uint64_t address)
{
	int64_t distance = field(word, 5, 19) * 4 + (word >> 29 & 3);
	return word >> 31 ? (address & ~UINT64_C(0xfff)) + distance * 4096 : address + distance;
}

void patch_plan(struct binary *binary, const struct function *function, struct patch *patch)
{
	patch->moved = is_landing_pad(word_at(binary, function->address)) ? 2 * STEP : STEP;
	struct edit edit = { EDIT_JUMP, function->address + patch->moved - STEP, STEP };
	uint32_t word = word_at(binary, edit.address);
	bool calls_kernel = (word & 0xffe0001f) == 0xd4000001;
	bool calls_register = (word & 0xfe7f0000) == 0xd63f0000;
	if (patch->moved > function->size || calls_kernel || calls_register ||
	    patch_is_in_the_way(binary, edit.address, STEP))
		patch->obstacle = "its first instruction cannot be moved to make room for a jump";
	g_array_append_val(patch->edits, edit);
}

static uint32_t branch(uint64_t from, uint64_t to)
{
	return BRANCH | ((to - from) / STEP & 0x3ffffff);
}

void patch_write_edit(const struct edit *edit, uint64_t target, uint8_t bytes[LARGEST_EDIT])
{
	memcpy(bytes, &(uint32_t){ branch(edit->address, target) }, STEP);
}

static void put(struct writer *writer, uint32_t word)
{
	writer_put(writer, &word, STEP);
}

static void put_branch(struct writer *writer, uint64_t target)
{
	uint64_t from = writer->address + writer->size;
	uint32_t word = branch(from, target);
	writer->out_of_reach |= from + field(word, 0, 26) * STEP != target;
	put(writer, word);
}

static void put_constant(struct writer *writer, unsigned number, uint64_t value)
{
	memcpy(writer->trampoline->code + LITERAL, &value, sizeof value);
	put(writer, LOAD_LITERAL | (LITERAL - writer->size) / STEP << 5 | number);
}

/* The same load, from the address in x17. The table's columns are the sizes. */
static uint32_t load_from_x17(uint32_t word)
{
	static const uint32_t loads[2][4] = {
		{ 0xb9400000, 0xf9400000, 0xb9800000, 0xf9800000 },
		{ 0xbd400000, 0xfd400000, 0x3dc00000, 0 },
	};
	return loads[word >> 26 & 1][word >> 30] | X17 << 5 | (word & 31);
}

static void put_moved(struct writer *writer, uint32_t word, uint64_t address)
{
	int width = condition_width(word);
	if (is_branch_or_call(word)) {
		/* A call must return to the function, for unwinders' sake. */
		if (word >> 31)
			put_constant(writer, X30, address + STEP);
		put_branch(writer, address + field(word, 0, 26) * STEP);
	} else if (width) {
		put(writer, (word & ~(((1U << width) - 1) << 5)) | 2 << 5);
		put_branch(writer, address + STEP);
		put_branch(writer, address + field(word, 5, width) * STEP);
	} else if (forms_address(word)) {
		put_constant(writer, word & 31, formed_address(word, address));
	} else if (loads_literal(word)) {
		put_constant(writer, X17, address + field(word, 5, 19) * STEP);
		put(writer, load_from_x17(word));
	} else {
		put(writer, word);
	}
}

bool patch_write_trampoline(const struct loaded *loaded, const struct patch *patch,
			    uint64_t trampoline_address, struct hook_trampoline *trampoline)
{
	struct writer writer = { trampoline,
				 trampoline_address + offsetof(struct hook_trampoline, code) };
	uint32_t first = word_at(loaded->binary, patch->function);
	/* The agent needs the plain return address, and may put another in its place. */
	if (signs_return_address(first))
		put(&writer, first | SIGN_TO_AUTHENTICATE);
	uint32_t back =
		-(uint32_t)(offsetof(struct hook_trampoline, code) + writer.size) / STEP & 0x7ffff;
	put(&writer, 0x10000000 | back << 5 | X16); /* adr x16, trampoline */
	put(&writer, 0xf9400000 | X16 << 5 | X17);  /* ldr x17, [x16] */
	put(&writer, 0xd61f0000 | X17 << 5);	    /* br x17 */
	trampoline->resume = writer.address + writer.size;

	for (; writer.home < patch->moved; writer.home += STEP)
		put_moved(&writer, word_at(loaded->binary, patch->function + writer.home),
			  trampoline->function + writer.home);
	put_branch(&writer, trampoline->function + patch->moved);
	return !writer.out_of_reach;
}

/* The pages of a resolver's candidates are often loaded long before their offsets are added. */
void patch_scan_code(struct bytes code, uint64_t address, GArray *formed, GArray *branches)
{
	uint64_t pages[32] = { 0 };
	for (size_t offset = 0; offset + STEP <= code.size; offset += STEP, address += STEP) {
		uint32_t word;
		memcpy(&word, code.data + offset, STEP);
		uint64_t target = 0;
		if (is_branch_or_call(word))
			target = address + field(word, 0, 26) * STEP;
		else if (forms_address(word) && word >> 31)
			pages[word & 31] = formed_address(word, address);
		else if (forms_address(word))
			target = formed_address(word, address);
		else if ((word & 0xffc00000) == 0x91000000 && pages[word >> 5 & 31])
			target = pages[word >> 5 & 31] + (word >> 10 & 0xfff);
		if (target)
			g_array_append_val(is_branch_or_call(word) ? branches : formed, target);
	}
}
