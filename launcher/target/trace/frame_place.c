#include "target/trace/frame_place.h"

#include <ucontext.h>

#include "target/proc.h"
#include "target/trace/stub.h"

enum {
	ROOM = 8 << 10, /* more than any frame */
	DEEPEST_HANDLER = 256 << 10,
};

static const char zeros[ROOM];

/* A thread library puts the thread's control block at the top of the stack that it makes. */
static bool is_own_stack(const struct tracee *tracee, const struct mapping *mapping, uint64_t sp)
{
	uint64_t pointer = registers_thread_pointer(tracee);
	return g_str_equal(mapping->path, "[stack]") ||
	       (tracee->tid != tracee->pid && pointer > sp && pointer < mapping->end &&
		sp - mapping->start > ROOM);
}

static const struct mapping *mapping_at(const GArray *mappings, uint64_t address)
{
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	}
	return NULL;
}

/*
 * A handler must not be led off the signal stack, since the next one would start over at its top.
 * The context that the kernel has saved further up tells of that stack.
 */
static bool is_on_signal_stack(const struct tracee *tracee, const GArray *mappings, uint64_t sp)
{
	const size_t head = offsetof(ucontext_t, uc_stack) + sizeof(stack_t);
	g_autofree char *above = g_malloc(DEEPEST_HANDLER);
	uint64_t start = sp & ~7UL;
	size_t size = tracee_read(tracee, start, above, DEEPEST_HANDLER);
	for (size_t offset = 0; offset + head <= size; offset += 8) {
		ucontext_t context;
		memcpy(&context, above + offset, head);
		uint64_t bottom = (uintptr_t)context.uc_stack.ss_sp,
			 length = context.uc_stack.ss_size;
		if (!context.uc_link && bottom < sp && sp - bottom > registers_frame_size &&
		    bottom + length - (start + offset) < 2 * ROOM && mapping_at(mappings, bottom))
			return true;
	}
	return false;
}

/* Beyond all that the stack was ever used for, a dead launcher's frame included. */
static uint64_t far_end_of(const struct tracee *tracee, const struct mapping *stack)
{
	char found[ROOM];
	uint64_t place = stack->start;
	while (memcmp(found, zeros, tracee_read(tracee, place, found, sizeof found)) != 0)
		place -= ROOM;
	return place;
}

/*
 * Below the stack pointer, except on a coroutine's stack, which may have no room to spare: then at
 * the far end of the first thread's. A stack that is newer than the mappings has plenty.
 */
struct frame_place frame_place_choose(const struct tracee *tracee, const GArray *mappings)
{
	uint64_t sp = registers_stack_pointer(&tracee->registers);
	const struct mapping *current = mapping_at(mappings, sp), *first = NULL;
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (g_str_equal(mapping->path, "[stack]"))
			first = mapping;
	}
	if (!current || is_own_stack(tracee, current, sp) ||
	    is_on_signal_stack(tracee, mappings, sp))
		return (struct frame_place){ (sp - registers_frame_size) & ~15UL };
	return (struct frame_place){ first ? far_end_of(tracee, first) : 0, true };
}

void frame_place_release(const struct tracee *tracee, const struct frame_place *place)
{
	if (place->is_far)
		tracee_write(tracee, place->address, zeros, registers_frame_size);
}
