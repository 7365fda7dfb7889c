#include "plan/quoting.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

char *quote_for_shell(const char *const *words)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
	GString *line = g_string_new(NULL);
	for (; *words; words++) {
		bool is_plain = **words && !(*words)[strspn(*words, plain)];
		g_autofree char *word = is_plain ? g_strdup(*words) : g_shell_quote(*words);
		g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
	}
	return g_string_free(line, false);
}
