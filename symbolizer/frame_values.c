/* Names memory by the variables of a stack's frames that hold it or point to it. */
#include "frame_values.h"

#include <dwarf.h>

#include "debug_info.h"
#include "expression.h"
#include "field_path.h"
#include "flamegraph/library_code.h"
#include "flamegraph/short_name.h"

enum {
	MAX_NESTING = 128
};

struct search {
	uint64_t address;
	struct field_query query;
	/* Of the frame that is being searched. */
	const struct place *place;
	struct cursor cursor;
	struct frame_bases bases;
	/* The largest object wins: a database's `mutex_`, and not that mutex's own field. */
	uint64_t best_size;
	struct data_name *best;
};

static bool locate(struct search *search, Dwarf_Die *entry, unsigned name, struct whereabout *found)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	return dwarf_attr(entry, name, &attribute) &&
	       dwarf_getlocation_addr(&attribute, search->place->address, &ops, &count, 1) == 1 &&
	       expression_locate(&search->cursor, search->bases, ops, count, found);
}

/* Whether an object at `start` holds the address, and is the largest so far that does. */
static bool is_better(struct search *search, Dwarf_Die *type, uint64_t start, Dwarf_Word *size)
{
	search->query.offset = search->address - start;
	return dwarf_aggregate_size(type, size) == 0 &&
	       search->query.offset<*size && * size> search->best_size;
}

static void accept(struct search *search, const char *text, const char *variable, uint64_t size)
{
	struct module *module = search->place->module;
	*search->best =
		(struct data_name){ module_keep_string(module, text),
				    module_keep_string(module, variable), search->query.offset };
	search->best_size = size;
}

static void try_local(struct search *search, Dwarf_Die *variable, Dwarf_Die *type, uint64_t start)
{
	Dwarf_Word size;
	const char *name;
	if (!is_better(search, type, start, &size) ||
	    !(name = dwarf_names_of(search->query.names, variable)))
		return;
	g_autofree char *plain = plain_name(name);
	g_autoptr(GString) text = g_string_new(plain);
	field_path_append(text, *type, search->query);
	accept(search, text->str, plain, size);
}

/* In C, a struct often has no name but its typedef's. */
static const char *typedef_name(Dwarf_Die *pointer, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Die named = *pointer;
	for (int i = 0; i < MAX_NESTING && !dwarf_diename(type) && !dwarf_diename(&named); i++)
		if (!dwarf_formref_die(dwarf_attr(&named, DW_AT_type, &attribute), &named))
			break;
	bool is_own = dwarf_tag(&named) == DW_TAG_typedef &&
		      !frame_is_library(&(struct frame){ "", dwarf_decl_file(&named) }, false);
	return is_own ? dwarf_diename(&named) : NULL;
}

static void try_pointer(struct search *search, Dwarf_Die *pointer, uint64_t value)
{
	Dwarf_Die type;
	Dwarf_Word size;
	if (!dwarf_type_of(pointer, &type) || !is_better(search, &type, value, &size))
		return;
	const char *owner = typedef_name(pointer, &type);
	g_autofree char *text = field_path_from_type(type, search->query, &owner);
	if (text)
		accept(search, text, owner, size);
}

/* Finds the pointer that is a type's first word, as in Rust's Arc or a lambda's captures. */
static bool find_leading_pointer(Dwarf_Die *type, int depth)
{
	int tag = dwarf_tag(type);
	if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type)
		return true;
	Dwarf_Die member, inner;
	for (int end = dwarf_child(type, &member); !end && depth;
	     end = dwarf_siblingof(&member, &member)) {
		Dwarf_Attribute attribute;
		Dwarf_Word start;
		if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute),
				    &start) == 0 &&
		    start == 0 && dwarf_type_of(&member, &inner) &&
		    find_leading_pointer(&inner, depth - 1)) {
			*type = inner;
			return true;
		}
	}
	return false;
}

static void try_variable(struct search *search, Dwarf_Die *variable)
{
	enum {
		MOST_WRAPPERS = 8
	};
	struct whereabout found;
	Dwarf_Die type;
	if (!locate(search, variable, DW_AT_location, &found) || !dwarf_type_of(variable, &type))
		return;
	if (!found.is_value)
		try_local(search, variable, &type, found.word);
	if (find_leading_pointer(&type, MOST_WRAPPERS) &&
	    (found.is_value || cursor_read(&search->cursor, found.word, &found.word)))
		try_pointer(search, &type, found.word);
}

static void search_scope(struct search *search, Dwarf_Die *scope, int depth)
{
	Dwarf_Die entry;
	for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			try_variable(search, &entry);
		else if (depth < MAX_NESTING && dwarf_haspc(&entry, search->place->address) == 1)
			search_scope(search, &entry, depth + 1);
	}
}

static void search_frame(struct search *search, const struct kept_frame *frame)
{
	struct module *module = frame->place->module;
	Dwarf_Die function;
	if (module_is_library(module->path) || !module_is_readable(module) ||
	    !debug_info_function_at(module, frame->place->address, &function))
		return;
	search->place = frame->place;
	search->query.names = debug_info_names(module);
	search->cursor.registers = frame->registers;
	search->bases = (struct frame_bases){ frame->cfa };
	struct whereabout base;
	if (locate(search, &function, DW_AT_frame_base, &base))
		search->bases.frame = base.word;
	search_scope(search, &function, 0);
}

bool data_name_in_frames(const struct frame_values *values, uint64_t address, size_t size,
			 enum data_kind kind, struct data_name *name)
{
	struct search search = { address,
				 { .size = size, .kind = kind },
				 .cursor.snapshot = &values->snapshot,
				 .best = name };
	for (size_t i = 0; i < values->count; i++)
		search_frame(&search, &values->frames[i]);
	return search.best_size > 0;
}
