/*
 * Each step leaves a process that runs right if no other follows: a cell is complete before
 * anything leads to it, and one without roles only passes calls on.
 */
#include "window/hooks/cells.h"

#include <string.h>
#include <unistd.h>

#include "plan/error.h"
#include "target/trace/hold.h"
#include "window/hooks/memory.h"

#define SHUMAI_AGENT_TYPE_ONLY
#include "preload/shumai.h"

enum {
	DRAIN_MS = 250
};

struct placed {
	struct loaded loaded;
	const struct patch *patch;
	guint copy;
};

struct cells *cells_new(struct process *process)
{
	struct cells *cells = g_new0(struct cells, 1);
	cells->process = process;
	cells->memory = -1;
	cells->copies = g_array_new(false, false, sizeof(struct cell_copy));
	cells->sites = g_array_new(false, false, sizeof(struct hook_site));
	cells->placed = g_array_new(false, false, sizeof(struct placed));
	return cells;
}

void cells_free(struct cells *cells)
{
	g_array_unref(cells->copies);
	g_array_unref(cells->sites);
	g_array_unref(cells->placed);
	g_free(cells);
}

static struct cell_copy *copy_number(const struct cells *cells, guint index)
{
	return &g_array_index(cells->copies, struct cell_copy, index);
}

static bool read_sites(struct cells *cells, int memory, guint count)
{
	g_autofree struct hook_site *sites = g_new(struct hook_site, count);
	if (!memory_read(memory, (uintptr_t)cells->state.sites, sites, count * sizeof *sites))
		return false;
	g_array_set_size(cells->sites, 0);
	g_array_append_vals(cells->sites, sites, count);
	return true;
}

static uint64_t known_return_address(const struct cells *cells, guint stub)
{
	return stub < cells->sites->len
		       ? g_array_index(cells->sites, struct hook_site, stub).return_address
		       : 0;
}

static uint64_t return_address_of(struct cells *cells, guint stub)
{
	int memory =
		known_return_address(cells, stub) ? -1 : memory_open(cells->process->pid, NULL);
	if (memory >= 0) {
		read_sites(cells, memory,
			   MIN(2 * MAX(stub, cells->sites->len / 2) + 64, HOOK_STUBS));
		close(memory);
	}
	return known_return_address(cells, stub);
}

static uint64_t translate(void *context, uint64_t address, bool is_return_address)
{
	struct cells *cells = context;
	uint64_t offset = address - (uintptr_t)cells->state.stubs;
	if (offset < HOOK_STUBS * HOOK_STUB_SIZE) {
		if (!is_return_address && offset % HOOK_STUB_SIZE >= patch_stub_has_return_address)
			return (uintptr_t)cells->state.exit;
		return return_address_of(cells, offset / HOOK_STUB_SIZE);
	}
	bool is_in_area = false;
	for (uint64_t i = 0; i < cells->state.area_count; i++)
		is_in_area |= address - cells->state.areas[i].address < HOOK_AREA_SIZE;
	for (guint i = 0; is_in_area && i < cells->copies->len; i++) {
		const struct cell_copy *copy = copy_number(cells, i);
		offset = address - copy->address - offsetof(struct hook_cell, code);
		if (offset < sizeof copy->cell.homes)
			return copy->cell.function + copy->cell.homes[offset];
	}
	return 0;
}

static bool set_roles(struct cells *cells, struct cell_copy *copy, uint32_t roles, GError **error)
{
	copy->cell.roles = roles;
	return memory_write(cells->memory, copy->address + offsetof(struct hook_cell, roles),
			    &roles, sizeof roles, error);
}

static void read_cells(struct cells *cells)
{
	g_array_set_size(cells->copies, 0);
	for (uint64_t i = 0; i < cells->state.area_count; i++) {
		const struct hook_area *area = &cells->state.areas[i];
		uint64_t size = MIN(area->cells_used * sizeof(struct hook_cell), HOOK_AREA_SIZE);
		for (struct cell_copy copy = { area->address };
		     copy.address < area->address + size &&
		     memory_read(cells->memory, copy.address, &copy.cell, sizeof copy.cell);
		     copy.address += sizeof copy.cell) {
			copy.is_left_over = copy.cell.roles;
			g_array_append_val(cells->copies, copy);
		}
	}
}

