#include "flamegraph/printable.h"

#include <glib.h>
#include <stdbool.h>

#define REPLACEMENT 0xfffd

char *printable(const char *text)
{
	const char *end = text;
	while (g_ascii_isprint(*end))
		end++;
	if (!*end)
		return g_strdup(text);

	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *shown = g_string_new(NULL);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool forbidden = g_unichar_iscntrl(character) || character == 0xfffe ||
				 character == 0xffff || character == 0xfeff;
		g_string_append_unichar(shown, forbidden ? REPLACEMENT : character);
	}
	return g_string_free(shown, FALSE);
}
