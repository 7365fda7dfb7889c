#include "hooks/names.h"

#include <string.h>

static bool is_word_letter(char letter)
{
	return g_ascii_isalnum(letter) || letter == '_';
}

/* Cuts the last parameter list, and the "const" or "&" behind it. */
static void cut_parameters(char *name)
{
	char *close = strrchr(name, ')');
	if (!close || strpbrk(close, ":>}."))
		return;
	int depth = 0;
	for (char *place = close; place > name; place--) {
		depth += (*place == ')') - (*place == '(');
		if (depth == 0) {
			*place = '\0';
			return;
		}
	}
}

/* Drops what stands in <> and the [abi:] tags. Rust's leading "<Type as Trait>" stays. */
static void cut_template_arguments(char *name)
{
	char *kept = name;
	int depth = 0;
	for (const char *next = name; *next; next++) {
		if (depth == 0 && g_str_has_prefix(next, "operator") && !is_word_letter(next[8])) {
			size_t length = 8 + strspn(next + 8, "<>=-*");
			memmove(kept, next, length);
			kept += length;
			next += length - 1;
		} else if ((*next == '<' && next > name) || g_str_has_prefix(next, "[abi:") ||
			   (*next == '[' && depth > 0)) {
			depth++;
		} else if (depth > 0) {
			depth -= (*next == '>' && next[-1] != '-') || *next == ']';
		} else {
			*kept++ = *next;
		}
	}
	while (kept > name && (kept[-1] == ':' || kept[-1] == ' '))
		kept--;
	*kept = '\0';
}

char *name_plain(const char *linkage_name)
{
	char *name = symbolizer_demangle(linkage_name);
	cut_parameters(name);
	cut_template_arguments(name);
	return name;
}

/* Compares from the ends, ignoring spaces. */
static enum name_match compare(const char *typed, const char *name)
{
	const char *left = typed + strlen(typed), *right = name + strlen(name);
	for (;;) {
		while (left > typed && left[-1] == ' ')
			left--;
		while (right > name && right[-1] == ' ')
			right--;
		if (left == typed)
			break;
		if (right == name || *--left != *--right)
			return MATCH_NONE;
	}
	if (right == name)
		return MATCH_WHOLE;
	return *typed && right[-1] == ':' ? MATCH_TAIL : MATCH_NONE;
}

static enum name_match match_demangled(const char *typed, const char *linkage_name)
{
	g_autofree char *name = symbolizer_demangle(linkage_name);
	enum name_match whole = compare(typed, name);
	if (g_str_has_suffix(name, " const")) {
		name[strlen(name) - strlen(" const")] = '\0';
		whole = MAX(whole, compare(typed, name));
	}
	cut_parameters(name);
	enum name_match without_parameters = compare(typed, name);
	cut_template_arguments(name);
	enum name_match plain = compare(typed, name);
	return MAX(whole, MAX(without_parameters, plain));
}

enum name_match name_match(const char *typed, const char *linkage_name)
{
	/* A cold part is entered by a jump from its function, and a thunk ends in one to it. */
	const char *cold = strstr(linkage_name, ".cold");
	if (cold && !is_word_letter(cold[5]))
		return MATCH_NONE;
	size_t length = strlen(typed);
	if (strncmp(typed, linkage_name, length) == 0) {
		const char *rest = linkage_name + length;
		if (!*rest || *rest == '@' || (*rest == '.' && g_str_has_prefix(typed, "_Z")))
			return MATCH_WHOLE;
	}
	return g_str_has_prefix(linkage_name, "_ZT") ? MATCH_NONE
						     : match_demangled(typed, linkage_name);
}

/*
 * A word that every matching linkage name contains, which spares demangling the others. Operators
 * and some of the standard library's classes are mangled as abbreviations.
 */
static char *telling_word(const char *typed)
{
	g_autofree char *name = g_strdup(typed);
	cut_parameters(name);
	cut_template_arguments(name);
	const char *word = name + strlen(name);
	while (word > name && is_word_letter(word[-1]))
		word--;
	bool abbreviated = strstr(name, "operator") || g_str_has_prefix(word, "basic_") ||
			   g_str_equal(word, "allocator");
	return g_strdup(abbreviated ? "" : word);
}

struct search {
	const char *typed;
	const char *word;
	GArray *found;
	GPtrArray *names;
};

static void add_if_named(void *context, const struct function *function)
{
	struct search *search = context;
	if (!strstr(function->linkage_name, search->word))
		return;
	struct named_function named = { *function,
					name_match(search->typed, function->linkage_name) };
	if (named.match == MATCH_NONE)
		return;
	for (guint i = 0; i < search->found->len; i++) {
		struct named_function *alias =
			&g_array_index(search->found, struct named_function, i);
		if (alias->function.address == function->address) {
			*alias = named.match > alias->match ? named : *alias;
			return;
		}
	}
	g_array_append_val(search->found, named);
}

static void add_by_offset(struct module *module, uint64_t offset, GArray *found)
{
	struct named_function named = { .match = MATCH_WHOLE };
	if (!module_function_at(module, offset, &named.function) ||
	    named.function.address != offset)
		named.function = (struct function){ .address = offset };
	named.function.indirect = false;
	g_array_append_val(found, named);
}

GArray *functions_named(struct module *module, const char *path, const char *typed)
{
	GArray *found = g_array_new(false, false, sizeof(struct named_function));
	const char *plus = strrchr(typed, '+');
	guint64 offset;
	if (plus && g_ascii_strncasecmp(plus, "+0x", 3) == 0 &&
	    g_ascii_string_to_unsigned(plus + 3, 16, 0, UINT64_MAX, &offset, NULL)) {
		g_autofree char *wanted = g_strndup(typed, plus - typed);
		g_autofree char *base = g_path_get_basename(path);
		if (g_str_equal(wanted, base) || g_str_equal(wanted, path))
			add_by_offset(module, offset, found);
		return found;
	}
	g_autofree char *word = telling_word(typed);
	module_each_function(module, add_if_named, &(struct search){ typed, word, found });
	return found;
}

/* Whether the name holds one half of the word: one typo cannot spoil both. */
static bool shares_a_half(const char *name, const char *word)
{
	size_t length = strlen(word), half = length / 2;
	g_autofree char *first = g_strndup(word, half);
	return strcasestr(name, first) || strcasestr(name, word + length - half + (half > 2));
}

static void add_if_similar(void *context, const struct function *function)
{
	struct search *search = context;
	const char *name = function->linkage_name;
	bool mangled = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
	if (g_str_has_prefix(name, "_ZT") || (mangled && !shares_a_half(name, search->word)))
		return;
	char *plain = g_str_has_prefix(search->typed, "_Z") ? g_strdup(name)
		      : strchr(search->typed, '(')	    ? symbolizer_demangle(name)
							    : name_plain(name);
	g_ptr_array_add(search->names, plain);
	const char *last = strrchr(plain, ':');
	if (last && !strpbrk(search->typed, ":("))
		g_ptr_array_add(search->names, g_strdup(last + 1));
}

void names_collect_similar(struct module *module, const char *typed, GPtrArray *names)
{
	g_autofree char *word = telling_word(typed);
	module_each_function(module, add_if_similar,
			     &(struct search){ .typed = typed, .word = word, .names = names });
}
