/* Works out the shape of a frame by following its function's instructions. */
#ifndef SYMBOLIZER_CODE_WALK_H
#define SYMBOLIZER_CODE_WALK_H

#include "module.h"

/* The rule for code that has no unwind table: of kind RULE_NONE unless it is certain. */
struct rule code_walk_rule(const struct place *place);
/* The distance from sp to the CFA where the rule gives it by frame pointer; or DEPTH_UNKNOWN. */
int32_t code_walk_depth(const struct place *place);

#endif
