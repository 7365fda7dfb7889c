#include "window/hooks/patch.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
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
	Dwarf_CFI *rules = dwarf_getcfi_elf(binary->file->elf);
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *cfa;
	size_t count;
	bool has_frame = rules && dwarf_cfi_addrframe(rules, address, &frame) == 0 &&
			 dwarf_frame_cfa(frame, &cfa, &count) == 0 &&
			 !(count == 1 && cfa->atom == DW_OP_bregx && cfa->number == MACHINE_SP &&
			   cfa->number2 == MACHINE_CALL_PUSH);
	free(frame);
	dwarf_cfi_end(rules);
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

const struct patch *patch_for(struct binary *binary, uint64_t address)
{
	if (!binary->patches)
		binary->patches =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, patch_free);
	struct patch *patch = g_hash_table_lookup(binary->patches, &address);
	if (!patch) {
		patch = g_new0(struct patch, 1);
		patch->function = address;
		patch->edits = g_array_new(false, false, sizeof(struct edit));
		plan(binary, patch);
		g_hash_table_insert(binary->patches, &patch->function, patch);
	}
	return patch;
}

static bool overlap(uint64_t first, uint64_t first_size, uint64_t second, uint64_t second_size)
{
	return MAX(first, second) < MIN(first + first_size, second + second_size);
}

bool patch_is_in_the_way(const struct binary *binary, uint64_t address, uint64_t size)
{
	GHashTableIter patches;
	g_hash_table_iter_init(&patches, binary->patches);
	for (void *value; g_hash_table_iter_next(&patches, NULL, &value);) {
		const struct patch *patch = value;
		if (overlap(address, size, patch->function, patch->moved))
			return true;
		for (guint i = 0; i < patch->edits->len; i++) {
			const struct edit *edit = &g_array_index(patch->edits, struct edit, i);
			if (overlap(address, size, edit->address, edit->size))
				return true;
		}
	}
	return false;
}

void writer_put(struct writer *writer, const void *bytes, size_t size)
{
	memcpy(writer->cell->code + writer->size, bytes, size);
	memset(writer->cell->homes + writer->size, writer->home, size);
	writer->size += size;
}
