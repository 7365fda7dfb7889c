/*
 * Into and out of the agent, with every register kept: a compiler that sees which ones a function
 * leaves alone lets its callers rely on that.
 */
#include "preload/core/hook.h"

#define SP 7
#define RETURN 16
#define SCRATCH 2
/* The last instruction of a stub has the return address on the stack. */
#define STUB_CFA DW_CFA_def_cfa_expression, 11, DW_OP_breg(SP), 4, DW_OP_breg(RETURN), 0, \
	DW_OP_lit(15), DW_OP_and, DW_OP_lit(10), DW_OP_ge, DW_OP_lit(3), DW_OP_shl, DW_OP_plus
#define SITE DW_OP_breg(RETURN), 0, SITE_OF_STUB(6, 10)
#define SITE_SIZE (2 + SITE_OF_STUB_SIZE)

#include "preload/core/hook_stubs.h"

/* Below the return address: rax, where to resume, the stub, and the other registers. */
#define FRAME 96

.macro save_registers
	sub $FRAME, %rsp
	.cfi_adjust_cfa_offset FRAME
	mov %rbp, (%rsp)
	.cfi_rel_offset rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	and $-16, %rsp
	.set place, 8
	.irp name, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	mov %\name, place(%rbp)
	.set place, place + 8
	.endr
.endm

.macro restore_registers
	.set place, 8
	.irp name, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	mov place(%rbp), %\name
	.set place, place + 8
	.endr
	mov FRAME - 8(%rbp), %rax
	lea FRAME(%rbp), %rsp
	.cfi_def_cfa rsp, 8
	mov (%rbp), %rbp
	.cfi_restore rbp
.endm

	.text
/* A trampoline jumps here with its address in rax, and the old rax below the return address. */
	.balign 16
	function hook_entry
	.cfi_startproc
	save_registers
	mov HOOK_TRAMPOLINE_RESUME(%rax), %rsi
	mov %rsi, FRAME - 16(%rbp)
	mov %rdi, %rcx
	mov 16(%rbp), %r8
	movq %xmm0, %r9
	mov %rax, %rdi
	mov FRAME(%rbp), %rsi
	lea FRAME + 8(%rbp), %rdx
	call hook_enter
	mov %rax, FRAME - 24(%rbp)
	test %rax, %rax
	restore_registers
	jnz 1f
	jmp *-16(%rsp)
	/* The stub's call takes the old one's place, which keeps returns predictable. */
1:	add $8, %rsp
	.cfi_def_cfa_offset 0
	jmp *-32(%rsp)
	.cfi_endproc
	.size hook_entry, . - hook_entry

	.balign 16
	function hook_exit
	.cfi_startproc
	save_registers
	mov %rax, FRAME - 8(%rbp)
	lea FRAME + 8(%rbp), %rdi
	call hook_leave
	restore_registers
	ret
	.cfi_endproc
	.size hook_exit, . - hook_exit

	function hook_note
	.cfi_startproc
	movq %xmm0, %rsi
	jmp hook_note_bits
	.cfi_endproc
	.size hook_note, . - hook_note

/* uintptr_t hook_jump_target(const void *buffer, int (*set_jump)(void *)) */
#define BUFFER_SIZE 512
#define SAVED_SP 48
	function hook_jump_target
	.cfi_startproc
	push %rdi
	sub $BUFFER_SIZE, %rsp
	.cfi_adjust_cfa_offset BUFFER_SIZE + 8
	mov %rsp, %rdi
	call *%rsi
	mov BUFFER_SIZE(%rsp), %rdi
	mov SAVED_SP(%rdi), %rax
	mov SAVED_SP(%rsp), %rdx
	/* glibc disguises it with a secret and a rotation; our own buffer gives the secret away. */
	cmp %rsp, %rdx
	je 1f
	xor %rdx, %rax
	ror $17, %rax
	xor %rsp, %rax
1:	add $BUFFER_SIZE + 8, %rsp
	.cfi_adjust_cfa_offset -BUFFER_SIZE - 8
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
	call *-24(%rsp)
	pushq hook_sites + place(%rip)
	.byte 0xe9 /* a jump, of the same size in every stub */
	.long hook_exit - . - 4
	int3
	.set place, place + HOOK_STUB_SIZE
	.endr
.Lstubs_end:
	.cfi_endproc
	.size hook_stubs, . - hook_stubs

	unwind_shim_and_records
