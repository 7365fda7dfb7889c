/*
 * The stub that registers.h describes. It is copied into the target. No instruction jumps far
 * without a register, so the saved context is a return from a signal, whose frame x19 points at.
 */
#include <sys/syscall.h>

#define FRAME_MASK 168
#define FRAME_REGISTERS 312

	.section .rodata
	.globl stub_start, stub_syscall, stub_remote_call_end, stub_end
	.balign 8
stub_start:
	blr x9
	mov x1, x0
	mov sp, x19
	mov x8, #SYS_getpid
stub_syscall:
	svc #0
stub_remote_call_end:
	cbnz x20, .Lback_to_sleep
	mov x8, #SYS_rt_sigreturn
	svc #0

	/* That return would forget the time that is left to sleep. A restart has x0 to spare. */
.Lback_to_sleep:
	mov x0, #2 /* SIG_SETMASK */
	add x1, sp, #FRAME_MASK
	mov x2, #0
	mov x3, #8
	mov x8, #SYS_rt_sigprocmask
	svc #0
	add x0, sp, #FRAME_REGISTERS
	ldr x1, [x0, #33 * 8]
	msr nzcv, x1
	ldp x1, x2, [x0, #1 * 8]
	ldp x3, x4, [x0, #3 * 8]
	ldp x5, x6, [x0, #5 * 8]
	ldr x7, [x0, #7 * 8]
	ldp x9, x10, [x0, #9 * 8]
	ldp x11, x12, [x0, #11 * 8]
	ldp x13, x14, [x0, #13 * 8]
	ldp x15, x16, [x0, #15 * 8]
	ldp x17, x18, [x0, #17 * 8]
	ldp x19, x20, [x0, #19 * 8]
	ldr x30, [x0, #30 * 8]
	ldp x8, x0, [x0, #31 * 8]
	mov sp, x8
	mov x8, #SYS_restart_syscall
	ret x0
	.balign 8
stub_end:

	.section .note.GNU-stack, "", %progbits
