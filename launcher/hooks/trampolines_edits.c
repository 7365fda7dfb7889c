/*
 * Sets and removes hooks. Each step leaves a process that runs right if no other follows: a cell is
 * complete before anything leads to it, and one without roles only passes calls on.
 */
#include <string.h>

#include "base/error.h"
#include "target/trace/ptrace_stop.h"
#include "hooks/trampolines.h"
#include "hooks/memory.h"

enum {
	DRAIN_MS = 250
};

bool cells_stop_threads(struct cells *cells, GError **error)
{
	struct hold *hold = process_hold(cells->process);
	return !hold || hold_all(hold, error);
}

static bool clear_range(struct cells *cells, uint64_t start, uint64_t end, GError **error)
{
	struct hold *hold = process_hold(cells->process);
	return !hold || (hold_all(hold, error) && hold_move_out(hold, start, end, error));
}

static bool make_cell(const struct cells *cells, const struct loaded *loaded,
		      const struct wanted_hook *hook, struct cell_copy *copy)
{
	copy->cell = (struct hook_cell){ .entry = (uintptr_t)cells->state.entry,
					 .function = hook->patch->function + loaded->bias,
					 .roles = hook->roles,
					 .helper = hook->helper ? hook->helper + loaded->bias : 0 };
	return patch_write_cell(loaded, hook->patch, copy->address, &copy->cell);
}

/* The index of a cell that has this very code already, or -1. */
static int find_cell(const struct cells *cells, const struct loaded *loaded,
		     const struct wanted_hook *hook)
{
	for (guint i = 0; i < cells->copies->len; i++) {
		const struct cell_copy *copy = cells_copy(cells, i);
		if (copy->cell.function != hook->patch->function + loaded->bias)
			continue;
		struct cell_copy made = { copy->address };
		struct hook_cell present;
		if (make_cell(cells, loaded, hook, &made) &&
		    memory_read(cells->memory, copy->address, &present, sizeof present) &&
		    present.function == made.cell.function &&
		    memcmp(present.code, made.cell.code, sizeof present.code) == 0)
			return (int)i;
	}
	return -1;
}

/* A forked child may take a cell anew that its parent took after the fork. */
static int add_copy(struct cells *cells, uint64_t address)
{
	for (guint i = 0; i < cells->copies->len; i++)
		if (cells_copy(cells, i)->address == address)
			return (int)i;
	g_array_append_vals(cells->copies, &(struct cell_copy){ address }, 1);
	return (int)cells->copies->len - 1;
}

struct edit_bytes {
	uint64_t address;
	const uint8_t *original;
	uint8_t edited[LARGEST_EDIT];
	bool is_original;
	bool is_edited;
};

static struct edit_bytes look_at_edit(const struct cells *cells, const struct placed *placed,
				      const struct edit *edit)
{
	const struct loaded *loaded = &placed->loaded;
	struct edit_bytes bytes = { edit->address + loaded->bias,
				    elf_file_code_at(loaded->binary->file, edit->address).data };
	uint64_t code = cells_copy(cells, placed->copy)->address + offsetof(struct hook_cell, code);
	patch_write_edit(edit, code - loaded->bias, bytes.edited);
	uint8_t present[LARGEST_EDIT];
	if (memory_read(cells->memory, bytes.address, present, edit->size)) {
		bytes.is_original = memcmp(present, bytes.original, edit->size) == 0;
		bytes.is_edited = memcmp(present, bytes.edited, edit->size) == 0;
	}
	return bytes;
}

static bool make_edits(struct cells *cells, const struct placed *placed, GError **error)
{
	for (guint i = 0; i < placed->patch->edits->len; i++) {
		const struct edit *edit = &g_array_index(placed->patch->edits, struct edit, i);
		struct edit_bytes bytes = look_at_edit(cells, placed, edit);
		if (bytes.is_edited)
			continue;
		if (!bytes.is_original)
			return FAIL(error,
				    "cannot hook %s+0x%" G_GINT64_MODIFIER
				    "x: its code is not as in "
				    "the file; is a debugger or a uprobe at work there?",
				    placed->loaded.binary->name, placed->patch->function);
		if (!clear_range(cells, bytes.address + 1, bytes.address + edit->size, error) ||
		    !memory_write(cells->memory, bytes.address, bytes.edited, edit->size, error))
			return false;
	}
	return true;
}

