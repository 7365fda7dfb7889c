/* What it takes to name a contended line and its users. It is gathered while the process lives. */
#ifndef METERS_SHARING_NOTES_H
#define METERS_SHARING_NOTES_H

#include "meters/heap_origin.h"
#include "meters/samples.h"
#include "symbolizer/accesses.h"
#include "symbolizer/data_names.h"

enum {
	MOST_LINE_FIELDS = 8,
	MOST_LINE_SITES = 12,
	SITE_DEPTH = 6,
};

/* Some bytes of the line that one instruction uses. */
struct line_field {
	uint64_t address; /* in the first process that was seen to use them */
	unsigned size;
	unsigned uses;
	struct data_location location; /* without a module unless they are static */
	struct heap_origin origin;     /* of size 0 if no allocation is known */
	struct frame_values *values;   /* NULL if they are static */
};

/* An instruction that uses the line, and its nearest callers. */
struct line_site {
	location_t locations[SITE_DEPTH];
	unsigned depth;
	bool writes;
	double weight;
};

struct line_notes {
	unsigned field_count, site_count;
	struct line_field fields[MOST_LINE_FIELDS];
	struct line_site sites[MOST_LINE_SITES];
};

/* One access of a sample, by the instruction at `pc`. */
struct noted_access {
	struct process *process;
	const struct sample *sample;
	uint64_t pc;
	struct memory_access access;
};

void line_notes_add(struct line_notes *notes, struct samples *samples,
		    const struct noted_access *noted);
void line_notes_free(void *notes);

#endif
