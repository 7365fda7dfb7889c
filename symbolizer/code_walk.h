/* Works out the shape of a frame by following its function's instructions. */
#ifndef SYMBOLIZER_CODE_WALK_H
#define SYMBOLIZER_CODE_WALK_H

#include "module.h"

/* Fills the rule for code that has no unwind table. False if none is certain. */
bool code_walk_rule(struct place *place);
/* The distance from sp to the CFA where the rule gives it by frame pointer; or DEPTH_UNKNOWN. */
int32_t code_walk_depth(const struct place *place);

#endif
