/* Walks a snapshot's stack, one rule a frame, and accepts only callers that stand up to checks. */
#include "address_space.h"
#include "code_walk.h"
#include "cursor.h"
#include "expression.h"
#include "frame_values.h"

enum {
	/* Signal stacks and growable stacks lead downwards now and then; a cycle always does. */
	MAX_STACK_SWITCHES = 16,
	/* A frame pointer further than this from the stack pointer is some other value. */
	LARGEST_PLAUSIBLE_FRAME = 1 << 20,
	CACHE_LINE = 64,
	PREFETCH_DISTANCE = 1024,
};

static bool has(const struct cursor *cursor, int number)
{
	return cursor->registers.known & REGISTER_BIT(number);
}

/* Of a sleeping thread only sp is known: the instructions tell how far above it the CFA lies. */
static bool cfa_from_depth(struct cursor *cursor, struct place *place, uint64_t *cfa)
{
	struct rule *rule = &place->rule;
	if (rule->depth == DEPTH_PENDING)
		rule->depth = code_walk_depth(place);
	*cfa = cursor->floor + rule->depth;
	return rule->depth != DEPTH_UNKNOWN;
}

/* On arm64 a step by frame pointer loses sp, but the caller's rule says where its record lies. */
static bool cfa_from_record(struct cursor *cursor, const struct rule *rule, uint64_t *cfa)
{
	for (int i = 0; i < rule->save_count; i++)
		if (rule->saved_register[i] == MACHINE_FP &&
		    cursor_register(cursor, MACHINE_FP, cfa)) {
			*cfa -= rule->saved_offset[i];
			return *cfa - cursor->floor < LARGEST_PLAUSIBLE_FRAME;
		}
	return false;
}

static inline bool find_cfa(struct cursor *cursor, struct place *place, uint64_t *cfa,
			    bool *inferred)
{
	const struct rule *rule = &place->rule;
	if (G_LIKELY(has(cursor, rule->cfa_register))) {
		if (!cursor_register(cursor, rule->cfa_register, cfa))
			return false;
		*cfa += rule->cfa_offset;
		return true;
	}
	*inferred = true;
	if (has(cursor, MACHINE_SP))
		return cfa_from_depth(cursor, place, cfa);
	return MACHINE_HAS_LINK_REGISTER && cfa_from_record(cursor, rule, cfa);
}

static inline bool step_by_offsets(struct cursor *cursor, struct place *place, bool *inferred)
{
	const struct rule *rule = &place->rule;
	uint64_t cfa;
	if (!find_cfa(cursor, place, &cfa, inferred))
		return false;
	if (rule->return_register == RETURN_ON_STACK
		    ? !cursor_read(cursor, cfa + rule->return_offset, &cursor->pc)
		    : !cursor_register(cursor, rule->return_register, &cursor->pc))
		return false;

	struct registers *registers = &cursor->registers;
	uint32_t kept = rule->kept, saved = 0;
	for (int i = 0; i < rule->save_count; i++) {
		int number = rule->saved_register[i];
		uint64_t slot = cfa + rule->saved_offset[i];
		if (G_UNLIKELY(cursor_slot_was_popped(cursor, slot))) {
			kept |= REGISTER_BIT(number);
		} else {
			registers->values[number] = slot;
			saved |= REGISTER_BIT(number);
		}
	}
	registers->known = (registers->known & kept) | saved;
	registers->in_memory |= saved;
	registers_set(registers, MACHINE_SP, cfa);
	cursor->floor = cfa;
	return true;
}

static bool step_out_of_signal(struct cursor *cursor)
{
	uint64_t frame = cursor->floor, sp;
	if (!has(cursor, MACHINE_SP) ||
	    !cursor_read(cursor, frame + machine_signal_frame_offset(-1), &cursor->pc) ||
	    !cursor_read(cursor, frame + machine_signal_frame_offset(MACHINE_SP), &sp))
		return false;
	for (int number = 0; number < MACHINE_REGISTERS; number++)
		registers_set_slot(&cursor->registers, number,
				   frame + machine_signal_frame_offset(number));
	registers_set(&cursor->registers, MACHINE_SP, sp);
	cursor->floor = sp;
	return true;
}

static bool follows_indirect_call(struct address_space *space, uint64_t address)
{
	if (!address_space_covers(space, address))
		return false;
	const struct recent_place *found = address_space_find(space, address, true);
	return found->arrival == ARRIVAL_CALL && module_is_readable(found->place->module) &&
	       machine_call_before(found->place->module->file, found->place->address + 1) ==
		       CALL_INDIRECT;
}

