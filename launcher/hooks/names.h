/* Finds functions by the names that users type. */
#ifndef HOOKS_NAMES_H
#define HOOKS_NAMES_H

#include "symbolizer/symbolizer.h"

enum name_match {
	MATCH_NONE,
	MATCH_TAIL,  /* the typed name lacks a namespace or class: "Get" for "db::Table::Get" */
	MATCH_WHOLE, /* mangled, or demangled with or without parameters and template arguments */
};

enum name_match name_match(const char *typed, const char *linkage_name);

/* The demangled name without parameters and template arguments. Free it with g_free. */
char *name_plain(const char *linkage_name);

struct named_function {
	struct function function;
	enum name_match match;
};

/*
 * The entry points in a module that a name stands for, each address once: overloads and compilers'
 * copies, but no cold parts. For MODULE+0xOFFSET, `path` must end in MODULE; the size is 0 unless
 * a function starts at the offset. An array of struct named_function.
 */
GArray *functions_named(struct module *module, const char *path, const char *typed);

/* Adds the plain names that are worth suggesting for a name that matched nothing. It owns them. */
void names_collect_similar(struct module *module, const char *typed, GPtrArray *names);

#endif
