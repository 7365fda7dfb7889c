/* The launcher's copy of the agent's state, kept in step with one process. */
#include "hooks/trampolines.h"

#include "base/error.h"
#include "target/trace/ptrace_stop.h"
#include "hooks/memory.h"

#define SHUMAI_AGENT_TYPE_ONLY
#include "preload/shumai.h"

struct cells *cells_new(struct process *process)
{
	struct cells *cells = g_new0(struct cells, 1);
	cells->process = process;
	cells->memory.fd = -1;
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

static bool read_sites(struct cells *cells, struct memory memory, guint count)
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
	struct memory memory;
	if (!known_return_address(cells, stub) &&
	    memory_open(&memory, cells->process->pid, false, NULL)) {
		read_sites(cells, memory,
			   MIN(2 * MAX(stub, cells->sites->len / 2) + 64, HOOK_STUBS));
		memory_close(&memory);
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
		const struct cell_copy *copy = cells_copy(cells, i);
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

void cells_silence(struct cells *cells, uint32_t roles_to_keep)
{
	for (guint i = 0; i < cells->copies->len; i++) {
		struct cell_copy *copy = cells_copy(cells, i);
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
	if (!memory_open(&cells->memory, hold ? hold_tid(hold) : cells->process->pid, hold, error))
		return false;
	if (!read_state(cells)) {
		cells_close(cells);
		return FAIL(error, "cannot read the state of the hooks in process %d",
			    cells->process->pid);
	}
	if (is_first) {
		read_cells(cells);
		cells_silence(cells, HOOK_UNWINDER);
	}
	if (cells->state.site_count)
		read_sites(cells, cells->memory, cells->state.site_count);
	return true;
}

void cells_close(struct cells *cells)
{
	memory_close(&cells->memory);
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
