/* How to get from a frame to its caller's, worked out once for each place. */
#ifndef SYMBOLIZER_RULE_H
#define SYMBOLIZER_RULE_H

#include <elfutils/libdw.h>

#include "machine.h"

struct place;

enum rule_kind {
	RULE_PENDING,
	RULE_OFFSETS,	  /* nearly all code: the fields below say everything */
	RULE_EXPRESSIONS, /* DWARF expressions must be evaluated */
	RULE_SIGNAL_RETURN,
	RULE_FRAME_POINTER, /* it points to the caller's and to the return address */
	RULE_PYTHON_TRAMPOLINE,
	RULE_ROOT,
	RULE_NONE,
};

enum {
	RETURN_ON_STACK = UINT8_MAX,
	DEPTH_PENDING = 0,
	DEPTH_UNKNOWN = -1,
};

/* The CFA (canonical frame address) is the caller's stack pointer. Offsets are from it. */
struct rule {
	uint8_t kind;
	uint8_t cfa_register;
	uint8_t return_register; /* or RETURN_ON_STACK */
	uint8_t save_count;
	bool inferred;	 /* from instructions or convention, so its results need more proof */
	bool doubted;	 /* the rule once failed, and was checked against the instructions */
	bool interrupts; /* the caller did not call: its address is exact */
	bool loses_sp;	 /* the frame pointer's record does not lie at the top of the frame */
	int32_t cfa_offset;
	int32_t return_offset;
	uint32_t kept; /* the registers that still hold the caller's values */
	int32_t depth; /* from sp to the CFA, for when `cfa_register` is unknown */
	uint8_t saved_register[MACHINE_CALLEE_SAVED_COUNT];
	int32_t saved_offset[MACHINE_CALLEE_SAVED_COUNT];
	Dwarf_Frame *expressions;
};

/* Fills a place's pending rule from the best source that its module has. */
void rule_find(struct place *place);
/* The same for a place that has called `callee`, which tells more about generated code. */
void rule_find_for_caller(struct place *place, const struct place *callee);
/*
 * For a rule that led nowhere: assembly may push registers without telling its unwind table. True
 * if the instructions gave a better rule, which the place now has.
 */
bool rule_correct(struct place *place);
void rule_clear(struct rule *rule);

static inline void rule_add_save(struct rule *rule, int register_number, int32_t offset)
{
	rule->saved_register[rule->save_count] = register_number;
	rule->saved_offset[rule->save_count++] = offset;
}

#endif
