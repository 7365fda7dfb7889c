/* The markers in one ELF file, in each of the three forms that a program may give them. */
#ifndef HOOKS_MARKERS_H
#define HOOKS_MARKERS_H

#include "symbolizer/elf_file.h"

/* In the order of struct shumai_agent. */
enum marker {
	MARKER_BEGIN,
	MARKER_END,
	MARKER_REGION_BEGIN,
	MARKER_REGION_END,
	MARKER_ADD_OPS,
	MARKER_NOTE,
	MARKER_TABLE, /* all of them at once, as shumai.h imports them */
	MARKER_NAMES,
};

extern const char *const marker_names[MARKER_NAMES];

/* Addresses are the file's own. */
struct marker_definition {
	enum marker marker;
	uint64_t address;
};

struct marker_import {
	enum marker marker;
	uint64_t symbol; /* its entry in the dynamic symbol table */
	uint32_t name;	 /* as that entry has it */
	uint64_t slot;	 /* where the dynamic linker stores the function's address */
	bool only_called;
};

struct markers {
	uint64_t link;	     /* shumai.h's pointer to the agent, or 0 */
	GArray *definitions; /* an exported one comes twice */
	GArray *imports;
	bool open_windows;
	bool is_agent; /* it is what the markers lead to */
	bool removed;  /* the program had some, which were fixed to null, inlined or stripped */
};

void markers_find(struct elf_file *file, struct markers *markers);
void markers_clear(struct markers *markers);
/* Whether the file has shown no sign of markers so far. */
bool markers_may_be_lost(const struct markers *markers);
/*
 * For such a file, or its debug file: whether symbols or DWARF tell of markers that open windows.
 */
bool markers_left_a_trace(struct elf_file *debug_file);

#endif
