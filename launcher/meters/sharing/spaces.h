/* Gives a byte of shared memory the same address in every process that maps it. */
#ifndef METERS_SHARING_SPACES_H
#define METERS_SHARING_SPACES_H

#include "meters/sharing/lines.h"
#include "target/tasks.h"

/* Sets `use->space`. In a shared mapping, the address becomes the offset in the mapped file. */
void use_find_space(struct line_use *use, const struct tasks *tasks, struct process *process);

#endif
