#include "frame_shape.h"

static const struct term unknown = { TERM_UNKNOWN };

struct frame_shape frame_shape_at_origin(void)
{
	return (struct frame_shape){ .sp = { MACHINE_SP },
				     .frame_pointer = { { MACHINE_FP }, unknown },
				     .link_register = { { MACHINE_RETURN }, unknown } };
}

static struct term plus(struct term term, int64_t amount)
{
	term.offset += amount;
	return term.loaded || term.base == TERM_UNKNOWN ? unknown : term;
}

static void apply_to_link(struct link *link, int number, struct link_effect effect, struct term sp)
{
	struct term slot = plus(sp, effect.offset);
	switch (effect.kind) {
	case LINK_UNTOUCHED:
		break;
	case LINK_SAVED:
		/* Only a register's first store saves it; later ones store other values. */
		if (term_is_original(link->value, number) && link->slot.base == TERM_UNKNOWN)
			link->slot = slot;
		break;
	case LINK_RESTORED:
		if (terms_equal(slot, link->slot)) {
			*link = (struct link){ { number }, unknown };
		} else {
			link->value = slot;
			link->value.loaded = true;
		}
		break;
	case LINK_POINTED:
		link->value = slot;
		break;
	case LINK_OVERWRITTEN:
		link->value = unknown;
	}
}

void frame_shape_apply(struct frame_shape *shape, const struct instruction *instruction)
{
	struct term before = shape->sp;
	if (instruction->stack == STACK_FROM_FP)
		before = shape->frame_pointer.value;
	shape->sp =
		instruction->stack == STACK_UNKNOWN ? unknown : plus(before, instruction->amount);
	apply_to_link(&shape->frame_pointer, MACHINE_FP, instruction->frame_pointer, before);
	apply_to_link(&shape->link_register, MACHINE_RETURN, instruction->link_register, before);
	if (instruction->flow == FLOW_CALL)
		shape->link_register.value = unknown;
}

static bool merge_term(struct term *term, struct term other)
{
	if (term->base == TERM_UNKNOWN || terms_equal(*term, other))
		return false;
	*term = unknown;
	return true;
}

static bool merge_link(struct link *link, const struct link *other)
{
	bool changed = merge_term(&link->value, other->value);
	changed |= merge_term(&link->slot, other->slot);

	return changed;
}

bool frame_shape_merge(struct frame_shape *shape, const struct frame_shape *other)
{
	bool changed = merge_term(&shape->sp, other->sp);
	changed |= merge_link(&shape->frame_pointer, &other->frame_pointer);
	changed |= merge_link(&shape->link_register, &other->link_register);
	return changed;
}
