/* The processors: their model, topology, clock and caches. */
#ifndef STORE_ENVIRONMENT_CPU_H
#define STORE_ENVIRONMENT_CPU_H

#include "model/model.h"

/* Takes `root` and `pid` as environment_read_machine does. */
void environment_add_cpu(struct environment *env, const char *root, const char *pid);

#endif
