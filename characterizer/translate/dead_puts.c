#include "characterizer/translate/dead_puts.h"

#include "characterizer/base/arch.h"
#include "characterizer/translate/operands.h"

enum {
	STATE_BYTES = sizeof(VexGuestArchState)
};

/* Sets of the guest state's bytes, a bit for each. */
struct byte_set {
	uint8_t words[STATE_BYTES / 8];
};

/* Adds or removes a range, and returns whether all of it was in the set. */
static bool mark(struct byte_set *set, int offset, int size, bool present)
{
	bool covered = true;
	while (size > 0) {
		int length = VG_MIN(size, 8 - offset % 8);
		uint8_t bits = ((1 << length) - 1) << offset % 8, *word = &set->words[offset / 8];
		covered &= (*word & bits) == bits;
		*word = present ? *word | bits : *word & ~bits;
		offset += length;
		size -= length;
	}
	return covered;
}

/* Takes from the set whatever the statement may look at. */
static void expose(struct byte_set *replaced, const IRSB *code, const IRStmt *statement,
		   bool precise_faults)
{
	const IRExpr *data = statement->tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
	bool may_fault = memory_effect_of(code, statement).size > 0;
	if (statement->tag == Ist_Exit || statement->tag == Ist_Dirty ||
	    (data && data->tag == Iex_GetI) || (may_fault && precise_faults))
		*replaced = (struct byte_set){ 0 };
	else if (data && data->tag == Iex_Get)
		mark(replaced, data->Iex.Get.offset, sizeofIRType(data->Iex.Get.ty), false);
	else if (may_fault) /* The core grows the stack to where this points. */
		mark(replaced, arch.stack_pointer, sizeof(Addr), false);
}

const bool *find_dead_puts(const IRSB *code, bool precise_faults)
{
	bool *dead = LibVEX_Alloc(code->stmts_used);
	struct byte_set replaced = { 0 };
	/* Every exit writes the instruction pointer. */
	mark(&replaced, code->offsIP, sizeof(Addr), true);
	for (int i = code->stmts_used - 1; i >= 0; i--) {
		const IRStmt *statement = code->stmts[i];
		dead[i] = false;
		if (statement->tag == Ist_Put) {
			IRType type = typeOfIRExpr(code->tyenv, statement->Ist.Put.data);
			dead[i] = mark(&replaced, statement->Ist.Put.offset, sizeofIRType(type),
				       true);
			continue;
		}
		expose(&replaced, code, statement, precise_faults);
		if (statement->tag == Ist_Exit && statement->Ist.Exit.jk == Ijk_Boring)
			mark(&replaced, code->offsIP, sizeof(Addr), true);
	}
	return dead;
}
