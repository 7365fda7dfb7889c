/* Flamegraphs as interactive SVG. */
#ifndef FLAMEGRAPH_SVG_H
#define FLAMEGRAPH_SVG_H

#include "flamegraph/call_tree.h"

#include <stdio.h>

/* Past this many frames, the narrowest are left out, and the picture says so. */
#define SVG_MAX_FRAMES 50000
/* Pixels to the left and to the right of the frames. */
#define SVG_MARGIN 10

/* A member that is 0 or NULL has its default. Texts may be any bytes. */
struct svg_options {
	const char *title, *subtitle;
	const char *count_name;
	const char *name_type;
	const char *colors;	/* a palette: "hot"; "io" suits waits, "mem" bytes */
	const char *background; /* "#rrggbb" */
	const char *font;
	const char *search; /* a pattern that is highlighted from the start */
	const char *notes;  /* kept in the file, not drawn */
	int width, frame_height;
	double font_size;
	double font_width;  /* of a character, as a share of the size */
	double min_width;   /* in pixels; narrower frames are left out */
	double total;	    /* the weight that the full width stands for, if more than the tree's */
	double factor;	    /* scales the counts that are shown */
	gboolean inverted;  /* the root at the top */
	gboolean negate;    /* in a difference, growth is blue */
	gboolean of_before; /* changes are shares of the earlier profile, not of the full width */
};

#define SVG_DEFAULTS                                                                               \
	{                                                                                          \
		.count_name = "samples", .name_type = "Function:", .colors = "hot",                \
		.background = "#ffffff", .font = "Verdana, DejaVu Sans, sans-serif",               \
		.width = 1200, .frame_height = 16, .font_size = 12, .font_width = 0.59,            \
		.min_width = 0.1, .factor = 1                                                      \
	}

/* An empty tree gives a picture that says so. */
void svg_write(const struct call_tree *tree, const struct svg_options *options, FILE *out);

/*
 * Widths follow `after`. A frame is red where its own weight is above that in `before` times
 * `before_scale`, and blue where it is below.
 */
void svg_write_difference(const struct call_tree *before, double before_scale,
			  const struct call_tree *after, const struct svg_options *options,
			  FILE *out);

#endif
