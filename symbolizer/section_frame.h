/* An ELF file that holds nothing itself, and shows libdw just the sections that we choose. */
#ifndef SYMBOLIZER_SECTION_FRAME_H
#define SYMBOLIZER_SECTION_FRAME_H

#include "elf_file.h"

struct framed_section {
	const char *name; /* NULL leaves it out */
	uint64_t address;
	struct bytes bytes; /* borrowed: they must outlast the file */
};

/* Shows the sections in this order. */
struct elf_file *section_frame_new(const struct framed_section *sections, size_t count);

#endif
