/*
 * For the assembly: how unwinders get from a stub to the true caller, and tell us that they did.
 *
 * A stub has no frame, so it has its caller's stack pointer, and that is how unwinders recognise
 * the frame that catches. So we show them two frames with made-up stack pointers. The stub's has
 * no personality routine; it loads the true return address into a scratch register and leads to
 * the "unwind shim", which has the routine, and restores the stack pointer.
 *
 * The including file defines SP, RETURN and SCRATCH (DWARF numbers), STUB_CFA, and SITE, an
 * expression of SITE_SIZE bytes for the address of the stub's struct hook_site.
 */
#ifndef PRELOAD_CORE_HOOK_STUBS_H
#define PRELOAD_CORE_HOOK_STUBS_H

#define DW_CFA_def_cfa 0x0c
#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_val_expression 0x16
#define DW_EH_PE_pcrel_sdata4 0x1b
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_dup 0x12
#define DW_OP_and 0x1a
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_OP_shl 0x24
#define DW_OP_shr 0x25
#define DW_OP_ge 0x2a
#define DW_OP_lit(number) (0x30 + (number))
#define DW_OP_breg(number) (0x70 + (number))
#define DW_OP_deref_size 0x94

/* From an address in a stub, which holds at `place` its site's distance from `origin`. */
#define SITE_OF_STUB(place, origin)                                                                \
	DW_OP_const1s, 256 - HOOK_STUB_SIZE, DW_OP_and, DW_OP_dup, DW_OP_plus_uconst, place,       \
		DW_OP_deref_size, 4, DW_OP_plus, DW_OP_plus_uconst, origin
#define SITE_OF_STUB_SIZE 11

#define STUB_RULES                                                                                 \
	STUB_CFA, DW_CFA_val_expression, SCRATCH, SITE_SIZE + 1, SITE, DW_OP_deref,                \
		DW_CFA_val_expression, RETURN, SITE_SIZE + 3, SITE, DW_OP_plus_uconst, 8,          \
		DW_OP_deref

/* The stub's CFA was 4 too high. 0x7c is -4. */
#define UNWIND_SHIM_RULES                                                                          \
	DW_CFA_def_cfa, SP, 4, DW_CFA_val_expression, SP, 2, DW_OP_breg(SP), 0x7c,                 \
		DW_CFA_val_expression, RETURN, 2, DW_OP_breg(SCRATCH), 0

/* clang-format off */
.macro internal name
	.globl \name
	.hidden \name
\name:
.endm

.macro function name
	.type \name, %function
	internal \name
.endm

/* The same rules once more, as the record that __register_frame takes. */
.macro unwind_record name, start, end, personality, rules:vararg
	.balign 8
.Lcommon\@:
	.long .Lcommon_end\@ - . - 4, 0
	.byte 1
	.if \personality
	.asciz "zPR"
	.byte 1, 0x78, RETURN, 6, DW_EH_PE_pcrel_sdata4
	.long hook_personality - .
	.else
	.asciz "zR"
	.byte 1, 0x78, RETURN, 1
	.endif
	.byte DW_EH_PE_pcrel_sdata4
	.balign 8, 0
.Lcommon_end\@:
	internal \name
	.long .Lend\@ - . - 4
	.long . - .Lcommon\@
	.long \start - .
	.long \end - \start
	.byte 0, \rules
	.balign 8, 0
.Lend\@:
	.long 0
.endm

.macro unwind_shim_and_records
	.cfi_startproc simple
	.cfi_personality DW_EH_PE_pcrel_sdata4, hook_personality
	.cfi_escape UNWIND_SHIM_RULES
.Lpassage:
	nop
	internal hook_unwind_shim
	nop
.Lpassage_end:
	.cfi_endproc

	.section .rodata
	unwind_record hook_stubs_record, .Lstubs, .Lstubs_end, 0, STUB_RULES
	unwind_record hook_unwind_shim_record, .Lpassage, .Lpassage_end, 1, UNWIND_SHIM_RULES
	.section .note.GNU-stack, "", %progbits
.endm
/* clang-format on */

#endif
