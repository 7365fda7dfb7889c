#include "cursor.h"

/* No thread's stack is larger, so a word further from the stack pointer is on another one. */
#define LARGEST_STACK (UINT64_C(1) << 30)

bool cursor_read_elsewhere(struct cursor *cursor, uint64_t address, uint64_t *word)
{
	const struct snapshot *snapshot = cursor->snapshot;
	bool in_second = piece_read(&snapshot->pieces[1], address, word);
	if (!in_second && address - snapshot->registers[MACHINE_SP] < LARGEST_STACK)
		cursor->highest_read = MAX(cursor->highest_read, address + sizeof *word);
	else if (in_second || address - cursor->floor < LARGEST_STACK)
		cursor->left_stack = true;
	else if (!snapshot->read_word)
		return false;

	if (in_second)
		return true;
	if (snapshot->read_word)
		return snapshot->read_word(snapshot->context, address, word);
	cursor->out_of_copy = true;
	return false;
}
