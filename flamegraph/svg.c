#include "flamegraph/svg.h"

#include "flamegraph/outline.h"
#include "flamegraph/palette.h"
#include "flamegraph/printable.h"
#include "flamegraph/short_name.h"

#include <math.h>
#include <string.h>

static const unsigned char script[] = {
#include "flamegraph/svg_script.js.inc"
	0
};

enum {
	LABEL_INDENT = 3,
	/* A longer name is cut in its frames' tooltips, and stands whole only once. */
	MAX_NAME_CHARACTERS = 1000,
	LOST_NAME_CHARACTERS = 24,
};

struct drawing {
	FILE *out;
	struct svg_options options; /* with defaults, and count_name escaped */
	const struct outline *outline;
	bool is_difference;
	double full_weight, pixels_per_weight;
	double largest_change;
	double whole_of_changes;
	double top, bottom, height; /* of the frames, and of the picture */
};

/* A label, ready for every frame that shows it. */
struct caption {
	const char *name;
	char *escaped;
	char *plain; /* escaped, for the script; NULL if it is the name itself */
	long characters;
	uint32_t color;
	uint32_t whole_name; /* the number of its element, if the name is cut; else 0 */
};

static struct svg_options with_defaults(struct svg_options options)
{
	static const struct svg_options defaults = SVG_DEFAULTS;
	options.title = options.title ?: options.inverted ? "Icicle Graph" : "Flame Graph";
	options.count_name = options.count_name ?: defaults.count_name;
	options.name_type = options.name_type ?: defaults.name_type;
	options.colors = options.colors ?: defaults.colors;
	options.background = options.background ?: defaults.background;
	options.font = options.font ?: defaults.font;
	options.width = options.width ?: defaults.width;
	options.frame_height = options.frame_height ?: defaults.frame_height;
	options.font_size = options.font_size ?: defaults.font_size;
	options.font_width = options.font_width ?: defaults.font_width;
	options.min_width = options.min_width ?: defaults.min_width;
	options.factor = options.factor ?: defaults.factor;
	return options;
}

static char *escape(const char *text)
{
	g_autofree char *shown = printable(text ?: "");
	return g_markup_escape_text(shown, -1);
}

static void put_text(FILE *out, const char *before, const char *text, const char *after)
{
	g_autofree char *escaped = escape(text);
	fprintf(out, "%s%s%s", before, escaped, after);
}

/* Appends `scaled` / 10^decimals. printf would take most of the time of a large picture. */
static void append_fixed(GString *text, uint64_t scaled, int decimals, bool grouped)
{
	char digits[32], *at = digits + sizeof(digits);
	for (int place = -decimals; scaled || place <= 0; place++, scaled /= 10) {
		if (place == 0 && decimals)
			*--at = '.';
		else if (grouped && place > 0 && place % 3 == 0)
			*--at = ',';
		*--at = (char)('0' + scaled % 10);
	}
	g_string_append_len(text, at, digits + sizeof(digits) - at);
}

static void append_hundredths(GString *text, const char *before, double number)
{
	g_string_append(text, before);
	append_fixed(text, (uint64_t)fmin(number * 100 + 0.5, 1e19), 2, false);
}

static void append_count(GString *text, const char *before, double count)
{
	g_string_append(text, before);
	if (count < 1e19 && (count >= 100 || count == floor(count)))
		append_fixed(text, (uint64_t)(count + 0.5), 0, true);
	else
		g_string_append_printf(text, "%.3g", count);
}

static void append_change(GString *text, const struct drawing *drawing, const char *what,
			  double change)
{
	g_string_append(text, what);
	append_hundredths(text, change < 0 ? "-" : "+",
			  100 * fabs(change) / drawing->whole_of_changes);
	g_string_append_c(text, '%');
}

static void append_tooltip(GString *text, const struct drawing *drawing,
			   const struct outline_row *row, const struct caption *caption)
{
	g_string_append(text, "<title>");
	g_string_append(text, caption->escaped);
	append_count(text, " (", row->total * drawing->options.factor);
	g_string_append_c(text, ' ');
	g_string_append(text, drawing->options.count_name);
	append_hundredths(text, ", ", 100 * row->total / drawing->full_weight);
	g_string_append_c(text, '%');
	if (drawing->is_difference) {
		append_change(text, drawing, "; ", row->self - row->self_before);
		append_change(text, drawing, " itself, ", row->total - row->total_before);
		g_string_append(text, " with callees");
	}
	g_string_append(text, ")</title>");
}

