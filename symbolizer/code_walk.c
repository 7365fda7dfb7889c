/*
 * Two walks tell where a return address lies: from the function's entry to the place, which needs
 * to know where the function starts; and from the place to a return, which needs there to be one.
 */
#include "code_walk.h"

#include <string.h>

#include "frame_shape.h"
#include "symbol_table.h"
#include "unwind_ranges.h"

enum {
	MAX_STEPS_FROM_ENTRY = 1 << 16,
	MAX_STEPS_TO_RETURN = 1 << 12,
	LARGEST_FRAME = 1 << 30,
	LARGEST_UNNAMED_FUNCTION = 1 << 14,
};

/* An instruction that was reached, with the shape before it. */
struct visit {
	uint64_t address; /* first, for g_int64_hash */
	struct frame_shape shape;
	struct term sp_at_call; /* at the first call on the way here */
};

struct walk {
	const struct elf_file *file;
	uint64_t start, end; /* it stays between these */
	GHashTable *visits;
	GQueue pending;
	int steps_left;
};

static void walk_clear(struct walk *walk)
{
	g_queue_clear(&walk->pending);
	g_hash_table_unref(walk->visits);
}

static struct walk walk_new(const struct module *module, uint64_t start, uint64_t end, int steps)
{
	return (struct walk){
		module->file, start,
		end,	      g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		G_QUEUE_INIT, steps
	};
}

static void reach(struct walk *walk, uint64_t address, const struct visit *from)
{
	if (address < walk->start || address >= walk->end)
		return;
	struct visit *visit = g_hash_table_lookup(walk->visits, &address);
	if (!visit) {
		visit = g_memdup2(from, sizeof *from);
		visit->address = address;
		g_hash_table_add(walk->visits, visit);
	} else if (!frame_shape_merge(&visit->shape, &from->shape)) {
		return;
	}
	g_queue_push_tail(&walk->pending, visit);
}

static bool decode_at(const struct walk *walk, uint64_t address, struct instruction *instruction)
{
	return machine_decode(elf_file_code_at(walk->file, address), address, instruction);
}

static bool falls_through(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_PADDING ||
	       instruction->flow == FLOW_CALL || instruction->flow == FLOW_BRANCH;
}

/* Runs the next pending instruction and queues those that may follow it. NULL when done. */
static const struct visit *advance(struct walk *walk, struct instruction *instruction)
{
	const struct visit *visit;
	do
		visit = walk->steps_left-- > 0 ? g_queue_pop_head(&walk->pending) : NULL;
	while (visit && !decode_at(walk, visit->address, instruction));
	if (!visit)
		return NULL;
	struct visit after = *visit;
	frame_shape_apply(&after.shape, instruction);
	if (instruction->flow == FLOW_CALL && !term_is(after.sp_at_call, visit->shape.sp.base))
		after.sp_at_call = visit->shape.sp;
	if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP)
		reach(walk, instruction->target, &after);
	if (falls_through(instruction))
		reach(walk, visit->address + instruction->length, &after);
	return visit;
}

/* Queues the first code from `*address` on that nothing has reached, as a jump table's target. */
static bool reach_next_case(struct walk *walk, uint64_t *address, const struct visit *table_jump)
{
	struct instruction instruction;
	for (; *address < walk->end && decode_at(walk, *address, &instruction);
	     *address += instruction.length)
		if (instruction.flow != FLOW_PADDING && instruction.flow != FLOW_TRAP &&
		    !g_hash_table_contains(walk->visits, address)) {
			reach(walk, *address, table_jump);
			return true;
		}
	return false;
}

/* A jump with the frame gone is a tail call, so the one with the deepest frame is the switch. */
static bool is_deeper(const struct visit *visit, const struct visit *other)
{
	return !other || !term_is(visit->shape.sp, MACHINE_SP) ||
	       (term_is(other->shape.sp, MACHINE_SP) &&
		visit->shape.sp.offset < other->shape.sp.offset);
}

