#include "data_names.h"

#include <inttypes.h>

#include "symbol_table.h"

bool data_name_at(struct data_location location, size_t size G_GNUC_UNUSED,
		  enum data_kind kind G_GNUC_UNUSED, struct data_name *name)
{
	struct module *module = location.module;
	struct function symbol;
	if (!module_is_readable(module) ||
	    !symbol_table_find_variable(module, location.address, &symbol))
		return false;
	g_autofree char *variable = symbolizer_demangle(symbol.linkage_name);
	uint64_t offset = location.address - symbol.address;
	g_autofree char *text = g_strdup_printf("%s+%" PRIu64, variable, offset);
	*name = (struct data_name){ module_keep_string(module, offset ? text : variable),
				    module_keep_string(module, variable), offset };
	return true;
}
