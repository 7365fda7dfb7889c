/* DWARF sections, gathered from wherever they lie, and libdw's view of them. */
#ifndef SYMBOLIZER_DWARF_IMAGE_H
#define SYMBOLIZER_DWARF_IMAGE_H

#include <elfutils/libdw.h>

#include "elf_file.h"

/* The sections that naming and unwinding need. */
enum dwarf_section {
	SECTION_ABBREV,
	SECTION_ADDR,
	SECTION_ALTLINK,
	SECTION_ARANGES,
	SECTION_CU_INDEX,
	SECTION_FRAME,
	SECTION_INFO,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	/* Large, and read only `with_locations`. */
	SECTION_LOC,
	SECTION_LOCLISTS,
	SECTION_COUNT,
};

/* All zeros is an empty image. */
struct dwarf_image {
	GBytes *sections[SECTION_COUNT];
	struct elf_file *frame;
	Dwarf *dwarf;
	bool with_locations; /* of variables */
};

/* Takes the sections that it lacks, those of split DWARF too. They last only as long as the file.
 */
void dwarf_image_read(struct dwarf_image *image, struct elf_file *file);
/* Sets and returns `dwarf`: NULL if the sections hold none. */
Dwarf *dwarf_image_open(struct dwarf_image *image);
void dwarf_image_clear(struct dwarf_image *image);

#endif
