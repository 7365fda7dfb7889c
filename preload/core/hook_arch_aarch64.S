/*
 * Into and out of the agent, with every register kept: a compiler that sees which ones a function
 * leaves alone lets its callers rely on that. Only x16 and x17 are free, as in a linker's veneer.
 */
#include "preload/core/hook.h"

#define SP 31
#define RETURN 30
#define SCRATCH 9
#define STUB_CFA DW_CFA_def_cfa, SP, 4
/* The shifts remove a pointer signature. */
#define SITE DW_OP_breg(RETURN), 0, DW_OP_lit(16), DW_OP_shl, DW_OP_lit(16), DW_OP_shr, \
	SITE_OF_STUB(12, 4)
#define SITE_SIZE (6 + SITE_OF_STUB_SIZE)

#include "preload/core/hook_stubs.h"

#define FRAME 160

.macro each_pair instruction
	\instruction x0, x1, [sp, 16]
	\instruction x2, x3, [sp, 32]
	\instruction x4, x5, [sp, 48]
	\instruction x6, x7, [sp, 64]
	\instruction x8, x9, [sp, 80]
	\instruction x10, x11, [sp, 96]
	\instruction x12, x13, [sp, 112]
	\instruction x14, x15, [sp, 128]
	\instruction x16, x18, [sp, 144]
.endm

.macro open_frame size
	sub sp, sp, \size
	.cfi_def_cfa_offset \size
	stp x29, x30, [sp]
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	mov x29, sp
.endm

.macro close_frame size
	ldp x29, x30, [sp]
	.cfi_restore x29
	.cfi_restore x30
	add sp, sp, \size
	.cfi_def_cfa_offset 0
.endm

	.text
/* A trampoline jumps here with its address in x16. */
	.balign 16
	function hook_entry
	.cfi_startproc
	open_frame FRAME
	each_pair stp
	mov x3, x0
	mov x4, x1
	fmov x5, d0
	mov x0, x16
	mov x1, x30
	add x2, sp, FRAME
	bl hook_enter
	mov x17, x0
	each_pair ldp
	close_frame FRAME
	ldr x16, [x16, HOOK_TRAMPOLINE_RESUME]
	cbnz x17, 1f
	br x16
	/* A stub's unwind rules start from x30. */
1:	mov x30, x17
	.cfi_undefined x30
	br x17
	.cfi_endproc
	.size hook_entry, . - hook_entry

	function hook_note
	.cfi_startproc
	fmov x1, d0
	b hook_note_bits
	.cfi_endproc
	.size hook_note, . - hook_note

/* uintptr_t hook_jump_target(const void *buffer, int (*set_jump)(void *)) */
#define BUFFER 32
#define JUMP_FRAME (BUFFER + 512)
#define SAVED_SP 104
	function hook_jump_target
	.cfi_startproc
	open_frame JUMP_FRAME
	str x0, [sp, 16]
	add x0, sp, BUFFER
	blr x1
	/* glibc disguises it with a secret; our own buffer gives the secret away. */
	ldr x0, [sp, 16]
	ldr x0, [x0, SAVED_SP]
	ldr x1, [sp, BUFFER + SAVED_SP]
	eor x0, x0, x1
	eor x0, x0, x29
	close_frame JUMP_FRAME
	ret
	.cfi_endproc
	.size hook_jump_target, . - hook_jump_target

	.balign HOOK_STUB_SIZE
	function hook_stubs
.Lstubs:
	.cfi_startproc simple
	.cfi_escape STUB_RULES
	.set place, 0
	.rept HOOK_STUBS
	blr x16
	ldr w16, . + 8
	b .Lload_return_address
	.long hook_sites + place + 8 - .
	.set place, place + HOOK_STUB_SIZE
	.endr
.Lload_return_address:
	ldr x30, [x30, x16]
.Lstubs_end:
	.cfi_endproc
	.size hook_stubs, . - hook_stubs

	function hook_exit
	.cfi_startproc
	open_frame FRAME
	each_pair stp
	add x0, sp, FRAME
	bl hook_leave
	each_pair ldp
	close_frame FRAME
	ret
	.cfi_endproc
	.size hook_exit, . - hook_exit

	unwind_shim_and_records
