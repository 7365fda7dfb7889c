#include "plan/config_file.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	MAX_CONFIG_MIB = 4,
	SHOWN_LINE_LENGTH = 160,
};

/* The usual causes of toml++'s errors. The first row whose text occurs in the error applies. */
static const struct {
	const char *in_line, *in_message, *remedy;
} remedies[] = {
	{ "“", "", "use straight quotes (\") for text" },
	{ "‘", "", "use straight quotes (') for text" },
	{ "\xc2\xa0", "", "replace the no-break space by a plain one" },
	{ "\r", "", "lines must end in LF or CRLF, not in CR alone; save the file so" },
	{ "```", "", "remove this Markdown fence" },
	{ "\\", "escape", "put text with backslashes in single quotes: '\\d+'" },
	{ "[", "redefine", "write [[name]] for several benchmarks of one name" },
	{ "", "redefine", "keep one of the two" },
	{ "", "nested value depth", "no key takes a value nested so deeply" },
	{ "", "leading zeroes",
	  "drop the leading zeros, or put the number in quotes to keep them" },
	{ "", "boolean", "write true and false in lower case, and other words in quotes" },
	{ "", "dots at most", "an array may span lines" },
	{ "", "", "write KEY = VALUE, with text in quotes and lists in brackets" },
};

static bool read_limited(const char *path, GString *text, GError **error)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return FAIL(error, "cannot open the config %s: %s", path, g_strerror(errno));
	char block[1 << 14];
	size_t size;
	while (text->len <= MAX_CONFIG_MIB << 20 && !feof(file) && !ferror(file) &&
	       (size = fread(block, 1, sizeof(block), file)))
		g_string_append_len(text, block, size);
	int problem = ferror(file) ? errno : 0;
	fclose(file);
	if (problem)
		return FAIL(error, "cannot read the config %s: %s", path, g_strerror(problem));
	if (text->len > MAX_CONFIG_MIB << 20)
		return FAIL(error, "%s: a config may have %d MiB at most; split it", path,
			    MAX_CONFIG_MIB);
	return true;
}

static bool check_encoding(const char *path, const GString *text, GError **error)
{
	const char *end;
	if (g_utf8_validate_len(text->str, text->len, &end))
		return true;
	unsigned line = 1;
	for (const char *at = text->str; at < end; at++)
		line += *at == '\n';
	return FAIL(error,
		    "%s: line %u: this is not UTF-8 text (is it UTF-16 or Latin-1?); "
		    "save the file as UTF-8",
		    path, line);
}

char *config_file_read(const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	if (!read_limited(path, text, error) || !check_encoding(path, text, error))
		return NULL;
	while (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
		g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
	return g_string_free(g_steal_pointer(&text), false);
}

static char *line_of(const char *text, guint64 number)
{
	for (const char *end; number > 1 && (end = strchr(text, '\n')); number--)
		text = end + 1;
	return g_strstrip(g_strndup(text, MIN(strcspn(text, "\n"), SHOWN_LINE_LENGTH)));
}

struct toml_node *config_file_parse(const char *path, const char *text, GError **error)
{
	g_autoptr(GError) problem = NULL;
	struct toml_node *root = toml_parse(text, &problem);
	if (root)
		return root;

	const char *message = problem->message;
	g_autofree char *line =
		line_of(text, g_ascii_strtoull(message + strlen("line "), NULL, 10));
	size_t row = 0;
	while (!strstr(line, remedies[row].in_line) || !strstr(message, remedies[row].in_message))
		row++;
	(void)FAIL(error, "%s: %s; %s%s%s", path, message, remedies[row].remedy,
		   *line ? "\n    " : "", line);
	return NULL;
}