/* Where a call left its return address, if no frame was built since; and the bytes pushed on it. */
static bool read_fresh_return(struct cursor *cursor, uint64_t *address, uint64_t *pushed)
{
	uint64_t fp, recorded;
	if (!cursor_register(cursor, MACHINE_FP, &fp))
		return false;
	*pushed = 0;
	if (MACHINE_HAS_LINK_REGISTER)
		return cursor_register(cursor, MACHINE_RETURN, address) &&
		       !(piece_read(&cursor->snapshot->pieces[0], fp + sizeof fp, &recorded) &&
			 recorded == *address);
	if (!cursor_read(cursor, cursor->floor, address))
		return false;
	if (*address == fp)
		*pushed = sizeof fp;
	return cursor_read(cursor, cursor->floor + *pushed, address);
}

/*
 * Generated code that has built no frame, or not yet, leaves the frame pointer at its caller's
 * record, and following that would skip the caller.
 */
static bool step_out_of_frameless(struct address_space *space, struct cursor *cursor)
{
	uint64_t address, pushed;
	if (!read_fresh_return(cursor, &address, &pushed) ||
	    !follows_indirect_call(space, machine_plain_address(address)))
		return false;
	cursor->pc = address;
	cursor->floor += pushed + MACHINE_CALL_PUSH;
	cursor->registers.known &= REGISTER_BIT(MACHINE_FP);
	registers_set(&cursor->registers, MACHINE_SP, cursor->floor);
	return true;
}

static bool step_by_frame_pointer(struct cursor *cursor, const struct rule *rule)
{
	uint64_t record;
	if (!cursor_register(cursor, MACHINE_FP, &record) || record % sizeof record ||
	    record - cursor->floor >= LARGEST_PLAUSIBLE_FRAME ||
	    !cursor_read(cursor, record + sizeof record, &cursor->pc))
		return false;
	cursor->floor = record + 2 * sizeof record;
	cursor->registers.known = 0;
	registers_set_slot(&cursor->registers, MACHINE_FP, record);
	/* Where calls push nothing, the record may lie anywhere in the frame. */
	if (!MACHINE_HAS_LINK_REGISTER && !rule->loses_sp)
		registers_set(&cursor->registers, MACHINE_SP, cursor->floor);
	return true;
}

/*
 * Python's trampoline has one word below its return address, and changes no register that a callee
 * saves. Only some versions make that word a frame record.
 */
static bool step_out_of_trampoline(struct cursor *cursor)
{
	uint64_t word = cursor->floor, fp;
	if (!has(cursor, MACHINE_SP) || !cursor_read(cursor, word + sizeof word, &cursor->pc))
		return false;
	if (cursor_register(cursor, MACHINE_FP, &fp) && fp == word)
		registers_set_slot(&cursor->registers, MACHINE_FP, word);
	cursor->floor = word + 2 * sizeof word;
	registers_set(&cursor->registers, MACHINE_SP, cursor->floor);
	return true;
}

static inline bool step(struct address_space *space, struct cursor *cursor, struct place *place,
			bool *inferred)
{
	const struct rule *rule = &place->rule;
	if (G_LIKELY(rule->kind == RULE_OFFSETS))
		return step_by_offsets(cursor, place, inferred);
	switch (rule->kind) {
	case RULE_EXPRESSIONS:
		return step_by_expressions(cursor, rule);
	case RULE_SIGNAL_RETURN:
		return step_out_of_signal(cursor);
	case RULE_FRAME_POINTER:
		*inferred = true;
		if (cursor->interrupted && place->module->kind == MODULE_JIT &&
		    step_out_of_frameless(space, cursor))
			return true;
		return step_by_frame_pointer(cursor, rule);
	case RULE_PYTHON_TRAMPOLINE:
		*inferred = true;
		return step_out_of_trampoline(cursor);
	default:
		return false;
	}
}

static inline void append(GArray *locations, guint *count, struct place *place)
{
	if (G_UNLIKELY(*count == locations->len))
		g_array_set_size(locations, 2 * *count + 64);
	g_array_index(locations, location_t, (*count)++) = (uintptr_t)place;
}

static void keep_frame(struct frame_values *values, const struct cursor *cursor,
		       struct place *place)
{
	if (values->count && !values->frames[values->count - 1].cfa)
		values->frames[values->count - 1].cfa = cursor->floor;
	if (values->count < MOST_KEPT_FRAMES)
		values->frames[values->count++] = (struct kept_frame){ place, cursor->registers };
}

/* Each return address leads to the next, so a cache miss on the stack's copy would stall the walk.
 */
__attribute__((always_inline)) static inline void prefetch_stack(const struct cursor *cursor,
								 uint64_t offset, int lines)
{
	const struct stack_piece *piece = &cursor->snapshot->pieces[0];
	uintptr_t first = (uintptr_t)piece->bytes + (cursor->floor - piece->address) + offset;
#pragma GCC unroll 16
	for (int i = 0; i < lines; i++) // NOLINTNEXTLINE(performance-no-int-to-ptr)
		__builtin_prefetch((const void *)(first + (size_t)i * CACHE_LINE));
}