static void append_label(GString *text, const struct drawing *drawing,
			 const struct caption *caption, double x, double y, double width)
{
	const struct svg_options *options = &drawing->options;
	long room = (long)((width - LABEL_INDENT) / (options->font_size * options->font_width));
	if (room < MIN(3, caption->characters))
		return;
	append_hundredths(text, "<text x=\"", x + LABEL_INDENT);
	append_hundredths(text, "\" y=\"",
			  y + (options->frame_height - 1) / 2.0 + 0.35 * options->font_size);
	g_string_append(text, "\">");
	if (caption->characters <= room) {
		g_string_append(text, caption->escaped);
	} else {
		g_autofree char *name = short_name(caption->name, room);
		bool fits = g_utf8_strlen(name, -1) <= room;
		g_autofree char *start = g_markup_escape_text(
			name, fits ? -1 : g_utf8_offset_to_pointer(name, room - 2) - name);
		g_string_append(text, start);
		g_string_append(text, fits ? "" : "..");
	}
	g_string_append(text, "</text>");
}

static uint32_t frame_color(const struct drawing *drawing, const struct outline_row *row,
			    const struct caption *caption)
{
	if (!drawing->is_difference)
		return caption->color;
	double change = (row->self - row->self_before) / drawing->largest_change;
	return palette_change_color(drawing->options.negate ? -change : change);
}

/* The script lays frames out anew from their order, depth and share of the full width. */
static void put_frame(GString *text, const struct drawing *drawing, const struct outline_row *row,
		      const struct caption *caption, double offset)
{
	double height = drawing->options.frame_height;
	double x = SVG_MARGIN + offset * drawing->pixels_per_weight;
	double y = drawing->options.inverted ? drawing->top + row->depth * height
					     : drawing->bottom - (row->depth + 1) * height;
	double width = row->total * drawing->pixels_per_weight;

	g_string_assign(text, "<g data-at=\"");
	append_fixed(text, row->depth, 0, false);
	g_string_append_c(text, ' ');
	append_fixed(text, (uint64_t)(row->total / drawing->full_weight * 1e9 + 0.5), 0, false);
	if (caption->whole_name)
		g_string_append_printf(text, "\" data-name=\"name-%u", caption->whole_name);
	if (caption->plain)
		g_string_append(g_string_append(text, "\" data-plain=\""), caption->plain);
	g_string_append(text, "\">");
	append_tooltip(text, drawing, row, caption);
	append_hundredths(text, "<rect x=\"", x);
	append_hundredths(text, "\" y=\"", y);
	append_hundredths(text, "\" width=\"", width);
	g_string_append(text, "\" height=\"");
	append_fixed(text, drawing->options.frame_height - 1, 0, false);
	g_string_append(text, "\" fill=\"#");
	for (uint32_t color = frame_color(drawing, row, caption), digit = 6; digit--;)
		g_string_append_c(text, "0123456789abcdef"[color >> 4 * digit & 15]);
	g_string_append(text, "\"/>");
	append_label(text, drawing, caption, x, y, width);
	g_string_append(text, "</g>\n");
	fwrite(text->str, 1, text->len, drawing->out);
}

static struct caption make_caption(const struct outline_label *label, const struct palette *palette)
{
	struct caption caption = { .name = label->name,
				   .characters = g_utf8_strlen(label->name, -1),
				   .color = palette_color(palette, label->name, label->kind) };
	if (caption.characters <= MAX_NAME_CHARACTERS) {
		caption.escaped = g_markup_escape_text(label->name, -1);
	} else {
		g_autofree char *start = g_utf8_substring(label->name, 0, MAX_NAME_CHARACTERS);
		caption.escaped = g_markup_printf_escaped("%s..", start);
	}
	g_autofree char *plain = plain_name(label->name);
	if (!g_str_equal(plain, label->name) && strlen(plain) <= MAX_NAME_CHARACTERS)
		caption.plain = g_markup_escape_text(plain, -1);
	return caption;
}

