#include "characterizer/translate/instrument.h"

#include <pub_tool_options.h>

#include "characterizer/base/arch.h"
#include "characterizer/model/targets.h"
#include "characterizer/model/trace.h"
#include "characterizer/translate/copy.h"
#include "characterizer/translate/dead_puts.h"
#include "characterizer/translate/decode.h"

#define SHADOW_BASE (sizeof(VexGuestArchState) + SHADOW_REGISTERS_OFFSET)
#define SHADOW(member) (SHADOW_BASE + offsetof(struct shadow_registers, member))

struct emitter {
	IRSB *out;
	IRExpr *record;	    /* where this run of the block starts in the trace */
	unsigned words;	    /* written so far, with the path's own */
	unsigned committed; /* those that `trace_end` has been moved past */
};

void instrument_configure_vex(void)
{
	/* Following jumps would hide calls, and run instructions that the target skips. */
	VG_(clo_vex_control).guest_chase = False;
	VG_(clo_vex_control).iropt_unroll_thresh = 0;
	VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtEachInsn;
	VG_(clo_px_file_backed) = VexRegUpdAllregsAtEachInsn;
}

/* Adds a call that may change the shadow registers. A NULL guard always holds. */
static IRDirty *call(IRSB *out, void *function, IRExpr **arguments, IRExpr *guard)
{
	IRDirty *dirty = unsafeIRDirty_0_N(0, "shumai", VG_(fnptr_to_fnentry)(function), arguments);
	if (guard)
		dirty->guard = guard;
	dirty->nFxState = 1;
	dirty->fxState[0].fx = Ifx_Modify;
	dirty->fxState[0].offset = SHADOW_BASE;
	dirty->fxState[0].size = sizeof(struct shadow_registers);
	dirty->fxState[0].nRepeats = dirty->fxState[0].repeatLen = 0;
	addStmtToIRSB(out, IRStmt_Dirty(dirty));
	return dirty;
}

static void watch_frame(IRSB *out, const struct instrumentation *how, Addr address)
{
	IRExpr *left =
		evaluate_binary(out, Iop_CmpLT64U, get_word(out, SHADOW(frame_stack_pointer)),
				get_word(out, arch.stack_pointer));
	/* Where a call pushes nothing, the stack pointer does not show a return. */
	if (!arch.call_push_bytes)
		left = evaluate_binary(out, Iop_Or1, left,
				       evaluate_binary(out, Iop_CmpEQ64,
						       get_word(out, SHADOW(frame_return)),
						       mkIRExpr_HWord(address)));
	call(out, how->on_frame_left, mkIRExprVec_0(), left);
}

static void call_hook(IRSB *out, const struct instrumentation *how, Addr address)
{
	IRDirty *dirty = call(out, how->on_hook, mkIRExprVec_1(mkIRExpr_HWord(address)), NULL);
	dirty->tmp = newIRTemp(out->tyenv, Ity_I64);
	IRExpr *leave =
		evaluate_binary(out, Iop_CmpNE64, IRExpr_RdTmp(dirty->tmp), mkIRExpr_HWord(0));
	addStmtToIRSB(out, IRStmt_Exit(leave, Ijk_Yield, IRConst_U64(address), out->offsIP));
}

static bool leads_ahead(const IRConst *destination, Addr address)
{
	return destination->Ico.U64 > address &&
	       destination->Ico.U64 / UNCHECKED_BYTES == address / UNCHECKED_BYTES;
}

/* The trace has room for any run of blocks that each lead only a little way ahead. */
static bool needs_room_checked(const IRSB *code, const struct block *block)
{
	if (block->key != block->address || code->next->tag != Iex_Const ||
	    !leads_ahead(code->next->Iex.Const.con, block->address))
		return true;
	unsigned accesses = 0;
	for (int i = 0; i < code->stmts_used; i++) {
		const IRStmt *statement = code->stmts[i];
		struct memory_effect effect = memory_effect_of(code, statement);
		accesses += effect.reads + effect.writes;
		if (statement->tag == Ist_Exit &&
		    !leads_ahead(statement->Ist.Exit.dst, block->address) && ends_path(statement))
			return true;
	}
	return accesses > UNCHECKED_ACCESSES;
}

static void check_room(IRSB *out, const struct instrumentation *how)
{
	IRExpr *full =
		evaluate_binary(out, Iop_CmpLT64U, mkIRExpr_HWord((HWord)(trace + TRACE_WORDS)),
				get_word(out, SHADOW(trace_end)));
	call(out, how->on_full_trace, mkIRExprVec_0(), full);
}