static enum unwind_end walk(struct address_space *space, struct cursor *cursor, GArray *locations,
			    guint *count, struct frame_values *values)
{
	prefetch_stack(cursor, 0, PREFETCH_DISTANCE / CACHE_LINE);
	struct place *place = address_space_find(space, cursor->pc, false)->place;
	const struct place *callee = place;
	for (int switches = 0; switches <= MAX_STACK_SWITCHES;) {
		prefetch_stack(cursor, PREFETCH_DISTANCE, 3);
		append(locations, count, place);
		if (G_UNLIKELY(values))
			keep_frame(values, cursor, place);
		const struct rule *rule = &place->rule;
		if (G_UNLIKELY(rule->kind == RULE_PENDING))
			rule_find_for_caller(place, callee);
		if (rule->kind == RULE_ROOT)
			return UNWIND_ROOT;

		uint64_t floor = cursor->floor;
		bool inferred = rule->inferred, was_interrupted = cursor->interrupted;
		if (!step(space, cursor, place, &inferred))
			return cursor->out_of_copy ? UNWIND_OUT_OF_SNAPSHOT : UNWIND_LOST;
		if (G_UNLIKELY(cursor->floor <= floor)) {
			if (cursor->floor == floor ? !was_interrupted : inferred)
				break;
			switches++;
		}
		cursor->pc = machine_plain_address(cursor->pc);
		cursor->interrupted = rule->interrupts || rule->kind == RULE_SIGNAL_RETURN;
		/* Coroutine libraries end a stack with a return address of 0. A leaf's assembly may
		 * have pushed the 0. */
		if (G_UNLIKELY(cursor->pc == 0))
			return inferred || was_interrupted || cursor->interrupted ? UNWIND_LOST
										  : UNWIND_ROOT;

		const struct recent_place *caller =
			address_space_find_caller(space, place, cursor->pc, !cursor->interrupted);
		callee = place;
		place = caller->place;
		if (G_LIKELY(caller->arrival == ARRIVAL_CALL))
			continue;
		if (caller->arrival == ARRIVAL_PLANTED && !inferred) {
			append(locations, count, place);
			return UNWIND_ROOT;
		}
		if (cursor->interrupted ? place->module->kind == MODULE_UNMAPPED
					: caller->arrival != ARRIVAL_UNREADABLE)
			break;
	}
	return UNWIND_LOST;
}

static enum unwind_end unwind_once(struct address_space *space, const struct snapshot *snapshot,
				   struct chain *chain, struct frame_values *values)
{
	uint64_t sp = snapshot->registers[MACHINE_SP];
	struct cursor cursor = {
		.snapshot = snapshot,
		.registers.known = (snapshot->known_registers | REGISTER_BIT(MACHINE_SP)) &
				   (UINT32_MAX >> (32 - MACHINE_REGISTERS)),
		.pc = snapshot->pc,
		.interrupted = true,
		.floor = sp,
		.highest_read = sp,
	};
	memcpy(cursor.registers.values, snapshot->registers, sizeof snapshot->registers);

	guint count = 0;
	enum unwind_end end = walk(space, &cursor, chain->locations, &count, values);
	g_array_set_size(chain->locations, count);
	chain->reach = cursor.left_stack ? UINT64_MAX : cursor.highest_read - sp;
	return end;
}

enum unwind_end unwind(struct address_space *space, const struct snapshot *snapshot,
		       struct chain *chain)
{
	enum unwind_end end = unwind_once(space, snapshot, chain, NULL);
	const location_t *locations = (const location_t *)chain->locations->data;
	guint count = chain->locations->len;
	/* A root right above the leaf may be a function pointer that the leaf has pushed. */
	bool in_doubt = end == UNWIND_LOST || (end == UNWIND_ROOT && count <= 2);
	if (in_doubt && rule_correct(place_of(locations[end == UNWIND_LOST ? count - 1 : 0])))
		return unwind_once(space, snapshot, chain, NULL);
	return end;
}

struct frame_values *frame_values_capture(struct address_space *space,
					  const struct snapshot *snapshot)
{
	struct frame_values *values = g_new0(struct frame_values, 1);
	g_autoptr(GArray) locations = g_array_new(false, false, sizeof(location_t));
	unwind_once(space, snapshot, &(struct chain){ locations }, values);
	struct stack_piece piece = snapshot->pieces[0];
	piece.bytes = g_memdup2(piece.bytes, piece.size);
	values->snapshot.pieces[0] = piece;
	return values;
}

void frame_values_free(struct frame_values *values)
{
	if (values)
		g_free((void *)values->snapshot.pieces[0].bytes);
	g_free(values);
}
