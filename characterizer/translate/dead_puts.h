/*
 * VEX is asked to keep every write to a register, since they show what each instruction does.
 * This finds those that need not run.
 */
#ifndef CHARACTERIZER_TRANSLATE_DEAD_PUTS_H
#define CHARACTERIZER_TRANSLATE_DEAD_PUTS_H

#include "characterizer/base/core.h"

/*
 * For each statement, whether it is a write that another replaces before anything sees it. With
 * `precise_faults`, a handler of memory faults sees all registers. Lasts as the translation does.
 */
const bool *find_dead_puts(const IRSB *code, bool precise_faults);

#endif