/* The shape at a place, with its function's entry as the origin. */
static bool walk_from_entry(const struct place *place, uint64_t start, uint64_t end,
			    struct frame_shape *shape)
{
	struct walk walk = walk_new(place->module, start, end, MAX_STEPS_FROM_ENTRY);
	reach(&walk, start, &(struct visit){ .shape = frame_shape_at_origin() });
	const struct visit *visit, *goal = NULL, *table_jump = NULL;
	struct instruction instruction;
	uint64_t next_case = start;
	do {
		while ((visit = advance(&walk, &instruction))) {
			if (place->address - visit->address < instruction.length)
				goal = visit;
			if (instruction.flow == FLOW_INDIRECT_JUMP && is_deeper(visit, table_jump))
				table_jump = visit;
		}
	} while (!goal && table_jump && walk.steps_left > 0 &&
		 reach_next_case(&walk, &next_case, table_jump));
	bool found = goal && walk.steps_left > 0;
	if (found)
		*shape = goal->shape;
	walk_clear(&walk);
	return found;
}

static bool start_rule(struct rule *rule, int cfa_register, int64_t cfa_offset)
{
	*rule = (struct rule){ .kind = RULE_OFFSETS,
			       .inferred = true,
			       .cfa_register = cfa_register,
			       .cfa_offset = (int32_t)cfa_offset,
			       .return_register = RETURN_ON_STACK,
			       .return_offset = -MACHINE_CALL_PUSH };
	return cfa_offset >= !MACHINE_HAS_LINK_REGISTER && cfa_offset < LARGEST_FRAME;
}

/* Where a link's original value is: `slot`, on the same base as `cfa`; or else in the register. */
static bool add_links(struct rule *rule, const struct frame_shape *shape, struct term cfa,
		      struct term fp_slot, struct term return_slot)
{
	if (fp_slot.base == cfa.base)
		rule_add_save(rule, MACHINE_FP, (int32_t)(fp_slot.offset - cfa.offset));
	else if (term_is_original(shape->frame_pointer.value, MACHINE_FP))
		rule->kept = REGISTER_BIT(MACHINE_FP);

	if (!MACHINE_HAS_LINK_REGISTER)
		return true;
	if (return_slot.base == cfa.base && return_slot.offset < cfa.offset)
		rule->return_offset = (int32_t)(return_slot.offset - cfa.offset);
	else if (term_is_original(shape->link_register.value, MACHINE_RETURN))
		rule->return_register = MACHINE_RETURN;
	else
		return false;
	return true;
}

static bool rule_from_entry(const struct place *place, uint64_t start, uint64_t end,
			    struct rule *rule)
{
	struct frame_shape shape;
	if (!walk_from_entry(place, start, end, &shape))
		return false;
	/* The frame pointer is the safer base: some runtimes' callees pop their arguments. */
	const struct link *fp = &shape.frame_pointer;
	bool by_fp = term_is(fp->value, MACHINE_SP) &&
		     (terms_equal(fp->value, fp->slot) || !term_is(shape.sp, MACHINE_SP));
	struct term base = by_fp ? fp->value : shape.sp;
	return term_is(base, MACHINE_SP) &&
	       start_rule(rule, by_fp ? MACHINE_FP : MACHINE_SP, MACHINE_CALL_PUSH - base.offset) &&
	       add_links(rule, &shape, (struct term){ MACHINE_SP, false, MACHINE_CALL_PUSH },
			 fp->slot, shape.link_register.slot);
}

/* What lies below the stack pointer was stored after the origin, so it is not there yet. */
static struct term source_of(struct term value)
{
	return value.loaded && (value.base != MACHINE_SP || value.offset >= 0)
		       ? value
		       : (struct term){ TERM_UNKNOWN };
}

static bool rule_at_return(const struct visit *visit, struct rule *rule)
{
	struct term cfa = visit->shape.sp;
	cfa.offset += MACHINE_CALL_PUSH;
	/*
	 * A call that never returns seems to run on into the next function. The stack is aligned at
	 * every call, and that path leaves it misaligned.
	 */
	if (visit->sp_at_call.base == cfa.base && (cfa.offset - visit->sp_at_call.offset) % 16)
		return false;
	return (term_is(cfa, MACHINE_SP) || term_is(cfa, MACHINE_FP)) &&
	       start_rule(rule, cfa.base, cfa.offset) &&
	       add_links(rule, &visit->shape, cfa, source_of(visit->shape.frame_pointer.value),
			 source_of(visit->shape.link_register.value));
}