static void remember(struct cells *cells, const struct placed *placed)
{
	for (guint i = 0; i < cells->placed->len; i++) {
		struct placed *known = &g_array_index(cells->placed, struct placed, i);
		if (known->copy == placed->copy) {
			*known = *placed;
			return;
		}
	}
	g_array_append_vals(cells->placed, placed, 1);
}

bool cells_set_hook(struct cells *cells, const struct loaded *loaded,
		    const struct wanted_hook *hook, GError **error)
{
	int index = find_cell(cells, loaded, hook);
	if (index < 0) {
		uint64_t address =
			areas_take_cell(cells, hook->patch->function + loaded->bias, error);
		if (!address)
			return cells->state.wanted_area;
		index = add_copy(cells, address);
	}
	struct cell_copy *copy = cells_copy(cells, index);
	if (!make_cell(cells, loaded, hook, copy))
		return FAIL(error,
			    "cannot hook %s+0x%" G_GINT64_MODIFIER "x: the file is too large "
			    "for its first instructions to run outside it",
			    loaded->binary->name, hook->patch->function);
	struct placed placed = { *loaded, hook->patch, index };
	remember(cells, &placed);
	return cells_stop_threads(cells, error) &&
	       memory_write(cells->memory, copy->address, &copy->cell, sizeof copy->cell, error) &&
	       make_edits(cells, &placed, error);
}

void cells_adopt_leftovers(struct cells *cells, const struct loaded *loaded)
{
	for (guint i = 0; i < cells->copies->len; i++) {
		const struct cell_copy *copy = cells_copy(cells, i);
		uint64_t address = copy->cell.function - loaded->bias;
		if (copy->is_left_over && elf_file_code_at(loaded->binary->file, address).size)
			remember(cells, &(struct placed){ *loaded,
							  patch_for(loaded->binary, address), i });
	}
}

void cells_forget(struct cells *cells, const struct loaded *loaded)
{
	for (guint i = cells->placed->len; i-- > 0;) {
		const struct loaded *its = &g_array_index(cells->placed, struct placed, i).loaded;
		if (its->binary == loaded->binary && its->bias == loaded->bias)
			g_array_remove_index(cells->placed, i);
	}
}

static bool has_call_in_flight(const struct cells *cells)
{
	for (uint32_t i = 0; i < cells->state.thread_count; i++) {
		uint64_t address;
		struct hook_thread thread;
		if (memory_read(cells->memory, (uintptr_t)(cells->state.threads + i), &address,
				sizeof address) &&
		    memory_read(cells->memory, address, &thread, sizeof thread) && thread.frame)
			return true;
	}
	return cells->state.strays;
}

void cells_drain_calls(struct cells *cells)
{
	uint32_t roles = 0;
	for (guint i = 0; i < cells->copies->len; i++)
		roles |= cells_copy(cells, i)->cell.roles;
	cells_silence(cells, ~HOOK_FUNCTION);
	for (int waited = 0; roles & HOOK_UNWINDER && waited < DRAIN_MS && !cells->state.strays &&
			     has_call_in_flight(cells);
	     waited++)
		g_usleep(1000);
}

static void undo_edits(struct cells *cells, const struct placed *placed)
{
	for (guint i = placed->patch->edits->len; i-- > 0;) {
		const struct edit *edit = &g_array_index(placed->patch->edits, struct edit, i);
		struct edit_bytes bytes = look_at_edit(cells, placed, edit);
		/* A thread that has taken the short jump still needs the one in the padding. */
		bool is_in_padding =
			i + 1 < placed->patch->edits->len && edit[1].kind == EDIT_SHORT_JUMP;
		if (bytes.is_edited &&
		    ((is_in_padding &&
		      !clear_range(cells, bytes.address, bytes.address + 1, NULL)) ||
		     !memory_write(cells->memory, bytes.address, bytes.original, edit->size, NULL)))
			return;
	}
}

void cells_remove_hooks(struct cells *cells)
{
	cells_silence(cells, HOOK_UNWINDER);
	/* Such a call may throw yet, and the unwinder must then be told of the stubs. */
	if (!has_call_in_flight(cells))
		cells_silence(cells, 0);
	for (guint i = 0; i < cells->placed->len; i++) {
		const struct placed *placed = &g_array_index(cells->placed, struct placed, i);
		if (!cells_copy(cells, placed->copy)->cell.roles)
			undo_edits(cells, placed);
	}
	g_array_set_size(cells->placed, 0);
}
