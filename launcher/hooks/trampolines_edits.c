/*
 * Sets and removes hooks. Each step leaves a process that runs right if no other follows: a
 * trampoline is complete before anything leads to it, and one without roles only passes calls on.
 */
#include <string.h>

#include "base/error.h"
#include "hooks/memory.h"
#include "hooks/trampolines.h"
#include "target/trace/ptrace_stop.h"

enum {
	DRAIN_MS = 250
};

bool trampolines_stop_threads(struct trampolines *trampolines, GError **error)
{
	struct ptrace_stop *stopped = process_stop(trampolines->process);
	return !stopped || ptrace_stop_all(stopped, error);
}

static bool clear_range(struct trampolines *trampolines, uint64_t start, uint64_t end,
			GError **error)
{
	struct ptrace_stop *stopped = process_stop(trampolines->process);
	return !stopped || (ptrace_stop_all(stopped, error) &&
			    ptrace_stop_move_out(stopped, start, end, error));
}

static bool make_trampoline(const struct trampolines *trampolines, const struct loaded *loaded,
			    const struct wanted_hook *hook, struct trampoline_copy *copy)
{
	copy->trampoline =
		(struct hook_trampoline){ .entry = (uintptr_t)trampolines->state.entry,
					  .function = hook->patch->function + loaded->bias,
					  .roles = hook->roles,
					  .helper =
						  hook->helper ? hook->helper + loaded->bias : 0 };
	return patch_write_trampoline(loaded, hook->patch, copy->address, &copy->trampoline);
}

/* The index of a trampoline that has this very code already, or -1. */
static int find_trampoline(const struct trampolines *trampolines, const struct loaded *loaded,
			   const struct wanted_hook *hook)
{
	for (guint i = 0; i < trampolines->copies->len; i++) {
		const struct trampoline_copy *copy = trampolines_copy(trampolines, i);
		if (copy->trampoline.function != hook->patch->function + loaded->bias)
			continue;
		struct trampoline_copy made = { copy->address };
		struct hook_trampoline present;
		if (make_trampoline(trampolines, loaded, hook, &made) &&
		    memory_read(trampolines->memory, copy->address, &present, sizeof present) &&
		    present.function == made.trampoline.function &&
		    memcmp(present.code, made.trampoline.code, sizeof present.code) == 0)
			return (int)i;
	}
	return -1;
}

/* A forked child may allocate a trampoline that its parent allocated after the fork. */
static int add_copy(struct trampolines *trampolines, uint64_t address)
{
	for (guint i = 0; i < trampolines->copies->len; i++)
		if (trampolines_copy(trampolines, i)->address == address)
			return (int)i;
	g_array_append_vals(trampolines->copies, &(struct trampoline_copy){ address }, 1);
	return (int)trampolines->copies->len - 1;
}

struct edit_bytes {
	uint64_t address;
	const uint8_t *original;
	uint8_t edited[LARGEST_EDIT];
	bool is_original;
	bool is_edited;
};

static struct edit_bytes look_at_edit(const struct trampolines *trampolines,
				      const struct placed *placed, const struct edit *edit)
{
	const struct loaded *loaded = &placed->loaded;
	struct edit_bytes bytes = { edit->address + loaded->bias,
				    elf_file_code_at(loaded->binary->file, edit->address).data };
	uint64_t code = trampolines_copy(trampolines, placed->copy)->address +
			offsetof(struct hook_trampoline, code);
	patch_write_edit(edit, code - loaded->bias, bytes.edited);
	uint8_t present[LARGEST_EDIT];
	if (memory_read(trampolines->memory, bytes.address, present, edit->size)) {
		bytes.is_original = memcmp(present, bytes.original, edit->size) == 0;
		bytes.is_edited = memcmp(present, bytes.edited, edit->size) == 0;
	}
	return bytes;
}

static bool make_edits(struct trampolines *trampolines, const struct placed *placed, GError **error)
{
	for (guint i = 0; i < placed->patch->edits->len; i++) {
		const struct edit *edit = &g_array_index(placed->patch->edits, struct edit, i);
		struct edit_bytes bytes = look_at_edit(trampolines, placed, edit);
		if (bytes.is_edited)
			continue;
		if (!bytes.is_original)
			return FAIL(error,
				    "cannot hook %s+0x%" G_GINT64_MODIFIER
				    "x: its code is not as in "
				    "the file; is a debugger or a uprobe at work there?",
				    placed->loaded.binary->name, placed->patch->function);
		if (!clear_range(trampolines, bytes.address + 1, bytes.address + edit->size,
				 error) ||
		    !memory_write(trampolines->memory, bytes.address, bytes.edited, edit->size,
				  error))
			return false;
	}
	return true;
}

