/* A file's DWARF, ready for libdw. */
#ifndef SYMBOLIZER_DWARF_IMAGE_H
#define SYMBOLIZER_DWARF_IMAGE_H

#include <elfutils/libdw.h>

#include "elf_file.h"

struct dwarf_image {
	Dwarf *dwarf;		   /* NULL if the file has none */
	struct elf_file *inflated; /* what it reads, if the file's sections are compressed */
};

struct dwarf_image dwarf_image_open(struct elf_file *file);
void dwarf_image_clear(struct dwarf_image *image);

#endif
