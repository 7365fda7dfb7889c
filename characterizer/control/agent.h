/* The tool's struct shumai_agent: functions that only return, and what it does when they run. */
#ifndef CHARACTERIZER_CONTROL_AGENT_H
#define CHARACTERIZER_CONTROL_AGENT_H

#include "characterizer/control/threads.h"

void agent_start(void);
/* The function for a kind from TOOL_HOOK_BEGIN to TOOL_HOOK_NEXT_ROUND. They lie in that order. */
Addr agent_stub(enum hook_kind kind);
/* Points a module's `shumai_link` at the agent. */
void agent_link(Addr link);
/* Does what the function that the thread has just entered stands for. */
void agent_serve(struct thread *thread, enum hook_kind kind);

/* Copies a string of the target's, or as much of it as is readable and fits. */
void read_name(char name[NAME_BYTES], Addr address);

#endif
