/*
 * The agent maps a slot or a snapshot entry only once it needs it, because all of the address space
 * that it holds counts against the target's limits, and against mlockall's.
 */
#ifndef PRELOAD_CORE_PARTS_H
#define PRELOAD_CORE_PARTS_H

#include "preload/core/agent.h"

#pragma GCC visibility push(hidden)

/* Attaches the first segment and keeps only `struct shared` of it. NULL if it is not ours. */
struct shared *parts_attach(uint64_t segment, uint64_t token);

/*
 * Keeps a foothold in every segment, from which parts can still be mapped after the process has
 * changed its user or its namespace, or has limited its address space.
 */
void parts_anchor_all(void);

/* For an entry that the caller has claimed. NULL if it cannot be mapped. It then stays mapped. */
struct slot *parts_slot(unsigned index);
struct stack_snapshot *parts_snapshot(unsigned entry);

/* Whether a mapping that starts there is a slot or a snapshot entry. */
bool parts_include(uintptr_t start);

/* Call it when the launcher unmaps the channel. */
void parts_forget(void);

#pragma GCC visibility pop

#endif
