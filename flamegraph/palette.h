/* The colours of frames, as 0xRRGGBB. A name has the same colour in every graph. */
#ifndef FLAMEGRAPH_PALETTE_H
#define FLAMEGRAPH_PALETTE_H

#include "flamegraph/call_tree.h"

struct palette;

/* By flamegraph.pl's name for it, in any case; NULL if there is none. */
const struct palette *palette_find(const char *name);
/* All names, for a message. Free it with g_free. */
char *palette_names(void);
/* The colour as "#rrggbb", given in that form or by a background's name; else NULL. */
const char *palette_background(const char *name);

uint32_t palette_color(const struct palette *palette, const char *name, enum frame_kind kind);
/* From blue at -1, through light grey, to red at 1. */
uint32_t palette_change_color(double change);

#endif
