/* DWARF expressions: variables' locations, and the rare unwind rules that are programs. */
#ifndef SYMBOLIZER_EXPRESSION_H
#define SYMBOLIZER_EXPRESSION_H

#include "cursor.h"
#include "rule.h"

/* Gives the cursor the caller's registers and pc. */
bool step_by_expressions(struct cursor *cursor, const struct rule *rule);

/* What a frame's variables are found from; 0 where it is not known. */
struct frame_bases {
	uint64_t cfa, frame;
};

struct whereabout {
	uint64_t word;
	bool is_value; /* the word is the variable's first, and not its address */
};

bool expression_locate(struct cursor *cursor, struct frame_bases bases, const Dwarf_Op *ops,
		       size_t count, struct whereabout *found);

#endif
