/*
 * The stub that machine.h describes. It is copied into the target. No instruction jumps far without
 * a register, so the way back is a return from a signal, whose frame x19 points at.
 */
#include <sys/syscall.h>

	.section .rodata
	.globl stub_start, stub_syscall, stub_errand_end, stub_end
	.balign 8
stub_start:
	blr x9
	mov x1, x0
	mov sp, x19
	mov x8, #SYS_getpid
stub_syscall:
	svc #0
stub_errand_end:
	mov x8, #SYS_rt_sigreturn
	svc #0
	.balign 8
stub_end:

	.section .note.GNU-stack, "", %progbits
