/* Recognises where stacks begin, and which addresses a function can return to. */
#ifndef SYMBOLIZER_ROOT_FRAMES_H
#define SYMBOLIZER_ROOT_FRAMES_H

#include "module.h"

/* `was_called` tells whether the frame is at the instruction before the address. */
enum arrival root_frame_arrival(struct module *module, uint64_t address, bool *was_called);
/* For code that no unwind table covers: whether it is the outermost frame of a stack. */
bool root_frame_is_root(const struct place *place);
/*
 * For code that has no unwind table, no known entry and no return. So musl calls main and a
 * thread's function: through a pointer, with the result going straight to exit.
 */
bool root_frame_passes_result_to_exit(const struct place *place);

#endif
