/* Builds a struct block from a block's IR, a statement at a time. */
#ifndef CHARACTERIZER_TRANSLATE_DECODE_H
#define CHARACTERIZER_TRANSLATE_DECODE_H

#include "characterizer/translate/classify.h"
#include "characterizer/translate/clusters.h"
#include "characterizer/translate/dataflow.h"
#include "characterizer/translate/operands.h"

struct decoder {
	const IRSB *code;
	struct block *block;
	struct dataflow flow;
	struct clusterer clusterer;
	struct path so_far;
	const IRStmt *mark; /* of the instruction being read */
	struct traits traits;
	const IRExpr *read_address; /* what that instruction has read */
};

/* `key` and the address of the code identify the block to `block_discard`. */
void decoder_start(struct decoder *decoder, const IRSB *code, Addr key, Addr address);
/* Returns how many times the statement's address must be appended to the trace. */
unsigned decode_statement(struct decoder *decoder, int index);
/* Whether the statement is an exit after which the target goes on. */
bool ends_path(const IRStmt *statement);
/* Whether an exit only goes on to a computed address, and asks nothing else of the core. */
bool is_indirect_jump(IRJumpKind kind, const IRExpr *destination);
/* The path to an exit at this point. */
const struct path *decode_exit(struct decoder *decoder, IRJumpKind kind, const IRExpr *destination);

/* Frees the block, if it was decoded. No trace may refer to it. */
void block_discard(Addr key, Addr address);

#endif