static IRExpr *record_word(const struct emitter *emitter, unsigned index)
{
	return evaluate_binary(emitter->out, Iop_Add64, emitter->record, mkIRExpr_HWord(8 * index));
}

static void append(struct emitter *emitter, IRExpr *value)
{
	addStmtToIRSB(emitter->out,
		      IRStmt_Store(Iend_LE, record_word(emitter, emitter->words++), value));
}

static void append_address(struct emitter *emitter, struct memory_effect effect)
{
	append(emitter,
	       effect.guard ? evaluate(emitter->out,
				       IRExpr_ITE(effect.guard, effect.address, mkIRExpr_HWord(0)))
			    : effect.address);
}

/* Completes the record for one exit. If that is not taken, the next one overwrites it. */
static void end_record(struct emitter *emitter, const struct path *path)
{
	IRSB *out = emitter->out;
	if (path->flow && !path->loops)
		append(emitter, get_word(out, arch.stack_pointer));
	addStmtToIRSB(out, IRStmt_Store(Iend_LE, emitter->record, mkIRExpr_HWord((HWord)path)));
	if (emitter->committed != emitter->words)
		addStmtToIRSB(out,
			      IRStmt_Put(SHADOW(trace_end), record_word(emitter, emitter->words)));
	emitter->committed = emitter->words;
}

/* Hooks run only between blocks, so a block that runs on into hooked code ends before that. */
static void cut_before_hook(IRSB *code, int first, const struct instrumentation *how)
{
	for (int i = first + 1; i < code->stmts_used; i++) {
		if (code->stmts[i]->tag == Ist_IMark &&
		    how->is_hooked(code->stmts[i]->Ist.IMark.addr)) {
			code->next = mkIRExpr_HWord(code->stmts[i]->Ist.IMark.addr);
			code->jumpkind = Ijk_Boring;
			code->stmts_used = i;
		}
	}
}

static void copy_with_trace(IRSB *out, const IRSB *code, int first, const bool *dead,
			    const struct instrumentation *how, struct decoder *decoder)
{
	if (needs_room_checked(code, decoder->block))
		check_room(out, how);
	struct emitter emitter = { .out = out,
				   .record = get_word(out, SHADOW(trace_end)),
				   .words = 1 };
	struct copier copier = { out };
	for (int i = first; i < code->stmts_used; i++) {
		IRStmt *statement = code->stmts[i];
		unsigned traced = decode_statement(decoder, i);
		if (ends_path(statement))
			end_record(&emitter, decode_exit(decoder, statement->Ist.Exit.jk,
							 IRExpr_Const(statement->Ist.Exit.dst)));
		while (traced-- > 0)
			append_address(&emitter, memory_effect_of(code, statement));
		if (!dead[i])
			copy_statement(&copier, statement);
	}
	end_record(&emitter, decode_exit(decoder, code->jumpkind, code->next));
}

static void jump_to_usual_target(IRSB *out, Addr address)
{
	Addr target = is_indirect_jump(out->jumpkind, out->next) ? targets_usual(address) : 0;
	if (!target)
		return;
	IRExpr *is_usual = evaluate_binary(out, Iop_CmpEQ64, out->next, mkIRExpr_HWord(target));
	addStmtToIRSB(out, IRStmt_Exit(is_usual, Ijk_Boring, IRConst_U64(target), out->offsIP));
}

IRSB *instrument(const struct instrumentation *how, IRSB *code, Addr jumped_to, Addr address)
{
	int first = 0;
	while (code->stmts[first]->tag != Ist_IMark)
		first++;
	cut_before_hook(code, first, how);
	const bool *dead = find_dead_puts(code, how->precise_faults);

	IRSB *out = deepCopyIRSBExceptStmts(code);
	for (int i = 0; i < first; i++)
		addStmtToIRSB(out, code->stmts[i]);
	if (how->traces && how->watches_frames)
		watch_frame(out, how, address);
	if (how->is_hooked(address))
		call_hook(out, how, address);
	if (how->traces) {
		struct decoder decoder;
		decoder_start(&decoder, code, jumped_to, address);
		copy_with_trace(out, code, first, dead, how, &decoder);
	} else {
		struct copier copier = { out };
		for (int i = first; i < code->stmts_used; i++)
			if (!dead[i])
				copy_statement(&copier, code->stmts[i]);
	}
	if (code->jumpkind == Ijk_NoDecode)
		call(out, how->on_undecoded, mkIRExprVec_1(code->next), NULL);
	jump_to_usual_target(out, address);
	return out;
}
