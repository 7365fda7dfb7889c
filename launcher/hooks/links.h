/* The pointers through which a binary calls markers that it does not define. */
#ifndef HOOKS_LINKS_H
#define HOOKS_LINKS_H

#include "hooks/trampolines.h"

/* Points shumai.h's link at the agent, and the imports too if the dynamic linker cannot. */
bool links_fill(struct trampolines *trampolines, const struct loaded *loaded,
		bool agent_is_injected, GError **error);
/* Imports stay: code that has tested one may be about to call through it. */
void links_clear(struct trampolines *trampolines, const struct loaded *loaded);

#endif
