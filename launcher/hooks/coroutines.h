/* C++20 coroutines. A call of one only creates it; the compiler puts its body in another function.
 */
#ifndef HOOKS_COROUTINES_H
#define HOOKS_COROUTINES_H

#include "symbolizer/symbolizer.h"

/* All such bodies in a module, as an array of struct function. */
GArray *coroutine_bodies(struct module *module);
/* The body among those that belongs to the function, or is that function; else NULL. */
const struct function *coroutine_body_of(const GArray *bodies, const char *linkage_name);

#endif
