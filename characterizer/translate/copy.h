/*
 * Copies the target's own statements into a translation. VEX keeps registers in memory, and a
 * processor stalls when a load needs more than the latest store to its place has written. That
 * happens after each `setcc` and `movsd`, so these are rewritten to do the same without it.
 * So is an operation for which VEX would call a function.
 */
#ifndef CHARACTERIZER_TRANSLATE_COPY_H
#define CHARACTERIZER_TRANSLATE_COPY_H

#include "characterizer/base/core.h"

struct copier {
	IRSB *out;
	/* For each 16 bytes of the guest state: whether the latest write was narrower. */
	bool in_pieces[sizeof(VexGuestArchState) / 16];
};

void copy_statement(struct copier *copier, IRStmt *statement);

/* Adds a statement that puts the expression's value into a temporary, and returns that. */
IRExpr *evaluate(IRSB *out, IRExpr *expression);
IRExpr *evaluate_binary(IRSB *out, IROp op, IRExpr *left, IRExpr *right);
IRExpr *get_word(IRSB *out, int offset);

#endif
