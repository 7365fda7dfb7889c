/* Makes one struct of many, member by member, by the rules in the model's tables. */
#ifndef ANALYSIS_COMBINE_H
#define ANALYSIS_COMBINE_H

#include "model/model.h"

enum across {
	ACROSS_REPEATS,
	ACROSS_RANKS,
};

/* Clears `into` first, so it must not be one of the parts. */
void type_combine(const struct model_type *type, void *into, const void *const *parts,
		  unsigned count, enum across across);

/* `parts` is an array of `const struct name *`. */
#define model_combine(name, into, parts, count, across)                                            \
	type_combine(name##_type(), model_pointer(name, into),                                     \
		     (const void *const *)(const struct name *const *){ parts }, count, across)

#endif