static void silence_cells(struct cells *cells, uint32_t roles_to_keep)
{
	for (guint i = 0; i < cells->copies->len; i++) {
		struct cell_copy *copy = copy_number(cells, i);
		if (copy->cell.roles & ~roles_to_keep)
			set_roles(cells, copy, copy->cell.roles & roles_to_keep, NULL);
	}
}

static bool read_state(struct cells *cells)
{
	struct hook_state state;
	if ((!cells->state_address &&
	     !memory_read(cells->memory,
			  cells->process->agent_table + offsetof(struct shumai_agent, hooks),
			  &cells->state_address, sizeof cells->state_address)) ||
	    !memory_read(cells->memory, cells->state_address, &state, sizeof state) ||
	    state.area_count > HOOK_AREAS || state.site_count > HOOK_STUBS ||
	    state.thread_count > HOOK_THREADS)
		return false;
	cells->state = state;
	return true;
}

bool cells_open(struct cells *cells, GError **error)
{
	struct hold *hold = process_hold(cells->process);
	bool is_first = !cells->state_address;
	cells->memory = memory_open(hold ? hold_tid(hold) : cells->process->pid, error);
	if (cells->memory < 0)
		return false;
	if (!read_state(cells)) {
		cells_close(cells);
		return FAIL(error, "cannot read the state of the hooks in process %d",
			    cells->process->pid);
	}
	if (is_first) {
		read_cells(cells);
		silence_cells(cells, HOOK_UNWINDER);
	}
	if (cells->state.site_count)
		read_sites(cells, cells->memory, cells->state.site_count);
	return true;
}

void cells_close(struct cells *cells)
{
	if (cells->memory >= 0)
		close(cells->memory);
	cells->memory = -1;
	if (cells->copies->len)
		address_space_set_translator(cells->process->space, translate, cells);
}

/* The parent may have gone on since, so what can be read from the child is. */
struct cells *cells_fork(const struct cells *parent, struct process *child)
{
	struct cells *cells = cells_new(child);
	cells->state_address = parent->state_address;
	cells->state = parent->state;
	g_array_append_vals(cells->copies, parent->copies->data, parent->copies->len);
	g_array_append_vals(cells->placed, parent->placed->data, parent->placed->len);
	if (!cells->copies->len || !cells_open(cells, NULL))
		g_array_append_vals(cells->sites, parent->sites->data, parent->sites->len);
	cells_close(cells);
	return cells;
}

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
		const struct cell_copy *copy = copy_number(cells, i);
		struct cell_copy made = { copy->address };
		struct hook_cell present;
		if (copy->cell.function == hook->patch->function + loaded->bias &&
		    make_cell(cells, loaded, hook, &made) &&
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
		if (copy_number(cells, i)->address == address)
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
	uint64_t code =
		copy_number(cells, placed->copy)->address + offsetof(struct hook_cell, code);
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
	struct cell_copy *copy = copy_number(cells, index);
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
		const struct cell_copy *copy = copy_number(cells, i);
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
		roles |= copy_number(cells, i)->cell.roles;
	silence_cells(cells, ~HOOK_FUNCTION);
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
	silence_cells(cells, HOOK_UNWINDER);
	/* Such a call may throw yet, and the unwinder must then be told of the stubs. */
	if (!has_call_in_flight(cells))
		silence_cells(cells, 0);
	for (guint i = 0; i < cells->placed->len; i++) {
		const struct placed *placed = &g_array_index(cells->placed, struct placed, i);
		if (!copy_number(cells, placed->copy)->cell.roles)
			undo_edits(cells, placed);
	}
	g_array_set_size(cells->placed, 0);
}
