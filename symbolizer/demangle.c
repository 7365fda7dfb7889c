/* From linkage names to the names that frames show. */
#include <libiberty/demangle.h>
#include <string.h>

#include "symbolizer.h"

/* What compilers append to the copies and parts that they make of one source function. */
static const char *const copy_suffixes[] = {
	"cold", "constprop",   "isra",	 "llvm",   "localalias", "lto_priv",
	"part", "specialized", "__part", "__uniq", NULL,
};

/* Cuts ".isra.0.cold" and its like, but leaves "._omp_fn.0", which is another function. */
static void cut_copy_suffixes(char *name)
{
	for (char *end = name + strlen(name), *dot;
	     (dot = memrchr(name, '.', end - name)) && dot > name; end = dot) {
		g_autofree char *word = g_strndup(dot + 1, end - dot - 1);
		if (g_strv_contains(copy_suffixes, word))
			*dot = '\0';
		else if (!*word || word[strspn(word, "0123456789")])
			break;
	}
}

static void append_piece(const char *piece, size_t size, void *text)
{
	g_string_append_len(text, piece, (gssize)size);
}

/*
 * libiberty refuses names over 1 KiB unless told not to, because it then takes about a hundred
 * bytes of stack for each of theirs. This limit is safe on a stack of 8 MiB.
 */
enum {
	LONGEST_DEMANGLED = 16384
};

static bool demangle(const char *name, GString *text)
{
	if (strlen(name) > LONGEST_DEMANGLED)
		return false;
	/* Rust's legacy names are valid C++ names too, so Rust goes first. */
	if (rust_demangle_callback(name, 0, append_piece, text))
		return true;
	g_string_truncate(text, 0);
	return g_str_has_prefix(name, "_Z") &&
	       cplus_demangle_v3_callback(
		       name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT,
		       append_piece, text);
}

/* Spelled out, this one type is most of the text of many a profile. */
static void shorten_string_type(GString *text)
{
	static const char type[] =
		"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
	if (!strstr(text->str, type))
		return;
	g_string_replace(text, type, "std::string", 0);
	g_string_replace(text, "std::string >", "std::string>", 0);
}

char *symbolizer_demangle(const char *linkage_name)
{
	const char *version = *linkage_name ? strchr(linkage_name + 1, '@') : NULL;
	g_autofree char *name =
		version ? g_strndup(linkage_name, version - linkage_name) : g_strdup(linkage_name);
	cut_copy_suffixes(name);
	g_autoptr(GString) text = g_string_new(NULL);
	if (!demangle(name, text))
		return g_steal_pointer(&name);
	shorten_string_type(text);
	return g_string_free(g_steal_pointer(&text), false);
}
