/* The addresses at which the tool steps in. The launcher names them as each file is mapped. */
#ifndef CHARACTERIZER_CONTROL_HOOKS_H
#define CHARACTERIZER_CONTROL_HOOKS_H

#include "characterizer/control/threads.h"

void hooks_start(void);
void hooks_code_mapped(Addr start, SizeT length, bool at_startup);
/* In a forked child, of whose mappings the launcher knows nothing. */
void hooks_restart(void);
void hooks_unmapped(Addr start, SizeT length);
/* Call it before any code of the target runs for the first time. */
void hooks_before_new_code(Addr address);

bool hooks_exist_at(Addr address);
/* Whether this is the code behind the markers of shumai.h. */
bool hooks_is_stub(Addr address);
/* Returns the address of a hook that it added, whose code must be translated anew, or 0. */
Addr hooks_run(struct thread *thread, Addr address);

#endif
