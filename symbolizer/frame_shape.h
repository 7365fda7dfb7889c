/* The stack pointer and the registers that link frames, in terms of their values at some origin. */
#ifndef SYMBOLIZER_FRAME_SHAPE_H
#define SYMBOLIZER_FRAME_SHAPE_H

#include "machine.h"

enum {
	TERM_UNKNOWN = -1
};

/* A register's value at the origin plus an offset; or, if `loaded`, the word at that address. */
struct term {
	int base;
	bool loaded;
	int64_t offset;
};

/* The frame pointer or the link register, with the slot where its original value was saved. */
struct link {
	struct term value;
	struct term slot;
};

struct frame_shape {
	struct term sp;
	struct link frame_pointer, link_register;
};

struct frame_shape frame_shape_at_origin(void);
void frame_shape_apply(struct frame_shape *shape, const struct instruction *instruction);
/* Where two paths join: forgets what they disagree on. True if that changed `shape`. */
bool frame_shape_merge(struct frame_shape *shape, const struct frame_shape *other);

static inline bool term_is(struct term term, int base)
{
	return term.base == base && !term.loaded;
}

static inline bool term_is_original(struct term term, int base)
{
	return term_is(term, base) && term.offset == 0;
}

static inline bool terms_equal(struct term a, struct term b)
{
	return a.base != TERM_UNKNOWN && a.base == b.base && a.loaded == b.loaded &&
	       a.offset == b.offset;
}

#endif
