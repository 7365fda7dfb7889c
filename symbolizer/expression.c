#include "expression.h"

#include <dwarf.h>

struct evaluation {
	struct cursor *cursor;
	uint64_t cfa, frame_base;
	uint64_t stack[32];
	size_t depth;
	bool is_value; /* the result is the value itself, not its address */
};

static bool push(struct evaluation *state, uint64_t value)
{
	if (state->depth == G_N_ELEMENTS(state->stack))
		return false;
	state->stack[state->depth++] = value;
	return true;
}

static bool pop(struct evaluation *state, uint64_t *value)
{
	if (state->depth == 0)
		return false;
	*value = state->stack[--state->depth];
	return true;
}

static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	uint64_t value = state->cursor->pc;
	bool is_pc = number == MACHINE_REGISTERS;
	return (is_pc || cursor_register(state->cursor, number, &value)) &&
	       push(state, value + offset);
}

static bool push_copy(struct evaluation *state, uint64_t from_top)
{
	return from_top < state->depth && push(state, state->stack[state->depth - 1 - from_top]);
}

static bool apply_binary(struct evaluation *state, uint8_t atom)
{
	uint64_t a, b;
	if (!pop(state, &b) || !pop(state, &a))
		return false;
	switch (atom) {
	case DW_OP_plus:
		return push(state, a + b);
	case DW_OP_minus:
		return push(state, a - b);
	case DW_OP_mul:
		return push(state, a * b);
	case DW_OP_and:
		return push(state, a & b);
	case DW_OP_or:
		return push(state, a | b);
	case DW_OP_xor:
		return push(state, a ^ b);
	case DW_OP_shl:
		return push(state, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(state, b < 64 ? a >> b : 0);
	case DW_OP_eq:
		return push(state, a == b);
	case DW_OP_ne:
		return push(state, a != b);
	case DW_OP_ge:
		return push(state, (int64_t)a >= (int64_t)b);
	case DW_OP_gt:
		return push(state, (int64_t)a > (int64_t)b);
	case DW_OP_le:
		return push(state, (int64_t)a <= (int64_t)b);
	case DW_OP_lt:
		return push(state, (int64_t)a < (int64_t)b);
	case DW_OP_swap:
		return push(state, b) && push(state, a);
	default:
		return false;
	}
}

static bool apply(struct evaluation *state, const Dwarf_Op *op)
{
	uint64_t top;
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(state, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_fbreg:
		return state->frame_base && push(state, state->frame_base + op->number);
	case DW_OP_reg0 ... DW_OP_reg31:
		state->is_value = true;
		return push_register(state, op->atom - DW_OP_reg0, 0);
	case DW_OP_regx:
		state->is_value = true;
		return push_register(state, op->number, 0);
	case DW_OP_stack_value:
		state->is_value = true;
		return true;
	case DW_OP_call_frame_cfa:
		return push(state, state->cfa);
	case DW_OP_plus_uconst:
		return pop(state, &top) && push(state, top + op->number);
	case DW_OP_deref:
		return pop(state, &top) && cursor_read(state->cursor, top, &top) &&
		       push(state, top);
	case DW_OP_dup:
		return push_copy(state, 0);
	case DW_OP_over:
		return push_copy(state, 1);
	case DW_OP_pick:
		return push_copy(state, op->number);
	case DW_OP_drop:
		return pop(state, &top);
	case DW_OP_nop:
		return true;
	default:
		return apply_binary(state, op->atom);
	}
}

static bool evaluate(struct evaluation *state, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
	state->depth = 0;
	state->is_value = false;
	for (size_t i = 0; i < count; i++)
		if (!apply(state, &ops[i]))
			return false;
	return pop(state, result);
}

bool expression_locate(struct cursor *cursor, struct frame_bases bases, const Dwarf_Op *ops,
		       size_t count, struct whereabout *found)
{
	size_t first_piece = 0;
	while (first_piece < count && ops[first_piece].atom != DW_OP_piece)
		first_piece++;
	struct evaluation state = { cursor, bases.cfa, bases.frame };
	if (!evaluate(&state, ops, first_piece, &found->word))
		return false;
	found->is_value = state.is_value || first_piece < count;
	return state.is_value == found->is_value || cursor_read(cursor, found->word, &found->word);
}

/* Applies one column's rule to `caller`, which starts as a copy of the frame's own registers. */
static void recover(struct evaluation *state, Dwarf_Frame *frame, int column,
		    struct registers *caller)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	uint64_t result;
	bool readable = dwarf_frame_register(frame, column, room, &ops, &count) == 0;
	if (readable && count == 0)
		return;
	if (!readable || !evaluate(state, ops, count, &result))
		caller->known &= ~REGISTER_BIT(column);
	else if (state->is_value)
		registers_set(caller, column, result);
	else if (!cursor_slot_was_popped(state->cursor, result))
		registers_set_slot(caller, column, result);
}

static bool value_of(struct cursor *cursor, int column, uint64_t *value)
{
	const struct registers *registers = &cursor->registers;
	*value = registers->values[column];
	return (registers->known & REGISTER_BIT(column)) &&
	       (!(registers->in_memory & REGISTER_BIT(column)) ||
		cursor_read(cursor, *value, value));
}

bool step_by_expressions(struct cursor *cursor, const struct rule *rule)
{
	struct evaluation state = { .cursor = cursor };
	Dwarf_Op *ops;
	size_t count;
	uint64_t cfa, sp;
	if (dwarf_frame_cfa(rule->expressions, &ops, &count) != 0 ||
	    !evaluate(&state, ops, count, &cfa))
		return false;
	state.cfa = cfa;

	struct registers caller = cursor->registers;
	registers_set(&caller, MACHINE_SP, cfa);
	uint32_t wanted = MACHINE_CALLEE_SAVED | REGISTER_BIT(MACHINE_SP);
	for (uint32_t left = wanted | REGISTER_BIT(rule->return_register); left; left &= left - 1)
		recover(&state, rule->expressions, __builtin_ctz(left), &caller);
	cursor->registers = caller;
	if (!value_of(cursor, rule->return_register, &cursor->pc) ||
	    !value_of(cursor, MACHINE_SP, &sp))
		return false;
	cursor->registers.known &= wanted;
	registers_set(&cursor->registers, MACHINE_SP, sp);
	cursor->floor = sp;
	return true;
}
