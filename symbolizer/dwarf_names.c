#include "dwarf_names.h"

#include <dwarf.h>
#include <string.h>

#include "range_index.h"

enum {
	MAX_REFERENCES = 8,
	MAX_SCOPES = 64,
};

struct dwarf_names {
	struct module *module;
	int depth;	   /* of names in the making, which damaged references could make endless */
	GHashTable *known; /* names, by the address of the declaration's entry */
	GHashTable *children; /* a range_index of an entry's children, by its address */
};

static void free_index(void *index)
{
	range_index_clear(index);
	g_free(index);
}

struct dwarf_names *dwarf_names_new(struct module *module)
{
	struct dwarf_names *names = g_new0(struct dwarf_names, 1);
	names->module = module;
	names->known = g_hash_table_new(NULL, NULL);
	names->children = g_hash_table_new_full(NULL, NULL, NULL, free_index);
	return names;
}

void dwarf_names_free(struct dwarf_names *names)
{
	g_hash_table_unref(names->known);
	g_hash_table_unref(names->children);
	g_free(names);
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;
	for (int i = 0; i < MAX_REFERENCES; i++) {
		if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&entry, DW_AT_specification, &attribute)) ||
		    !dwarf_formref_die(&attribute, &next))
			break;
		entry = next;
	}
	return entry;
}

static const char *mangled_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) &&
	    !dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute))
		return NULL;
	const char *name = dwarf_formstring(&attribute);
	return name && (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R")) ? name : NULL;
}

/* Entries have no link to their parent: this steps from `scope` to its child around `entry`. */
static bool descend(struct dwarf_names *names, Dwarf_Die *scope, const Dwarf_Die *entry)
{
	struct range_index *children = g_hash_table_lookup(names->children, scope->addr);
	if (!children) {
		children = g_new0(struct range_index, 1);
		g_hash_table_insert(names->children, scope->addr, children);
		Dwarf_Die child;
		for (int end = dwarf_child(scope, &child); !end;
		     end = dwarf_siblingof(&child, &child))
			range_index_add(children, (uintptr_t)child.addr, (uintptr_t)child.addr + 1,
					0);
	}
	const struct range *child = range_index_floor(children, (uintptr_t)entry->addr);
	return child && child->start != (uintptr_t)entry->addr &&
	       dwarf_die_addr_die(dwarf_cu_getdwarf(scope->cu), (void *)(uintptr_t)child->start,
				  scope);
}

static void append_type(GString *text, Dwarf_Die *type, Dwarf_Die *member)
{
	const char *name = dwarf_diename(type), *member_name = dwarf_diename(member);
	int line = 0;
	if (name && *name != '<')
		g_string_append_printf(text, "%s::", name);
	else if (!member_name || !g_str_has_prefix(member_name, "operator()"))
		g_string_append(text, "{unnamed type}::");
	else if (dwarf_decl_line(type, &line) == 0 || dwarf_decl_line(member, &line) == 0)
		g_string_append_printf(text, "{lambda at line %d}::", line);
	else
		g_string_append(text, "{lambda}::");
}

static void append_scope(struct dwarf_names *names, GString *text, Dwarf_Die *scope,
			 Dwarf_Die *member)
{
	const char *name = dwarf_diename(scope);
	switch (dwarf_tag(scope)) {
	case DW_TAG_namespace:
		g_string_append_printf(text, "%s::", name ? name : "(anonymous namespace)");
		break;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		append_type(text, scope, member);
		break;
	case DW_TAG_subprogram:
		/* A function's body need not lie in the scopes that declare it. */
		if (names->depth < MAX_SCOPES && (name = dwarf_names_of(names, scope)))
			g_string_printf(text, "%s::", name);
		break;
	default:
		break;
	}
}

static bool is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);
	return language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}

/* gcc gives no linkage name to a function that other units cannot see, such as a lambda. */
static char *qualified_name(struct dwarf_names *names, Dwarf_Die *declaration, const char *name)
{
	GString *text = g_string_new(NULL);
	Dwarf_Die scope;
	names->depth++;
	if (dwarf_diecu(declaration, &scope, NULL, NULL) &&
	    !(dwarf_tag(declaration) == DW_TAG_subprogram && is_c(&scope)))
		for (int i = 0; i < MAX_SCOPES && descend(names, &scope, declaration); i++)
			append_scope(names, text, &scope, declaration);
	names->depth--;
	return g_string_free(g_string_append(text, name), false);
}

const char *dwarf_names_of(struct dwarf_names *names, Dwarf_Die *function)
{
	Dwarf_Die declaration = declaration_of(*function);
	const char *known = g_hash_table_lookup(names->known, declaration.addr);
	if (known)
		return known;
	const char *mangled = mangled_name(function), *plain = dwarf_diename(function);
	if (!mangled && (!plain || !*plain))
		return NULL;
	g_autofree char *name =
		mangled ? symbolizer_demangle(mangled) : qualified_name(names, &declaration, plain);
	known = module_keep_string(names->module, name);
	g_hash_table_insert(names->known, declaration.addr, (void *)known);
	return known;
}
