#include "flamegraph/short_name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing(const char *open)
{
	int angles = 0, others = 0;
	for (const char *c = open; (c = strpbrk(c, "<>()[]{}")); c++) {
		others += !!strchr("([{", *c) - !!strchr(")]}", *c);
		/* Inside other brackets, '<' and '>' may be operators. Rust's "->" is none. */
		if (!others)
			angles += (*c == '<') - (*c == '>' && c[-1] != '-');
		if (!angles && !others)
			return c;
	}
	return NULL;
}

/* The length of "operator<<" or its like at `c`, whose brackets are no brackets; or 0. */
static size_t operator_length(const char *name, const char *c)
{
	static const char word[] = "operator";
	if (*c != 'o' || !g_str_has_prefix(c, word) || (c > name && c[-1] != ':'))
		return 0;
	const char *sign = c + strlen(word);
	bool is_pair = g_str_has_prefix(sign, "()") || g_str_has_prefix(sign, "[]");
	return strlen(word) + (is_pair ? 2 : strspn(sign, "<>=-*"));
}

static void append_plain(GString *text, const char *name, bool enters_impl);

/* Rust writes a method's scope as <Type as Trait> or <impl Trait for Type>. This keeps Type. */
static void append_impl(GString *text, const char *open, const char *close)
{
	g_autofree char *inside = g_strndup(open + 1, close - open - 1);
	g_autoptr(GString) plain = g_string_new(NULL);
	append_plain(plain, inside, false);
	const char *type = strstr(plain->str, " for ");
	type = type ? type + strlen(" for ") : plain->str;
	type += g_str_has_prefix(type, "impl ") ? strlen("impl ") : 0;
	const char *trait = strstr(type, " as ");
	g_string_append_len(text, type, trait ? trait - type : -1);
}

/* What follows the qualifiers that may stand after parameters. */
static const char *after_qualifiers(const char *c)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
	for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
		c += g_str_has_prefix(c, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
	return c;
}

static bool ends_in_scope(const GString *text)
{
	return text->len >= 2 && g_str_equal(text->str + text->len - 2, "::");
}

/* Appends what stays of the bracketed part from `open` to `close`, and returns what follows. */
static const char *take_brackets(GString *text, const char *open, const char *close,
				 bool enters_impl)
{
	bool begins_part = !text->len || ends_in_scope(text);
	if (g_str_has_prefix(open, "(anonymous namespace)::"))
		return close + strlen(")::");
	if (*open == '<' && enters_impl && close[1] == ':' &&
	    (!text->len || g_str_has_prefix(open, "<impl "))) {
		append_impl(text, open, close);
	} else if (*open == '<' && text->len) {
		/* Rust writes f::<T>, and C++ writes operator< <T>. */
		g_string_truncate(text, text->len - (begins_part ? 2 : open[-1] == ' '));
	} else if (*open == '(' && !begins_part && !strchr(". ", open[-1])) {
		return after_qualifiers(close + 1);
	} else if (g_str_has_prefix(open, "{lambda(")) {
		g_string_append(text, "{lambda}");
	} else if (!g_str_has_prefix(open, "[abi:")) {
		g_string_append_len(text, open, close + 1 - open);
	}
	return close + 1;
}

static void append_plain(GString *text, const char *name, bool enters_impl)
{
	for (const char *c = name; *c;) {
		size_t length = operator_length(name, c);
		if (length || !strchr("<([{", *c)) {
			length = length ?: *c == ':' ? 1 : strcspn(c, ":<([{");
			g_string_append_len(text, c, (gssize)length);
			c += length;
			continue;
		}
		const char *close = closing(c);
		if (!close) {
			g_string_append(text, c);
			return;
		}
		c = take_brackets(text, c, close, enters_impl);
	}
}

char *plain_name(const char *name)
{
	if (!strpbrk(name, "<([{"))
		return g_strdup(name);
	GString *text = g_string_new(NULL);
	append_plain(text, name, true);
	g_string_replace(text, "}::operator()", "}", 0);
	return g_string_free(text->len ? text : g_string_assign(text, name), false);
}

static size_t characters_in(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

char *short_name(const char *name, size_t width)
{
	if (characters_in(name) <= width)
		return g_strdup(name);
	g_autofree char *plain = plain_name(name);
	const char *start = plain, *next;
	size_t length = characters_in(plain);
	while (length > width && (next = strstr(start, "::")) && next[2] && next[2] != '{' &&
	       !g_str_has_prefix(start, "operator "))
		for (; start < next + 2; start++)
			length -= (*start & 0xc0) != 0x80;
	return g_strdup(start);
}
