#include "flamegraph/json_text.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>

void json_put_text(FILE *out, const char *text)
{
	g_autofree char *mended =
		g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
	putc_unlocked('"', out);
	for (const char *at = mended ?: text; *at; at++) {
		if (*at == '"' || *at == '\\')
			putc_unlocked('\\', out);
		if (*at == '<' || g_ascii_iscntrl(*at))
			fprintf(out, "\\u%04x", *at);
		else
			putc_unlocked(*at, out);
	}
	putc_unlocked('"', out);
}

/* Several times faster than printf, and most numbers of a profile are small and whole. */
static void put_whole(FILE *out, uint64_t number)
{
	if (number >= 10)
		put_whole(out, number / 10);
	putc_unlocked((int)('0' + number % 10), out);
}

void json_put_number(FILE *out, double number)
{
	if (number >= 0 && number < 0x1p63 && number == (double)(int64_t)number)
		put_whole(out, (uint64_t)number);
	else if (isfinite(number))
		fprintf(out, "%.9g", number);
	else
		fputs("null", out);
}
