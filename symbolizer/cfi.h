/* Unwind rules from a module's .eh_frame or .debug_frame. */
#ifndef SYMBOLIZER_CFI_H
#define SYMBOLIZER_CFI_H

#include "module.h"

/* False, with the rule untouched, if no table covers the address. */
bool cfi_rule(struct module *module, uint64_t address, struct rule *rule);
bool cfi_covers(struct module *module, uint64_t address);
void cfi_free(struct cfi *cfi);

#endif