static void put_frames(const struct drawing *drawing)
{
	const struct outline *outline = drawing->outline;
	const struct palette *palette = palette_find(drawing->options.colors);
	g_autofree struct caption *captions = g_new(struct caption, outline->label_count);
	for (uint32_t i = 0; i < outline->label_count; i++) {
		captions[i] = make_caption(&outline->labels[i], palette);
		if (captions[i].characters <= MAX_NAME_CHARACTERS)
			continue;
		captions[i].whole_name = i + 1;
		fprintf(drawing->out, "<metadata id=\"name-%u\">", captions[i].whole_name);
		put_text(drawing->out, "", captions[i].name, "</metadata>\n");
	}

	g_autoptr(GString) text = g_string_new(NULL);
	fputs("<g id=\"frames\">\n", drawing->out);
	put_frame(text, drawing,
		  &(struct outline_row){ .total = outline->total,
					 .total_before = outline->total_before },
		  &(struct caption){ "all", "all", NULL, 3, palette_change_color(0) }, 0);
	g_autofree double *offset_at_depth = g_new0(double, outline->depth + 2);
	for (uint32_t i = 0; i < outline->row_count; i++) {
		const struct outline_row *row = &outline->rows[i];
		double *offset = &offset_at_depth[row->depth];
		put_frame(text, drawing, row, &captions[row->label], *offset);
		offset[1] = offset[0];
		offset[0] += row->total;
	}
	fputs("</g>\n", drawing->out);
	for (uint32_t i = 0; i < outline->label_count; i++) {
		g_free(captions[i].escaped);
		g_free(captions[i].plain);
	}
}

static void put_opening(const struct drawing *drawing)
{
	const struct svg_options *options = &drawing->options;
	FILE *out = drawing->out;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
		"viewBox=\"0 0 %d %.0f\" font-size=\"%g\" data-character-width=\"%g\"",
		options->width, drawing->height, options->width, drawing->height,
		options->font_size, options->font_size * options->font_width);
	put_text(out, " font-family=\"", options->font, "\"");
	if (drawing->outline->left_out)
		fputs(" data-incomplete=\"\"", out);
	fprintf(out, " data-count-name=\"%s\"", options->count_name);
	put_text(out, " data-name-type=\"", options->name_type, "\"");
	put_text(out, " data-search=\"", options->search, "\">\n");
	if (options->notes)
		put_text(out, "<desc>", options->notes, "</desc>\n");
	fputs("<style>#frames g, .button { cursor: pointer } #frames text { pointer-events: none "
	      "}\n"
	      "#frames g:hover rect { stroke: #000; stroke-width: 0.5 } .caller { opacity: 0.5 }\n"
	      "#frames rect { rx: 2px } .button { fill: #0b62a4 }\n"
	      ".match rect { fill: #ee82e6 } .hidden { display: none }</style>\n",
	      out);
	put_text(out, "<rect width=\"100%\" height=\"100%\" fill=\"", options->background,
		 "\"/>\n");
}

/* Leaves the element open for its text. */
static void open_line(const struct drawing *drawing, const char *anchor, double y,
		      const char *attributes)
{
	int width = drawing->options.width;
	int x = *anchor == 's' ? SVG_MARGIN : *anchor == 'm' ? width / 2 : width - SVG_MARGIN;
	fprintf(drawing->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"%s\" %s>", x, y, anchor,
		attributes);
}

static void put_heading(const struct drawing *drawing)
{
	const struct svg_options *options = &drawing->options;
	double line = options->font_size * 2;
	open_line(drawing, "middle", line, "id=\"title\" font-size=\"140%\"");
	put_text(drawing->out, "", options->title, "</text>\n");
	if (options->subtitle) {
		open_line(drawing, "middle", line * 1.75, "id=\"subtitle\" fill=\"#555\"");
		put_text(drawing->out, "", options->subtitle, "</text>\n");
	}
}

/* The script gives the buttons their text, so a viewer without scripts shows no dead buttons. */
static void put_buttons(const struct drawing *drawing)
{
	double size = drawing->options.font_size;
	double beside_root = drawing->options.inverted ? 2 * size : drawing->bottom + 4.5 * size;
	open_line(drawing, "start", beside_root, "id=\"unzoom\" class=\"button\"");
	fputs("</text>\n", drawing->out);
	open_line(drawing, "end", beside_root, "id=\"search\" class=\"button\"");
	fputs("</text>\n", drawing->out);
}

