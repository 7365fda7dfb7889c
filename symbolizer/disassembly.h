/* The machine code of a profile, read again from the files that were measured. */
#ifndef SYMBOLIZER_DISASSEMBLY_H
#define SYMBOLIZER_DISASSEMBLY_H

#include "symbolizer.h"

struct instruction_text {
	uint64_t address;
	char *text;
};

/* NULL if the file is gone or is another build; `reason` then says so, without the path. */
struct module *symbolizer_open_measured(struct symbolizer *symbolizer,
					const struct code_mapping *mapping, const char **reason);
/* When the module's file was last written, in microseconds since 1970. */
gint64 module_modified(const struct module *module);
location_t module_locate(struct module *module, uint64_t address);

/* An array of struct instruction_text, by rising address. It runs objdump. */
GArray *module_disassemble(struct module *module, const struct function *function, GError **error);

#endif
