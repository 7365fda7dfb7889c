/*
 * A thread's first samples that are deeper than the kernel's copy. They wait for its first whole
 * copy, which has the outer part of the stack.
 */
#ifndef METERS_CUT_SAMPLES_H
#define METERS_CUT_SAMPLES_H

#include "meters/sample.h"

struct cut_sample {
	struct sample sample; /* it points into this struct */
	uint64_t key;	      /* the caller's */
	struct snapshot snapshot;
	guint depth;
	location_t outermost;
	uint64_t copies[]; /* the kernel's frames, and the stack */
};

/* `chain` is what the sample's own snapshot unwinds to. Free the result with g_free. */
struct cut_sample *cut_sample_new(const struct sample *sample, const struct chain *chain,
				  uint64_t key);

/*
 * Unwinds the sample on into the whole copy, whose own chain is `whole_chain`. False unless the
 * sample's outermost function has a frame at the same address there.
 */
bool cut_sample_complete(const struct cut_sample *cut, struct address_space *space,
			 const struct snapshot *whole, const struct chain *whole_chain,
			 struct chain *completed);

#endif
