/* What is known of each cache line: which bytes were touched, by whom, and who read whose. */
#ifndef CHARACTERIZER_MODEL_LINES_H
#define CHARACTERIZER_MODEL_LINES_H

#include "characterizer/base/shadow.h"

/* Sets of bytes are a bit for each. */
struct line {
	uint64_t touched;
	union {
		uint64_t written;
		struct shared_line *shared;
	};
	uint32_t stamp;
	uint32_t owner : 29; /* the number of the only thread's tally */
	uint32_t is_shared : 1;
	uint32_t is_dirty : 1;
	uint32_t is_absent : 1; /* from the cache, whatever its stamp: it was streamed */
};

extern struct shadow lines;

static inline struct line *line_numbered(uint64_t number)
{
	return shadow_record(&lines, number);
}

/* For a line that is not shared, and that the current thread does not own. */
void line_adopt(struct line *line);
/* The current thread accesses bytes of a shared line, by the instruction at `site`. */
void line_share(struct line *line, uint64_t number, uint64_t bytes, bool is_write, Addr site);

void lines_restamp(const uint32_t *renumbered);
/* Sends the communication, and fills in the footprints here and in the tallies. */
void lines_report(struct process_message *process);
void lines_clear(void);

#endif
