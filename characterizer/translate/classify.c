#include "characterizer/translate/classify.h"

#include "characterizer/translate/operands.h"

#define ARITHMETIC(shape)                                                                          \
	Iop_Add##shape : case Iop_Sub##shape : case Iop_Mul##shape : case Iop_Div##shape           \
	    : case Iop_Sqrt##shape

/* Additions, subtractions, multiplications, divisions and square roots, in all lanes. */
static unsigned flops_of(IROp op)
{
	switch (op) {
	case ARITHMETIC(F32):
	case ARITHMETIC(F64):
	case ARITHMETIC(32F0x4):
	case ARITHMETIC(64F0x2):
	case Iop_AddF16:
	case Iop_SubF16:
	case Iop_SqrtF16:
		return 1;
	case Iop_MAddF32:
	case Iop_MSubF32:
	case Iop_MAddF64:
	case Iop_MSubF64:
	case ARITHMETIC(64Fx2):
		return 2;
	case ARITHMETIC(32Fx4):
	case ARITHMETIC(64Fx4):
		return 4;
	case ARITHMETIC(32Fx8):
	case Iop_Add16Fx8:
	case Iop_Sub16Fx8:
	case Iop_Sqrt16Fx8:
		return 8;
	default:
		return 0;
	}
}

/* These lean on the order of libvex_ir.h, which groups operations by their operands. */
static bool is_lowest_lane_float(IROp op)
{
	return (op >= Iop_Add32F0x4 && op <= Iop_RSqrtEst32F0x4) ||
	       (op >= Iop_Add64F0x2 && op <= Iop_Sqrt64F0x2);
}

static bool is_vector_float(IROp op)
{
	return (op >= Iop_Sqrt16Fx8 && op <= Iop_Sqrt64F0x2 && !is_lowest_lane_float(op)) ||
	       (op >= Iop_Add64Fx4 && op <= Iop_Min64Fx4);
}

static bool is_scalar_float(IROp op)
{
	bool only_renames = op >= Iop_ReinterpV128asI128 && op <= Iop_ReinterpI32asF32;
	return (op >= Iop_AddF64 && op <= Iop_F32toF16 && !only_renames) ||
	       is_lowest_lane_float(op);
}

/* Scalar instructions use these too, to reach one lane of a vector register. */
static bool only_moves_a_lane(IROp op)
{
	return op >= Iop_V128to64 && op <= Iop_SetV128lo32;
}

static bool is_vector_type(IRType type)
{
	return type == Ity_V128 || type == Ity_V256;
}

/* What the statements of one instruction have shown. */
struct evidence {
	bool scalar_float;
	bool vector_float;
	bool vector_data;
	bool atomic;
	bool side_exit;
	unsigned float_operations;
	struct traits traits;
};

static void see_operation(struct evidence *seen, IROp op, IRType result)
{
	seen->traits.flops += flops_of(op);
	seen->float_operations += flops_of(op) > 0;
	seen->scalar_float |= is_scalar_float(op);
	seen->vector_float |= is_vector_float(op);
	seen->vector_data |= is_vector_type(result) && !only_moves_a_lane(op);
}

static void see_statement(struct evidence *seen, const IRSB *code, const IRStmt *statement)
{
	struct memory_effect effect = memory_effect_of(code, statement);
	seen->traits.reads |= effect.reads;
	seen->traits.writes |= effect.writes;
	seen->vector_data |= effect.size >= 16 && statement->tag != Ist_Dirty;
	seen->atomic |= statement->tag == Ist_CAS || statement->tag == Ist_LLSC;
	if (statement->tag == Ist_Exit)
		seen->side_exit |= statement->Ist.Exit.jk == Ijk_Boring;
	if (statement->tag == Ist_Put && statement->Ist.Put.data->tag == Iex_RdTmp)
		seen->vector_data |= typeOfIRExpr(code->tyenv, statement->Ist.Put.data) == Ity_V256;
	if (statement->tag == Ist_WrTmp && operation_of(statement->Ist.WrTmp.data) != Iop_INVALID)
		see_operation(seen, operation_of(statement->Ist.WrTmp.data),
			      typeOfIRTemp(code->tyenv, statement->Ist.WrTmp.tmp));
}

/* A string instruction that repeats jumps to itself, and a full block to what follows. */
static bool ends_in_jump(const IRSB *code, const IRStmt *mark, bool accesses_memory)
{
	if (code->jumpkind != Ijk_Boring)
		return code->jumpkind == Ijk_Call || code->jumpkind == Ijk_Ret ||
		       code->jumpkind == Ijk_NoRedir || code->jumpkind >= Ijk_Sys_syscall;
	if (code->next->tag != Iex_Const)
		return true;
	return !accesses_memory &&
	       code->next->Iex.Const.con->Ico.U64 != mark->Ist.IMark.addr + mark->Ist.IMark.len;
}

static enum instruction_class class_of(const struct evidence *seen, bool is_control)
{
	if (seen->atomic)
		return CLASS_ATOMIC;
	if (is_control)
		return CLASS_CONTROL;
	if (seen->scalar_float || seen->vector_float)
		return CLASS_FLOATING_POINT;
	if (seen->traits.writes)
		return CLASS_STORE;
	return seen->traits.reads ? CLASS_LOAD : CLASS_INTEGER;
}

struct traits classify(const IRSB *code, int mark)
{
	struct evidence seen = { 0 };
	int next = mark + 1;
	for (; next < code->stmts_used && code->stmts[next]->tag != Ist_IMark; next++)
		see_statement(&seen, code, code->stmts[next]);

	struct traits *traits = &seen.traits;
	bool accesses_memory = traits->reads || traits->writes;
	traits->is_conditional_branch = seen.side_exit && !accesses_memory;
	bool jumps =
		next == code->stmts_used && ends_in_jump(code, code->stmts[mark], accesses_memory);
	traits->class = class_of(&seen, traits->is_conditional_branch || jumps);
	/* VEX takes a vector's fused multiply-add apart into scalar ones. */
	if (traits->class == CLASS_FLOATING_POINT)
		traits->is_vector = seen.vector_float || seen.float_operations > 1;
	else
		traits->is_vector = seen.vector_data;
	return *traits;
}
