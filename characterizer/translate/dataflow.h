/*
 * Finds which results and registers each instruction of a block reads. VEX has already bypassed
 * copies between registers, so a copy passes its value on without delay, as on a real core.
 */
#ifndef CHARACTERIZER_TRANSLATE_DATAFLOW_H
#define CHARACTERIZER_TRANSLATE_DATAFLOW_H

#include "characterizer/model/block.h"

struct dataflow {
	const IRSB *code;
	struct instruction *instruction;    /* the one being read */
	uint16_t result;		    /* its slot */
	uint16_t registers[REGISTER_SLOTS]; /* where the value of each now comes from */
	struct origin *temporaries;
};

/* It lasts until the translation is done. */
void dataflow_start(struct dataflow *flow, const IRSB *code);
void dataflow_next_instruction(struct dataflow *flow, struct instruction *instruction,
			       unsigned index);
void dataflow_add(struct dataflow *flow, const IRStmt *statement);
/* Gives the path the registers that were written so far. */
void dataflow_end_path(const struct dataflow *flow, struct path *path);

#endif
