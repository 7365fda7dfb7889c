/* One view of the many shapes of flat IR. */
#ifndef CHARACTERIZER_TRANSLATE_OPERANDS_H
#define CHARACTERIZER_TRANSLATE_OPERANDS_H

#include "characterizer/base/core.h"

struct memory_effect {
	bool reads;
	bool writes;
	int size;
	IRExpr *address;
	IRExpr *guard; /* or NULL, if it always happens */
};

struct memory_effect memory_effect_of(const IRSB *code, const IRStmt *statement);
/* Iop_INVALID unless it applies one. */
IROp operation_of(const IRExpr *expression);

/* Visits the temporaries that a statement reads. */
void each_temporary_read(const IRStmt *statement, void (*visit)(void *context, IRTemp temporary),
			 void *context);

#endif