static void remember(struct trampolines *trampolines, const struct placed *placed)
{
	for (guint i = 0; i < trampolines->placed->len; i++) {
		struct placed *known = &g_array_index(trampolines->placed, struct placed, i);
		if (known->copy == placed->copy) {
			*known = *placed;
			return;
		}
	}
	g_array_append_vals(trampolines->placed, placed, 1);
}

bool trampolines_set_hook(struct trampolines *trampolines, const struct loaded *loaded,
			  const struct wanted_hook *hook, GError **error)
{
	int index = find_trampoline(trampolines, loaded, hook);
	if (index < 0) {
		uint64_t address = areas_take_trampoline(
			trampolines, hook->patch->function + loaded->bias, error);
		if (!address)
			return trampolines->state.wanted_area;
		index = add_copy(trampolines, address);
	}
	struct trampoline_copy *copy = trampolines_copy(trampolines, index);
	if (!make_trampoline(trampolines, loaded, hook, copy))
		return FAIL(error,
			    "cannot hook %s+0x%" G_GINT64_MODIFIER "x: the file is too large "
			    "for its first instructions to run outside it",
			    loaded->binary->name, hook->patch->function);
	struct placed placed = { *loaded, hook->patch, index };
	remember(trampolines, &placed);
	return trampolines_stop_threads(trampolines, error) &&
	       memory_write(trampolines->memory, copy->address, &copy->trampoline,
			    sizeof copy->trampoline, error) &&
	       make_edits(trampolines, &placed, error);
}

void trampolines_adopt_leftovers(struct trampolines *trampolines, const struct loaded *loaded)
{
	for (guint i = 0; i < trampolines->copies->len; i++) {
		const struct trampoline_copy *copy = trampolines_copy(trampolines, i);
		uint64_t address = copy->trampoline.function - loaded->bias;
		if (copy->is_left_over && elf_file_code_at(loaded->binary->file, address).size)
			remember(
				trampolines,
				&(struct placed){ *loaded, patch_for(loaded->binary, address), i });
	}
}

void trampolines_forget(struct trampolines *trampolines, const struct loaded *loaded)
{
	for (guint i = trampolines->placed->len; i-- > 0;) {
		const struct loaded *its =
			&g_array_index(trampolines->placed, struct placed, i).loaded;
		if (its->binary == loaded->binary && its->bias == loaded->bias)
			g_array_remove_index(trampolines->placed, i);
	}
}

static bool has_call_in_flight(const struct trampolines *trampolines)
{
	for (uint32_t i = 0; i < trampolines->state.thread_count; i++) {
		uint64_t address;
		struct hook_thread thread;
		if (memory_read(trampolines->memory, (uintptr_t)(trampolines->state.threads + i),
				&address, sizeof address) &&
		    memory_read(trampolines->memory, address, &thread, sizeof thread) &&
		    thread.frame)
			return true;
	}
	return trampolines->state.strays;
}

void trampolines_drain_calls(struct trampolines *trampolines)
{
	uint32_t roles = 0;
	for (guint i = 0; i < trampolines->copies->len; i++)
		roles |= trampolines_copy(trampolines, i)->trampoline.roles;
	trampolines_silence(trampolines, ~HOOK_FUNCTION);
	for (int waited = 0; roles & HOOK_UNWINDER && waited < DRAIN_MS &&
			     !trampolines->state.strays && has_call_in_flight(trampolines);
	     waited++)
		g_usleep(1000);
}

static void undo_edits(struct trampolines *trampolines, const struct placed *placed)
{
	for (guint i = placed->patch->edits->len; i-- > 0;) {
		const struct edit *edit = &g_array_index(placed->patch->edits, struct edit, i);
		struct edit_bytes bytes = look_at_edit(trampolines, placed, edit);
		/* A thread that has taken the short jump still needs the one in the padding. */
		bool is_in_padding =
			i + 1 < placed->patch->edits->len && edit[1].kind == EDIT_SHORT_JUMP;
		if (bytes.is_edited && ((is_in_padding && !clear_range(trampolines, bytes.address,
								       bytes.address + 1, NULL)) ||
					!memory_write(trampolines->memory, bytes.address,
						      bytes.original, edit->size, NULL)))
			return;
	}
}

void trampolines_remove_hooks(struct trampolines *trampolines)
{
	trampolines_silence(trampolines, HOOK_UNWINDER);
	/* Such a call may throw yet, and the unwinder must then be told of the stubs. */
	if (!has_call_in_flight(trampolines))
		trampolines_silence(trampolines, 0);
	for (guint i = 0; i < trampolines->placed->len; i++) {
		const struct placed *placed = &g_array_index(trampolines->placed, struct placed, i);
		if (!trampolines_copy(trampolines, placed->copy)->trampoline.roles)
			undo_edits(trampolines, placed);
	}
	g_array_set_size(trampolines->placed, 0);
}
