/* The stubs through which the linker sends calls to other modules. They have no symbols. */
#ifndef SYMBOLIZER_PLT_H
#define SYMBOLIZER_PLT_H

#include "module.h"

bool plt_holds(struct module *module, uint64_t address);
/* CALLEE@plt, or MODULE@plt for the part that all stubs share. Free it with g_free. */
char *plt_name(struct module *module, uint64_t address);
void plt_free(struct plt *plt);

#endif
