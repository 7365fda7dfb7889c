#include "characterizer/translate/operands.h"

static int size_of(const IRSB *code, const IRExpr *expression)
{
	return sizeofIRType(typeOfIRExpr(code->tyenv, expression));
}

static struct memory_effect guarded_load(const IRLoadG *load)
{
	IRType widened, loaded;
	typeOfIRLoadGOp(load->cvt, &widened, &loaded);
	return (struct memory_effect){ true, false, sizeofIRType(loaded), load->addr, load->guard };
}

static struct memory_effect exclusive_access(const IRSB *code, const IRStmt *statement)
{
	IRExpr *stored = statement->Ist.LLSC.storedata;
	int size = stored ? size_of(code, stored)
			  : sizeofIRType(typeOfIRTemp(code->tyenv, statement->Ist.LLSC.result));
	return (struct memory_effect){ !stored, !!stored, size, statement->Ist.LLSC.addr };
}

static struct memory_effect helper_access(const IRDirty *call)
{
	return (struct memory_effect){ call->mFx == Ifx_Read || call->mFx == Ifx_Modify,
				       call->mFx == Ifx_Write || call->mFx == Ifx_Modify,
				       call->mSize, call->mAddr, call->guard };
}

struct memory_effect memory_effect_of(const IRSB *code, const IRStmt *statement)
{
	switch (statement->tag) {
	case Ist_WrTmp: {
		const IRExpr *data = statement->Ist.WrTmp.data;
		if (data->tag != Iex_Load)
			return (struct memory_effect){ 0 };
		return (struct memory_effect){ true, false, size_of(code, data),
					       data->Iex.Load.addr };
	}
	case Ist_Store:
		return (struct memory_effect){ false, true,
					       size_of(code, statement->Ist.Store.data),
					       statement->Ist.Store.addr };
	case Ist_StoreG: {
		const IRStoreG *store = statement->Ist.StoreG.details;
		return (struct memory_effect){ false, true, size_of(code, store->data), store->addr,
					       store->guard };
	}
	case Ist_CAS: {
		const IRCAS *swap = statement->Ist.CAS.details;
		int size = size_of(code, swap->dataLo) * (swap->dataHi ? 2 : 1);
		return (struct memory_effect){ true, true, size, swap->addr };
	}
	case Ist_LoadG:
		return guarded_load(statement->Ist.LoadG.details);
	case Ist_LLSC:
		return exclusive_access(code, statement);
	case Ist_Dirty:
		return helper_access(statement->Ist.Dirty.details);
	default:
		return (struct memory_effect){ 0 };
	}
}

IROp operation_of(const IRExpr *expression)
{
	switch (expression->tag) {
	case Iex_Unop:
		return expression->Iex.Unop.op;
	case Iex_Binop:
		return expression->Iex.Binop.op;
	case Iex_Triop:
		return expression->Iex.Triop.details->op;
	case Iex_Qop:
		return expression->Iex.Qop.details->op;
	default:
		return Iop_INVALID;
	}
}

struct visitor {
	void (*visit)(void *context, IRTemp temporary);
	void *context;
};

/* The atoms end at the first NULL. */
static void visit_atoms(const struct visitor *visitor, IRExpr *const *atoms)
{
	for (; *atoms; atoms++)
		if ((*atoms)->tag == Iex_RdTmp)
			visitor->visit(visitor->context, (*atoms)->Iex.RdTmp.tmp);
}

#define VISIT(...) visit_atoms(visitor, (IRExpr *const[]){ __VA_ARGS__, NULL })

static void visit_expression(const struct visitor *visitor, IRExpr *expression)
{
	const __typeof__(expression->Iex) *as = &expression->Iex;
	switch (expression->tag) {
	case Iex_Unop:
		VISIT(as->Unop.arg);
		break;
	case Iex_Binop:
		VISIT(as->Binop.arg1, as->Binop.arg2);
		break;
	case Iex_Triop:
		VISIT(as->Triop.details->arg1, as->Triop.details->arg2, as->Triop.details->arg3);
		break;
	case Iex_Qop:
		VISIT(as->Qop.details->arg1, as->Qop.details->arg2, as->Qop.details->arg3,
		      as->Qop.details->arg4);
		break;
	case Iex_Load:
		VISIT(as->Load.addr);
		break;
	case Iex_ITE:
		VISIT(as->ITE.cond, as->ITE.iftrue, as->ITE.iffalse);
		break;
	case Iex_CCall:
		visit_atoms(visitor, as->CCall.args);
		break;
	default:
		VISIT(expression);
	}
}

void each_temporary_read(const IRStmt *statement, void (*visit)(void *context, IRTemp temporary),
			 void *context)
{
	const struct visitor *visitor = &(struct visitor){ visit, context };
	const __typeof__(statement->Ist) *as = &statement->Ist;
	switch (statement->tag) {
	case Ist_WrTmp:
		visit_expression(visitor, as->WrTmp.data);
		break;
	case Ist_Put:
		VISIT(as->Put.data);
		break;
	case Ist_PutI:
		VISIT(as->PutI.details->data);
		break;
	case Ist_Store:
		VISIT(as->Store.addr, as->Store.data);
		break;
	case Ist_StoreG:
		VISIT(as->StoreG.details->addr, as->StoreG.details->data,
		      as->StoreG.details->guard);
		break;
	case Ist_LoadG:
		VISIT(as->LoadG.details->addr, as->LoadG.details->alt, as->LoadG.details->guard);
		break;
	case Ist_CAS:
		VISIT(as->CAS.details->addr, as->CAS.details->expdLo, as->CAS.details->dataLo);
		break;
	case Ist_LLSC:
		VISIT(as->LLSC.addr, as->LLSC.storedata);
		break;
	case Ist_Dirty:
		visit_atoms(visitor, as->Dirty.details->args);
		break;
	case Ist_Exit:
		VISIT(as->Exit.guard);
		break;
	default:
		break;
	}
}
