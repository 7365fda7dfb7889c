/* Names the variables that lie in a module. */
#include "data_names.h"

#include <inttypes.h>

#include "debug_info.h"
#include "field_path.h"
#include "flamegraph/short_name.h"
#include "symbol_table.h"

bool data_name_at(struct data_location location, size_t size, enum data_kind kind,
		  struct data_name *name)
{
	struct module *module = location.module;
	struct function symbol;
	if (!module_is_readable(module) ||
	    !symbol_table_find_variable(module, location.address, &symbol))
		return false;
	*name = (struct data_name){ .offset = location.address - symbol.address };

	Dwarf_Die entry, type;
	bool described = debug_info_variable_at(module, symbol.address, &entry);
	struct dwarf_names *names = debug_info_names(module);
	g_autofree char *demangled = symbolizer_demangle(symbol.linkage_name);
	const char *declared = described ? dwarf_names_of(names, &entry) : NULL;
	g_autofree char *variable = plain_name(declared ?: demangled);
	g_autoptr(GString) text = g_string_new(variable);
	if (described && dwarf_type_of(&entry, &type))
		field_path_append(text, type,
				  (struct field_query){ names, name->offset, size, kind });
	else if (name->offset)
		g_string_append_printf(text, "+%" PRIu64, name->offset);
	name->text = module_keep_string(module, text->str);
	name->variable = module_keep_string(module, variable);

	int line;
	if (described && dwarf_decl_line(&entry, &line) == 0 &&
	    (name->file = module_keep_string(module, dwarf_decl_file(&entry))))
		name->line = line;
	return true;
}
