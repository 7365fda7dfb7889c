/* The launcher's copy of the agent's state, kept in step with one process. */
#include "hooks/trampolines.h"

#include "base/error.h"
#include "hooks/memory.h"
#include "target/trace/ptrace_stop.h"

#define SHUMAI_AGENT_TYPE_ONLY
#include "preload/shumai.h"

struct trampolines *trampolines_new(struct process *process)
{
	struct trampolines *trampolines = g_new0(struct trampolines, 1);
	trampolines->process = process;
	trampolines->memory.fd = -1;
	trampolines->copies = g_array_new(false, false, sizeof(struct trampoline_copy));
	trampolines->sites = g_array_new(false, false, sizeof(struct hook_site));
	trampolines->placed = g_array_new(false, false, sizeof(struct placed));
	return trampolines;
}

void trampolines_free(struct trampolines *trampolines)
{
	g_array_unref(trampolines->copies);
	g_array_unref(trampolines->sites);
	g_array_unref(trampolines->placed);
	g_free(trampolines);
}

static bool read_sites(struct trampolines *trampolines, struct memory memory, guint count)
{
	g_autofree struct hook_site *sites = g_new(struct hook_site, count);
	if (!memory_read(memory, (uintptr_t)trampolines->state.sites, sites, count * sizeof *sites))
		return false;
	g_array_set_size(trampolines->sites, 0);
	g_array_append_vals(trampolines->sites, sites, count);
	return true;
}

static uint64_t known_return_address(const struct trampolines *trampolines, guint stub)
{
	return stub < trampolines->sites->len
		       ? g_array_index(trampolines->sites, struct hook_site, stub).return_address
		       : 0;
}

static uint64_t return_address_of(struct trampolines *trampolines, guint stub)
{
	struct memory memory;
	if (!known_return_address(trampolines, stub) &&
	    memory_open(&memory, trampolines->process->pid, false, NULL)) {
		read_sites(trampolines, memory,
			   MIN(2 * MAX(stub, trampolines->sites->len / 2) + 64, HOOK_STUBS));
		memory_close(&memory);
	}
	return known_return_address(trampolines, stub);
}

static uint64_t translate(void *context, uint64_t address, bool is_return_address)
{
	struct trampolines *trampolines = context;
	uint64_t offset = address - (uintptr_t)trampolines->state.stubs;
	if (offset < HOOK_STUBS * HOOK_STUB_SIZE) {
		if (!is_return_address && offset % HOOK_STUB_SIZE >= patch_stub_has_return_address)
			return (uintptr_t)trampolines->state.exit;
		return return_address_of(trampolines, offset / HOOK_STUB_SIZE);
	}
	bool is_in_area = false;
	for (uint64_t i = 0; i < trampolines->state.area_count; i++)
		is_in_area |= address - trampolines->state.areas[i].address < HOOK_AREA_SIZE;
	for (guint i = 0; is_in_area && i < trampolines->copies->len; i++) {
		const struct trampoline_copy *copy = trampolines_copy(trampolines, i);
		offset = address - copy->address - offsetof(struct hook_trampoline, code);
		if (offset < sizeof copy->trampoline.homes)
			return copy->trampoline.function + copy->trampoline.homes[offset];
	}
	return 0;
}

static bool set_roles(struct trampolines *trampolines, struct trampoline_copy *copy, uint32_t roles,
		      GError **error)
{
	copy->trampoline.roles = roles;
	return memory_write(trampolines->memory,
			    copy->address + offsetof(struct hook_trampoline, roles), &roles,
			    sizeof roles, error);
}

static void read_trampolines(struct trampolines *trampolines)
{
	g_array_set_size(trampolines->copies, 0);
	for (uint64_t i = 0; i < trampolines->state.area_count; i++) {
		const struct hook_area *area = &trampolines->state.areas[i];
		uint64_t size = MIN(area->trampolines_used * sizeof(struct hook_trampoline),
				    HOOK_AREA_SIZE);
		for (struct trampoline_copy copy = { area->address };
		     copy.address < area->address + size &&
		     memory_read(trampolines->memory, copy.address, &copy.trampoline,
				 sizeof copy.trampoline);
		     copy.address += sizeof copy.trampoline) {
			copy.is_left_over = copy.trampoline.roles;
			g_array_append_val(trampolines->copies, copy);
		}
	}
}

void trampolines_silence(struct trampolines *trampolines, uint32_t roles_to_keep)
{
	for (guint i = 0; i < trampolines->copies->len; i++) {
		struct trampoline_copy *copy = trampolines_copy(trampolines, i);
		if (copy->trampoline.roles & ~roles_to_keep)
			set_roles(trampolines, copy, copy->trampoline.roles & roles_to_keep, NULL);
	}
}

static bool read_state(struct trampolines *trampolines)
{
	struct hook_state state;
	if ((!trampolines->state_address &&
	     !memory_read(trampolines->memory,
			  trampolines->process->agent_table + offsetof(struct shumai_agent, hooks),
			  &trampolines->state_address, sizeof trampolines->state_address)) ||
	    !memory_read(trampolines->memory, trampolines->state_address, &state, sizeof state) ||
	    state.area_count > HOOK_AREAS || state.site_count > HOOK_STUBS ||
	    state.thread_count > HOOK_THREADS)
		return false;
	trampolines->state = state;
	return true;
}

bool trampolines_open(struct trampolines *trampolines, GError **error)
{
	struct ptrace_stop *stopped = process_stop(trampolines->process);
	bool is_first = !trampolines->state_address;
	if (!memory_open(&trampolines->memory,
			 stopped ? ptrace_stop_tid(stopped) : trampolines->process->pid, stopped,
			 error))
		return false;
	if (!read_state(trampolines)) {
		trampolines_close(trampolines);
		return FAIL(error, "cannot read the state of the hooks in process %d",
			    trampolines->process->pid);
	}
	if (is_first) {
		read_trampolines(trampolines);
		trampolines_silence(trampolines, HOOK_UNWINDER);
	}
	if (trampolines->state.site_count)
		read_sites(trampolines, trampolines->memory, trampolines->state.site_count);
	return true;
}

void trampolines_close(struct trampolines *trampolines)
{
	memory_close(&trampolines->memory);
	if (trampolines->copies->len)
		address_space_set_translator(trampolines->process->space, translate, trampolines);
}

/*
 * The parent may have changed since the fork, so the state is read from the child where possible.
 */
struct trampolines *trampolines_fork(const struct trampolines *parent, struct process *child)
{
	struct trampolines *trampolines = trampolines_new(child);
	trampolines->state_address = parent->state_address;
	trampolines->state = parent->state;
	g_array_append_vals(trampolines->copies, parent->copies->data, parent->copies->len);
	g_array_append_vals(trampolines->placed, parent->placed->data, parent->placed->len);
	if (!trampolines->copies->len || !trampolines_open(trampolines, NULL))
		g_array_append_vals(trampolines->sites, parent->sites->data, parent->sites->len);
	trampolines_close(trampolines);
	return trampolines;
}
