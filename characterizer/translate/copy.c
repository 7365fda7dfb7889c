#include "characterizer/translate/copy.h"

IRExpr *evaluate(IRSB *out, IRExpr *expression)
{
	IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, expression));
	addStmtToIRSB(out, IRStmt_WrTmp(temporary, expression));
	return IRExpr_RdTmp(temporary);
}

IRExpr *evaluate_binary(IRSB *out, IROp op, IRExpr *left, IRExpr *right)
{
	return evaluate(out, IRExpr_Binop(op, left, right));
}

IRExpr *get_word(IRSB *out, int offset)
{
	return evaluate(out, IRExpr_Get(offset, Ity_I64));
}

/* Makes a write to the low end of a word into one of the whole word. */
static IRStmt *widen_put(IRSB *out, IRStmt *put, IRType type)
{
	int offset = put->Ist.Put.offset;
	if (offset % 8 || (type != Ity_I8 && type != Ity_I16 && type != Ity_I32))
		return put;
	IROp widen = type == Ity_I8 ? Iop_8Uto64 : type == Ity_I16 ? Iop_16Uto64 : Iop_32Uto64;
	IRExpr *upper = evaluate_binary(out, Iop_And64, get_word(out, offset),
					mkIRExpr_HWord(~(HWord)0 << 8 * sizeofIRType(type)));
	IRExpr *lower = evaluate(out, IRExpr_Unop(widen, put->Ist.Put.data));
	return IRStmt_Put(offset, evaluate_binary(out, Iop_Or64, upper, lower));
}

static IRStmt *split_get(const struct copier *copier, IRStmt *statement)
{
	const IRExpr *get = statement->Ist.WrTmp.data;
	if (get->tag != Iex_Get || get->Iex.Get.ty != Ity_V128 ||
	    !copier->in_pieces[get->Iex.Get.offset / 16])
		return statement;
	IRExpr *high = get_word(copier->out, get->Iex.Get.offset + 8);
	IRExpr *low = get_word(copier->out, get->Iex.Get.offset);
	return IRStmt_WrTmp(statement->Ist.WrTmp.tmp, IRExpr_Binop(Iop_64HLtoV128, high, low));
}

/* One multiplication gathers the top bits of a word's bytes in its top byte. */
static IRExpr *top_bits(IRSB *out, IROp half, IRExpr *vector)
{
	IRExpr *bits = evaluate_binary(out, Iop_And64, evaluate(out, IRExpr_Unop(half, vector)),
				       mkIRExpr_HWord(0x8080808080808080U));
	bits = evaluate_binary(out, Iop_Mul64, bits, mkIRExpr_HWord(0x0002040810204081U));
	return evaluate_binary(out, Iop_Shr64, bits, IRExpr_Const(IRConst_U8(56)));
}

/* VEX would call a function for `pmovmskb`, on which the C library's string functions rest. */
static IRStmt *inline_byte_mask(IRSB *out, IRStmt *statement)
{
	const IRExpr *data = statement->Ist.WrTmp.data;
	if (data->tag != Iex_Unop || data->Iex.Unop.op != Iop_GetMSBs8x16)
		return statement;
	IRExpr *low = top_bits(out, Iop_V128to64, data->Iex.Unop.arg);
	IRExpr *high = top_bits(out, Iop_V128HIto64, data->Iex.Unop.arg);
	high = evaluate_binary(out, Iop_Shl64, high, IRExpr_Const(IRConst_U8(8)));
	return IRStmt_WrTmp(statement->Ist.WrTmp.tmp,
			    IRExpr_Unop(Iop_64to16, evaluate_binary(out, Iop_Or64, high, low)));
}

void copy_statement(struct copier *copier, IRStmt *statement)
{
	if (statement->tag == Ist_Put) {
		IRType type = typeOfIRExpr(copier->out->tyenv, statement->Ist.Put.data);
		copier->in_pieces[statement->Ist.Put.offset / 16] = sizeofIRType(type) < 16;
		statement = widen_put(copier->out, statement, type);
	} else if (statement->tag == Ist_WrTmp) {
		statement = inline_byte_mask(copier->out, split_get(copier, statement));
	}
	addStmtToIRSB(copier->out, statement);
}
