/*
 * The source lines of one compilation unit. libdw would expand the unit's line program into a table
 * twenty times its size. This keeps a few points from which the program can be run on to an
 * address.
 */
#ifndef SYMBOLIZER_SOURCE_LINES_H
#define SYMBOLIZER_SOURCE_LINES_H

#include "dwarf_image.h"
#include "module.h"

/* `unit` is a top entry in `image`. A unit with a damaged program, or with none, has no lines. */
struct source_lines *source_lines_new(struct module *module, const struct dwarf_image *image,
				      Dwarf_Die *unit);
void source_lines_free(struct source_lines *table);

/* The whole path of the file with this number, or NULL. It lives as long as the symbolizer. */
const char *source_lines_path(struct source_lines *table, uint64_t number);
/* Sets the frame's file and line, if the table has the address. */
void source_lines_place(struct source_lines *table, uint64_t address, struct frame *frame);

#endif