static bool rule_from_return(const struct place *place, struct rule *rule, bool *loses_sp)
{
	struct visit origin = { .shape = frame_shape_at_origin(), .sp_at_call = { TERM_UNKNOWN } };
	if (place->is_call) {
		frame_shape_apply(&origin.shape, &(struct instruction){ .flow = FLOW_CALL });
		origin.sp_at_call = origin.shape.sp;
	}
	struct walk walk = walk_new(place->module, 1, UINT64_MAX, MAX_STEPS_TO_RETURN);
	reach(&walk, place->address + place->is_call, &origin);
	const struct visit *visit;
	struct instruction instruction;
	bool found = false;
	while (!found && (visit = advance(&walk, &instruction))) {
		if (instruction.flow != FLOW_RETURN)
			continue;
		found = rule_at_return(visit, rule);
		*loses_sp |= visit->shape.sp.base == TERM_UNKNOWN;
	}
	walk_clear(&walk);
	return found;
}

/* Code that keeps none may still hold an ancestor's, and following that would skip callers. */
static bool keeps_frame_pointer(const struct place *place)
{
	uint64_t setup = place->address;
	do
		if (place->address - --setup > LARGEST_UNNAMED_FUNCTION)
			return false;
	while (!machine_sets_frame_pointer(place->module->file, setup));
	struct frame_shape shape;
	return walk_from_entry(place, setup, place->address + LARGEST_UNNAMED_FUNCTION, &shape) &&
	       term_is(shape.frame_pointer.value, MACHINE_SP);
}

struct rule code_walk_rule(const struct place *place)
{
	struct function function;
	/* A label without a size may lie inside a function, and a cold part always does. */
	bool has_entry = symbol_table_find(place->module, place->address, &function) &&
			 function.size && !strstr(function.linkage_name, ".cold");
	struct rule rule;
	bool loses_sp = false;
	if ((has_entry &&
	     rule_from_entry(place, function.address, function.address + function.size, &rule)) ||
	    rule_from_return(place, &rule, &loses_sp))
		return rule;
	return (struct rule){ .kind = keeps_frame_pointer(place) ? RULE_FRAME_POINTER : RULE_NONE,
			      .loses_sp = loses_sp };
}

static bool extent_of(const struct place *place, uint64_t *start, uint64_t *end)
{
	const struct range *range = unwind_range_at(place->module, place->address);
	struct function function = { 0 };
	if (!range && !symbol_table_find(place->module, place->address, &function))
		return false;
	*start = range ? range->start : function.address;
	*end = range ? range->end : function.address + function.size;
	return true;
}

/* The walk must agree with the rule on where the frame pointer points. */
static bool depth_from_entry(const struct place *place, int64_t *depth)
{
	uint64_t start, end;
	struct frame_shape shape;
	if (!extent_of(place, &start, &end) || !walk_from_entry(place, start, end, &shape))
		return false;
	struct term expected = { MACHINE_SP, false, MACHINE_CALL_PUSH - place->rule.cfa_offset };
	*depth = MACHINE_CALL_PUSH - shape.sp.offset;
	return terms_equal(shape.frame_pointer.value, expected) && term_is(shape.sp, MACHINE_SP);
}

/* A function's cold part has no entry of its own, but jumps back into the hot part. */
static bool depth_from_hot_part(const struct place *place, int64_t *depth)
{
	uint64_t start, end;
	if (!extent_of(place, &start, &end))
		return false;
	struct walk walk = walk_new(place->module, start, end, MAX_STEPS_TO_RETURN);
	reach(&walk, place->address + place->is_call,
	      &(struct visit){ .shape = frame_shape_at_origin() });
	const struct visit *visit;
	struct instruction instruction;
	bool found = false;
	while (!found && (visit = advance(&walk, &instruction))) {
		struct place hot = *place;
		hot.address = instruction.target;
		found = instruction.flow == FLOW_JUMP && hot.address - start >= end - start &&
			term_is(visit->shape.sp, MACHINE_SP) &&
			term_is_original(visit->shape.frame_pointer.value, MACHINE_FP) &&
			depth_from_entry(&hot, depth);
		if (found)
			*depth += visit->shape.sp.offset;
	}
	walk_clear(&walk);
	return found;
}

int32_t code_walk_depth(const struct place *place)
{
	int64_t depth;
	bool certain = place->rule.cfa_register == MACHINE_FP &&
		       module_is_readable(place->module) &&
		       (depth_from_entry(place, &depth) || depth_from_hot_part(place, &depth));
	return certain && depth > 0 && depth < LARGEST_FRAME ? (int32_t)depth : DEPTH_UNKNOWN;
}
