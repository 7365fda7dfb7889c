/* From an offset in a DWARF type to the fields and elements that lead there: ".shards[3].mutex". */
#ifndef SYMBOLIZER_FIELD_PATH_H
#define SYMBOLIZER_FIELD_PATH_H

#include "data_names.h"
#include "dwarf_names.h"

struct field_query {
	struct dwarf_names *names;
	uint64_t offset;
	size_t size;
	enum data_kind kind;
};

/* An entry's type, without typedefs and qualifiers. */
bool dwarf_type_of(Dwarf_Die *entry, Dwarf_Die *type);

/* Appends the path to `text`, which holds the name of a variable of this type. */
void field_path_append(GString *text, Dwarf_Die type, struct field_query query);
/*
 * `Type::field`, from the outermost type that is no library's, which `owner` is set to name. NULL
 * if there is no such type, or no field of it. Free it with g_free. For a type that only a typedef
 * names, `owner` brings that name; otherwise it starts as NULL.
 */
char *field_path_from_type(Dwarf_Die type, struct field_query query, const char **owner);

#endif
