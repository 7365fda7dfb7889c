/* What kind of instruction a stretch of IR came from. */
#ifndef CHARACTERIZER_TRANSLATE_CLASSIFY_H
#define CHARACTERIZER_TRANSLATE_CLASSIFY_H

#include "characterizer/base/core.h"

struct traits {
	enum instruction_class class;
	bool is_vector;
	bool reads;
	bool writes;
	bool is_conditional_branch;
	unsigned flops;
};

/* Classifies the instruction whose IMark is the statement at `mark`. */
struct traits classify(const IRSB *code, int mark);

#endif
