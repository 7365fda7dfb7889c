/* The state of an unwinding in progress: one frame's registers, and the memory behind them. */
#ifndef SYMBOLIZER_CURSOR_H
#define SYMBOLIZER_CURSOR_H

#include <string.h>

#include "machine.h"
#include "symbolizer.h"

struct registers {
	/* A saved register holds its slot's address until it is needed: most never are. */
	uint64_t values[SNAPSHOT_REGISTERS];
	uint32_t known, in_memory;
};

struct cursor {
	const struct snapshot *snapshot;
	struct registers registers;
	uint64_t pc;
	bool interrupted; /* `pc` is the next instruction to run, not a return address */
	/* The last frame's CFA; or, after a step by frame pointer, a bound below the real sp. */
	uint64_t floor;
	uint64_t highest_read; /* the end of the furthest word asked for on the first stack */
	bool left_stack;       /* a word on another stack was asked for */
	bool out_of_copy;      /* a word was missing that a larger copy would hold */
};

bool cursor_read_elsewhere(struct cursor *cursor, uint64_t address, uint64_t *word);

static inline bool piece_read(const struct stack_piece *piece, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - piece->address;
	if (offset >= piece->size || piece->size - offset < sizeof *word)
		return false;
	memcpy(word, (const char *)piece->bytes + offset, sizeof *word);
	return true;
}

static inline bool cursor_read(struct cursor *cursor, uint64_t address, uint64_t *word)
{
	if (G_UNLIKELY(!piece_read(&cursor->snapshot->pieces[0], address, word)))
		return cursor_read_elsewhere(cursor, address, word);
	cursor->highest_read = MAX(cursor->highest_read, address + sizeof *word);
	return true;
}

static inline bool cursor_register(struct cursor *cursor, uint64_t number, uint64_t *value)
{
	const struct registers *registers = &cursor->registers;
	if (number >= MACHINE_REGISTERS || !(registers->known & REGISTER_BIT(number)))
		return false;
	if (registers->in_memory & REGISTER_BIT(number))
		return cursor_read(cursor, registers->values[number], value);
	*value = registers->values[number];
	return true;
}

static inline void registers_set(struct registers *registers, int number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= REGISTER_BIT(number);
	registers->in_memory &= ~REGISTER_BIT(number);
}

static inline void registers_set_slot(struct registers *registers, int number, uint64_t slot)
{
	registers->values[number] = slot;
	registers->known |= REGISTER_BIT(number);
	registers->in_memory |= REGISTER_BIT(number);
}

/*
 * Compilers leave a register's rule in force after the epilogue has popped it. Its slot is then
 * below the stack pointer, where nothing was copied, and the register itself has the value.
 */
static inline bool cursor_slot_was_popped(const struct cursor *cursor, uint64_t slot)
{
	return cursor->interrupted && cursor->floor - slot - 1 < 4096;
}

#endif
