/* The rare unwind rules that are DWARF programs: realigned stacks, linkers' stubs, assembly. */
#ifndef SYMBOLIZER_EXPRESSION_H
#define SYMBOLIZER_EXPRESSION_H

#include "cursor.h"
#include "rule.h"

/* Gives the cursor the caller's registers and pc. */
bool step_by_expressions(struct cursor *cursor, const struct rule *rule);

#endif
