#include "flamegraph/palette.h"

#include "flamegraph/id_table.h"

#include <math.h>
#include <string.h>

/* The hash of a frame's name picks a colour between the two ends. All are light enough for black
 * text. */
struct ramp {
	uint32_t from, to;
};

static const struct ramp warm = { 0xf07f4f, 0xfbd25c }, sand = { 0xf6c79e, 0xfbe7b2 },
			 red = { 0xea6a62, 0xf9a79b }, green = { 0x63c172, 0xb4e48c },
			 blue = { 0x77a5ea, 0xb4d3f7 }, aqua = { 0x5cc4c4, 0xa9e6df },
			 yellow = { 0xd9c53f, 0xf5ea85 }, purple = { 0xb58be0, 0xe0bdf2 },
			 orange = { 0xe8913a, 0xf9bf74 };

struct palette {
	const char *name;
	const struct ramp *native, *inlined, *kernel, *jit;
	const char *managed_mark; /* a name that holds it is taken for JIT code */
};

static const struct palette palettes[] = {
	{ "hot", &warm, &sand, &purple, &green },
	{ "mem", &green, &green, &aqua, &green },
	{ "io", &blue, &blue, &purple, &aqua },
	{ "wakeup", &aqua, &aqua, &aqua, &aqua },
	{ "chain", &blue, &blue, &blue, &blue },
	{ "java", &red, &aqua, &orange, &green, "/" },
	{ "js", &red, &aqua, &orange, &green, ".js" },
	{ "perl", &red, &aqua, &orange, &green, "Perl" },
	{ "red", &red, &red, &red, &red },
	{ "green", &green, &green, &green, &green },
	{ "blue", &blue, &blue, &blue, &blue },
	{ "aqua", &aqua, &aqua, &aqua, &aqua },
	{ "yellow", &yellow, &yellow, &yellow, &yellow },
	{ "purple", &purple, &purple, &purple, &purple },
	{ "orange", &orange, &orange, &orange, &orange },
};

const struct palette *palette_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(palettes); i++)
		if (g_ascii_strcasecmp(name, palettes[i].name) == 0)
			return &palettes[i];
	return NULL;
}

char *palette_names(void)
{
	const char *names[G_N_ELEMENTS(palettes) + 1] = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(palettes); i++)
		names[i] = palettes[i].name;
	return g_strjoinv(", ", (char **)names);
}

const char *palette_background(const char *name)
{
	static const char *const backgrounds[][2] = {
		{ "white", "#ffffff" }, { "yellow", "#fbf8dc" }, { "blue", "#eaeffc" },
		{ "green", "#eaf6ea" }, { "grey", "#f1f1f1" },	 { "gray", "#f1f1f1" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(backgrounds); i++)
		if (g_ascii_strcasecmp(name, backgrounds[i][0]) == 0)
			return backgrounds[i][1];
	bool is_hex = name[0] == '#' && strspn(name + 1, "0123456789abcdefABCDEF") == 6 && !name[7];
	return is_hex ? name : NULL;
}

static uint32_t blend(struct ramp ramp, double share)
{
	uint32_t color = 0;
	for (int shift = 0; shift < 24; shift += 8) {
		double from = ramp.from >> shift & 0xff, to = ramp.to >> shift & 0xff;
		color |= (uint32_t)lround(from + (to - from) * share) << shift;
	}
	return color;
}

static const struct ramp *choose_ramp(const struct palette *palette, const char *name,
				      enum frame_kind kind)
{
	if (kind != FRAME_NATIVE)
		return kind == FRAME_INLINED  ? palette->inlined
		       : kind == FRAME_KERNEL ? palette->kernel
					      : palette->jit;
	if (palette->managed_mark && strstr(name, palette->managed_mark))
		return palette->jit;
	if (palette->managed_mark && strstr(name, "::"))
		return &yellow;
	return palette->native;
}

uint32_t palette_color(const struct palette *palette, const char *name, enum frame_kind kind)
{
	bool is_no_function = (name[0] == '[' && kind == FRAME_NATIVE) || !name[strspn(name, "-")];
	if (is_no_function)
		return 0xc9ccd1;
	return blend(*choose_ramp(palette, name, kind),
		     (double)(hash_mix(0, g_str_hash(name)) & 0xff) / 0xff);
}

uint32_t palette_change_color(double change)
{
	return blend((struct ramp){ 0xe9e9ec, change > 0 ? 0xf2554a : 0x5b93ee },
		     fmin(fabs(change), 1));
}
