/* The symbols of a module and of its debug files. */
#ifndef SYMBOLIZER_SYMBOL_TABLE_H
#define SYMBOLIZER_SYMBOL_TABLE_H

#include "module.h"

/* The symbol that holds an address, under the best known of its aliases; never a neighbour. */
bool symbol_table_find(struct module *module, uint64_t address, struct function *function);
/* The same for a variable, which `variable` describes as if it were a function. */
bool symbol_table_find_variable(struct module *module, uint64_t address, struct function *variable);
void symbol_table_free(struct symbol_table *table);

#endif
