/* What is known of each cache line: which bytes were touched, by whom, and who read whose. */
#ifndef CHARACTERIZER_MODEL_LINES_H
#define CHARACTERIZER_MODEL_LINES_H

#include "characterizer/base/shadow.h"

enum use {
	USE_READ,
	USE_WRITE,
};

/* These are in the order that `line_is_ready` needs. */
enum line_state {
	LINE_SHARED = 1,
	LINE_DIRTY = 2,
	LINE_CACHED = 4,
	/* The current thread used it lately. Otherwise the two before may be out of date. */
	LINE_OPEN = 8,
	LINE_NEVER = 16, /* no line has it */
	LINE_OWNER = 32, /* the unit of the owner, which takes the remaining bits */
};

/* Sets of bytes are a bit for each. Most are whole, and the baseline x86-64 cannot count bits. */
static inline unsigned count_bytes(uint64_t bytes)
{
	return ~bytes ? __builtin_popcountl(bytes) : LINE_BYTES;
}

struct line {
	union {
		/* By enum use: the bytes for which such a use is already recorded. */
		uint64_t known[2];
		struct shared_line *shared; /* while it is shared and not open */
	};
	uint32_t stamp;
	uint32_t state;
};

/* The number of the only thread's count set; for a shared line, its place among the open ones. */
static inline uint32_t line_owner(const struct line *line)
{
	return line->state / LINE_OWNER;
}

static inline void line_set_owner(struct line *line, uint32_t owner)
{
	line->state = owner * LINE_OWNER | line->state % LINE_OWNER;
}

/* Bytes that are recorded as written count as recorded for reading too. */
static inline void line_note(struct line *line, uint64_t bytes, enum use use)
{
	line->known[USE_READ] |= bytes;
	line->known[use] |= bytes;
}

static inline unsigned line_needs(enum use use)
{
	return LINE_OPEN | LINE_CACHED | (use == USE_WRITE ? LINE_DIRTY : 0);
}

/* Whether the line has all of `needs`. Those are its highest flags, so one comparison tells. */
static inline bool line_is_ready(const struct line *line, uint8_t needs)
{
	return line->state % LINE_OWNER >= needs;
}

extern struct shadow lines;
/* The bytes that passed between each pair of threads. */
extern struct table flows;

static inline struct line *line_numbered(uint64_t number)
{
	return (struct line *)shadow_origin(&lines, number) + number;
}

/* For a line that is neither open nor shared, and that another thread or none owns. */
void line_adopt(struct line *line);
/* The current thread accesses bytes of a shared line, by the instruction at `site`. */
void line_share(struct shared_line *line, uint64_t number, uint64_t bytes, bool is_write,
		Addr site);

/* While this holds, `line_remember` must see each line that the current thread is about to open. */
extern bool lines_are_remembered;
void line_remember(const struct line *line, uint64_t number);

/* No line may be open for these. */
void lines_start_remembering(void);
/* Takes from the thread's footprint and false sharing what it has added since that call. */
void lines_go_back(uint32_t thread);
void lines_restamp(const uint32_t *renumbered);
/* Sends the communication, and fills in the footprints here and in the count sets. */
void lines_report(struct process_message *process);
void lines_clear(void);

#endif
