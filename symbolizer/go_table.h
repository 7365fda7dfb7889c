/* The table of functions that Go's runtime needs, and that stripping therefore leaves. */
#ifndef SYMBOLIZER_GO_TABLE_H
#define SYMBOLIZER_GO_TABLE_H

#include "module.h"

/* Each is false, with its result untouched, unless the address is in Go code. */
bool go_table_function(struct module *module, uint64_t address, struct function *function);
bool go_table_rule(struct module *module, uint64_t address, struct rule *rule);

#endif
