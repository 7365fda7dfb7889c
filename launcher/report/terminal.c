#include "report/terminal.h"

#include "flamegraph/printable.h"
#include "flamegraph/short_name.h"

static int columns_of(const char *c)
{
	gunichar character = g_utf8_get_char(c);
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int terminal_width_of(const char *text)
{
	int width = 0;
	for (const char *c = text; *c; c = g_utf8_next_char(c))
		width += columns_of(c);
	return width;
}

char *terminal_text_within(const char *bytes, int width)
{
	g_autofree char *text = printable(bytes ? bytes : "?");
	if (terminal_width_of(text) <= width)
		return g_steal_pointer(&text);
	char *end = text;
	while (*end && (width -= columns_of(end)) > 0)
		end = g_utf8_next_char(end);
	*end = '\0';
	return g_strconcat(text, "…", NULL);
}

char *terminal_name_within(const char *name, int width)
{
	g_autofree char *shortened = short_name(name ?: "?", width);
	return terminal_text_within(shortened, width);
}

void terminal_print(FILE *file, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *bytes = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *text = printable(bytes);
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

	g_autoptr(GString) lines = g_string_new(NULL);
	int column = 0;
	for (char **word = words; *word; word++) {
		int width = terminal_width_of(*word);
		if (word != words && column + 1 + width > TERMINAL_WIDTH &&
		    width < TERMINAL_WIDTH) {
			g_string_append(lines, "\n   ");
			column = 3;
		}
		g_string_append_printf(lines, "%s%s", word == words ? "" : " ", *word);
		column += width + (word != words);
	}
	fprintf(file, "%s\n", lines->str);
}
