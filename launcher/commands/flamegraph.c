#include "base/error.h"
#include "commands/command.h"
#include "flamegraph/folded.h"
#include "flamegraph/palette.h"
#include "flamegraph/svg.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static struct svg_options svg = SVG_DEFAULTS;
static const char *min_width, *background = "white";
static gboolean reverse, normalize, always_so;

static const GOptionEntry options[] = {
	{ "title", 0, 0, G_OPTION_ARG_STRING, &svg.title, "The heading", "TEXT" },
	{ "subtitle", 0, 0, G_OPTION_ARG_STRING, &svg.subtitle, "A second line of heading",
	  "TEXT" },
	{ "width", 0, 0, G_OPTION_ARG_INT, &svg.width, "Of the picture (1200)", "PIXELS" },
	{ "height", 0, 0, G_OPTION_ARG_INT, &svg.frame_height, "Of a frame (16)", "PIXELS" },
	{ "minwidth", 0, 0, G_OPTION_ARG_STRING, &min_width,
	  "Leave out narrower frames (0.1); with %, a share of the width", "PIXELS" },
	{ "fonttype", 0, 0, G_OPTION_ARG_STRING, &svg.font, "The font (Verdana)", "NAME" },
	{ "fontsize", 0, 0, G_OPTION_ARG_DOUBLE, &svg.font_size, "Its size (12)", "PIXELS" },
	{ "fontwidth", 0, 0, G_OPTION_ARG_DOUBLE, &svg.font_width,
	  "A character's width, as a share of the size (0.59)", "SHARE" },
	{ "countname", 0, 0, G_OPTION_ARG_STRING, &svg.count_name, "What is counted (samples)",
	  "TEXT" },
	{ "nametype", 0, 0, G_OPTION_ARG_STRING, &svg.name_type, "What the frames are (Function:)",
	  "TEXT" },
	{ "colors", 0, 0, G_OPTION_ARG_STRING, &svg.colors,
	  "hot, mem, io, java, js, red and others (hot)", "PALETTE" },
	{ "color", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &svg.colors },
	{ "bgcolors", 0, 0, G_OPTION_ARG_STRING, &background,
	  "white, yellow, blue, green, grey or #rrggbb", "COLOR" },
	{ "bgcolor", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &background },
	{ "total", 0, 0, G_OPTION_ARG_DOUBLE, &svg.total, "The count that fills the width", "N" },
	{ "factor", 0, 0, G_OPTION_ARG_DOUBLE, &svg.factor, "Multiply the counts shown", "N" },
	{ "reverse", 0, 0, G_OPTION_ARG_NONE, &reverse, "Merge stacks from the leaf" },
	{ "inverted", 0, 0, G_OPTION_ARG_NONE, &svg.inverted, "Put the root at the top" },
	{ "negate", 0, 0, G_OPTION_ARG_NONE, &svg.negate, "In a difference, draw growth blue" },
	{ "normalize", 0, 0, G_OPTION_ARG_NONE, &normalize,
	  "In a difference, scale the first column to the second's total" },
	{ "search", 0, 0, G_OPTION_ARG_STRING, &svg.search, "Highlight these frames on opening",
	  "REGEX" },
	{ "notes", 0, 0, G_OPTION_ARG_STRING, &svg.notes,
	  "Keep this in the file, without drawing it", "TEXT" },
	/* flamegraph.pl needs these to give a name the same colour every time. */
	{ "hash", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &always_so },
	{ "cp", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &always_so },
	{ 0 },
};

static bool in_range(const char *option, double value, double low, double high, GError **error)
{
	return (value >= low && value <= high) ||
	       FAIL(error, "--%s must be from %g to %g", option, low, high);
}

static bool take_min_width(GError **error)
{
	if (!min_width)
		return true;
	char *end;
	double number = g_ascii_strtod(min_width, &end);
	if (end == min_width || (*end && strcmp(end, "%") != 0) || !(number >= 0))
		return FAIL(error, "--minwidth takes pixels, as in 0.5, or a share, as in 1%%");
	/* To the drawing, 0 asks for the default. */
	svg.min_width = fmax(*end ? number / 100 * (svg.width - 2 * SVG_MARGIN) : number, DBL_MIN);
	return true;
}

static bool take_colors(GError **error)
{
	if (!palette_find(svg.colors)) {
		g_autofree char *names = palette_names();
		return FAIL(error, "--colors must be one of %s", names);
	}
	svg.background = palette_background(background);
	return svg.background ||
	       FAIL(error, "--bgcolors must be white, yellow, blue, green, grey or #rrggbb");
}

static bool check_options(GError **error)
{
	return in_range("width", svg.width, 100, 1e6, error) &&
	       in_range("height", svg.frame_height, 2, 1000, error) &&
	       in_range("fontsize", svg.font_size, 1, 1000, error) &&
	       in_range("fontwidth", svg.font_width, 0.1, 10, error) &&
	       in_range("total", svg.total, 0, 1e30, error) &&
	       in_range("factor", svg.factor, 1e-30, 1e30, error) && take_min_width(error) &&
	       take_colors(error);
}

static struct folded *read_input(const char *path, GError **error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct folded *folded = NULL;
	if (descriptor < 0)
		(void)FAIL(error, "%s", g_strerror(errno));
	else
		folded = folded_read(descriptor, error);
	if (descriptor > STDIN_FILENO)
		close(descriptor);
	if (!folded)
		g_prefix_error(error, "%s: ", is_stdin ? "standard input" : path);
	return folded;
}

static void reverse_tree(struct call_tree **tree)
{
	g_autoptr(CallTree) forward = *tree;
	*tree = forward ? call_tree_reversed(forward) : NULL;
}

static bool draw(int argc, char **argv, GError **error)
{
	if (argc > 2)
		return FAIL(error, "flamegraph takes one file; join several with cat");
	if (argc < 2 && isatty(STDIN_FILENO))
		return FAIL(error, "name a file of folded stacks, or pipe them in");
	if (!check_options(error))
		return false;
	g_autoptr(Folded) folded = read_input(argc == 2 ? argv[1] : "-", error);
	if (!folded)
		return false;
	for (guint i = 0; i < folded->warnings->len; i++)
		fprintf(stderr, "shumai-exec: %s\n", (const char *)folded->warnings->pdata[i]);
	if (svg.total && svg.total < call_tree_total(folded->tree))
		return FAIL(error, "--total is less than the counts, which add up to %.15g",
			    call_tree_total(folded->tree));
	if (reverse) {
		reverse_tree(&folded->tree);
		reverse_tree(&folded->before);
	}
	double scale = 1;
	if (normalize && folded->before && call_tree_total(folded->before))
		scale = call_tree_total(folded->tree) / call_tree_total(folded->before);
	svg_write_difference(folded->before, scale, folded->tree, &svg, stdout);
	return true;
}

static int run(int argc, char **argv, GError **error)
{
	return draw(argc, argv, error) ? 0 : EXIT_OUR_ERROR;
}

static const struct command flamegraph = {
	.name = "flamegraph",
	.operands = "[OPTIONS] [FILE]",
	.summary = "Draw folded stacks as an interactive SVG, with flamegraph.pl's options",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(flamegraph);
