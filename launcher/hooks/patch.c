#include "hooks/patch.h"

#include <dwarf.h>
#include <stdlib.h>

#include "symbolizer/machine.h"

static void patch_free(void *pointer)
{
	struct patch *patch = pointer;
	g_array_unref(patch->edits);
	g_free(patch);
}

/*
 * A part that the compiler has split off looks like a function, but runs in its owner's frame, and
 * what it has in place of a return address must not be touched.
 */
static bool runs_in_a_frame(const struct binary *binary, uint64_t address)
{
	Dwarf_CFI *rules = binary->frame_rules;
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *cfa;
	size_t count;
	bool has_frame = rules && dwarf_cfi_addrframe(rules, address, &frame) == 0 &&
			 dwarf_frame_cfa(frame, &cfa, &count) == 0 &&
			 !(count == 1 && cfa->atom == DW_OP_bregx && cfa->number == MACHINE_SP &&
			   cfa->number2 == MACHINE_CALL_PUSH);
	free(frame);
	return has_frame;
}

static void plan(struct binary *binary, struct patch *patch)
{
	struct function function;
	if (!module_function_at(binary->module, patch->function, &function) ||
	    function.address != patch->function || !function.size ||
	    elf_file_code_at(binary->file, function.address).size < function.size)
		patch->obstacle = "no function of a known size starts at that address";
	else if (function.address == binary->file->header.e_entry ||
		 runs_in_a_frame(binary, function.address))
		patch->obstacle = "it is entered by a jump, not by a call";
	else
		patch_plan(binary, &function, patch);
	if (patch->obstacle) {
		patch->moved = 0;
		g_array_set_size(patch->edits, 0);
	}
}

static void take_bytes(struct binary *binary, uint64_t address, uint64_t size)
{
	for (uint64_t i = 0; i < size; i++)
		g_hash_table_add(binary->taken, GSIZE_TO_POINTER(address + i));
}

static void take_bytes_of(struct binary *binary, const struct patch *patch)
{
	take_bytes(binary, patch->function, patch->moved);
	for (guint i = 0; i < patch->edits->len; i++) {
		const struct edit *edit = &g_array_index(patch->edits, struct edit, i);
		take_bytes(binary, edit->address, edit->size);
	}
}

const struct patch *patch_for(struct binary *binary, uint64_t address)
{
	if (!binary->patches) {
		binary->patches =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, patch_free);
		binary->taken = g_hash_table_new(NULL, NULL);
		binary->frame_rules = dwarf_getcfi_elf(binary->file->elf);
	}
	struct patch *patch = g_hash_table_lookup(binary->patches, &address);
	if (!patch) {
		patch = g_new0(struct patch, 1);
		patch->function = address;
		patch->edits = g_array_new(false, false, sizeof(struct edit));
		plan(binary, patch);
		take_bytes_of(binary, patch);
		g_hash_table_insert(binary->patches, &patch->function, patch);
	}
	return patch;
}

bool patch_is_in_the_way(const struct binary *binary, uint64_t address, uint64_t size)
{
	for (uint64_t i = 0; i < size; i++)
		if (g_hash_table_contains(binary->taken, GSIZE_TO_POINTER(address + i)))
			return true;
	return false;
}

void writer_put(struct writer *writer, const void *bytes, size_t size)
{
	memcpy(writer->trampoline->code + writer->size, bytes, size);
	memset(writer->trampoline->homes + writer->size, writer->home, size);
	writer->size += size;
}
