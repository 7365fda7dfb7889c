/* Between a command's words and one line of text, by a shell's rules. */
#ifndef BASE_QUOTING_H
#define BASE_QUOTING_H

#include <glib.h>

/* The words, up to a NULL, as one line; only those that need it are quoted. */
char *quote_for_shell(const char *const *words);

/* At least one word. Nothing is expanded, and an operator such as | is refused. */
GStrv command_line_split(const char *line, GError **error);

#endif