/* Frames that are gone have no width to be drawn in. */
static void put_losses(const struct drawing *drawing)
{
	const struct outline *outline = drawing->outline;
	g_autoptr(GString) text = g_string_new(NULL);
	append_hundredths(text, "", 100 * outline->vanished / outline->total_before);
	g_string_append(text, "% of the earlier profile was in frames that are gone");
	for (int i = 0; i < OUTLINE_LOSSES && outline->losses[i].name; i++) {
		g_autofree char *name = short_name(outline->losses[i].name, LOST_NAME_CHARACTERS);
		g_string_append_printf(text, "%s %s", i ? "," : ":", name);
		append_hundredths(text, " ",
				  100 * outline->losses[i].total_before / outline->total_before);
		g_string_append_c(text, '%');
	}
	open_line(drawing, "start", drawing->bottom + 6 * drawing->options.font_size,
		  "id=\"gone\" fill=\"#555\"");
	put_text(drawing->out, "", text->str, ".</text>\n");
}

static void put_footer(const struct drawing *drawing)
{
	const struct outline *outline = drawing->outline;
	double line = drawing->options.font_size * 1.5;
	open_line(drawing, "start", drawing->bottom + line, "id=\"details\"");
	fputs("</text>\n", drawing->out);
	open_line(drawing, "end", drawing->bottom + 2 * line, "id=\"matched\"");
	fputs("</text>\n", drawing->out);

	g_autoptr(GString) note = g_string_new(NULL);
	if (drawing->is_difference)
		g_string_append_printf(note, "%s. Changes are shares of the %s profile. ",
				       drawing->options.negate ? "Blue grew, red shrank"
							       : "Red grew, blue shrank",
				       drawing->options.of_before ? "earlier" : "later");
	if (outline->vanished)
		put_losses(drawing);
	if (outline->left_out) {
		append_count(note, "Frames too small to draw: ", outline->left_out);
		g_string_append_c(note, '.');
	}
	open_line(drawing, "start", drawing->bottom + 2 * line, "id=\"note\" fill=\"#555\"");
	fprintf(drawing->out, "%s</text>\n", note->str);
}

static void lay_out(struct drawing *drawing)
{
	const struct svg_options *options = &drawing->options;
	const struct outline *outline = drawing->outline;
	drawing->top = options->font_size * (options->subtitle ? 4.5 : 3);
	drawing->bottom = drawing->top + (outline->depth + 1.0) * options->frame_height;
	drawing->height =
		ceil(drawing->bottom + options->font_size * (outline->vanished ? 6.75 : 5.25));
	drawing->whole_of_changes =
		options->of_before ? fmax(outline->total_before, 1e-300) : drawing->full_weight;
	drawing->largest_change = DBL_MIN;
	for (uint32_t i = 0; i < outline->row_count; i++)
		drawing->largest_change =
			fmax(drawing->largest_change,
			     fabs(outline->rows[i].self - outline->rows[i].self_before));
}

void svg_write_difference(const struct call_tree *before, double before_scale,
			  const struct call_tree *after, const struct svg_options *options,
			  FILE *out)
{
	struct drawing drawing = { out, with_defaults(*options), .is_difference = before };
	g_autofree char *count_name = escape(drawing.options.count_name);
	drawing.options.count_name = count_name;
	drawing.full_weight = fmax(fmax(call_tree_total(after), options->total), 1e-300);
	drawing.pixels_per_weight = (drawing.options.width - 2 * SVG_MARGIN) / drawing.full_weight;

	struct outline_request request = { before, before_scale,
					   drawing.options.min_width / drawing.pixels_per_weight,
					   SVG_MAX_FRAMES };
	g_autoptr(Outline) outline = outline_new(after, &request);
	drawing.outline = outline;
	lay_out(&drawing);

	put_opening(&drawing);
	put_heading(&drawing);
	put_footer(&drawing);
	if (outline->total) {
		put_buttons(&drawing);
		put_frames(&drawing);
		fprintf(out, "<script><![CDATA[\n%s]]></script>\n", script);
	} else {
		open_line(&drawing, "middle", drawing.bottom, "");
		fprintf(out, "No %s were recorded.</text>\n", count_name);
	}
	fputs("</svg>\n", out);
}

void svg_write(const struct call_tree *tree, const struct svg_options *options, FILE *out)
{
	svg_write_difference(NULL, 0, tree, options, out);
}
