/* The machine's part of a result's environment. */
#ifndef STORE_ENVIRONMENT_MACHINE_H
#define STORE_ENVIRONMENT_MACHINE_H

#include "model/model.h"

/*
 * `root` goes before /proc, /sys and /etc: "", or a tree made by a test. The limits on CPUs and
 * memory are those of the process `pid`: "self" or a number.
 */
struct environment *environment_read_machine(const char *root, const char *pid);

#endif
