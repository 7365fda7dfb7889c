#include "base/quoting.h"

#include "base/error.h"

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

/* The first character outside quotes with which a shell would pipe, redirect or end the command. */
static char find_operator(const char *line)
{
	char quote = 0;
	for (const char *at = line; *at; at++) {
		if (*at == '\\' && quote != '\'' && at[1])
			at++;
		else if (quote)
			quote = *at == quote ? 0 : quote;
		else if (*at == '\'' || *at == '"')
			quote = *at;
		else if (strchr("|&;<>", *at))
			return *at;
	}
	return 0;
}

GStrv command_line_split(const char *line, GError **error)
{
	GStrv words = NULL;
	g_autoptr(GError) problem = NULL;
	char found = find_operator(line);
	if (found)
		(void)FAIL(error,
			   "no shell runs this command, so its \"%c\" would do nothing; "
			   "quote it, or write sh -c '...'",
			   found);
	else if (!g_shell_parse_argv(line, NULL, &words, &problem))
		(void)FAIL(error, "%s",
			   problem->code == G_SHELL_ERROR_EMPTY_STRING
				   ? "the command is empty; name a program"
				   : "a quote or backslash is left open; close it");
	return words;
}
