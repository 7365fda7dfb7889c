/*
 * Finds the programs that started unseen: all that an attached process starts, and in a launch the
 * children of a program that has no preloaded library to report them.
 */
#ifndef RUNNER_INJECTION_LATE_H
#define RUNNER_INJECTION_LATE_H

#include "runner/injection.h"

/* Gives an agent to those that need one, and sets `next_look`. */
void injection_look(struct injection *injection);

#endif
