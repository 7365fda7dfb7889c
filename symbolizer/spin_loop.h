/* Tells from the code whether an instruction lies in a loop that only waits. */
#ifndef SYMBOLIZER_SPIN_LOOP_H
#define SYMBOLIZER_SPIN_LOOP_H

#include "operands.h"

/*
 * `awaited` becomes the word that the loop watches, as the registers at `address` give it. Its size
 * is 0 if they do not.
 */
bool spin_loop_at(const struct elf_file *file, uint64_t address, struct memory_operand *awaited);

#endif
