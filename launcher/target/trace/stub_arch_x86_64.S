/*
 * The stub that machine.h describes. It is copied into the target, and followed there by the words
 * of `struct saved`. It uses none of the thread's stack, which may be a small one of a coroutine.
 */
#include <sys/syscall.h>

#define SAVED(index) .Lsaved + 8 * index(%rip)

	.section .rodata
	.globl stub_start, stub_syscall, stub_errand_end, stub_end
	.balign 8
stub_start:
	call *%rax
	mov %rax, %rsi
	lea SAVED(0), %rsp
	popf
	mov SAVED(1), %rsp
	mov $SYS_getpid, %eax
stub_syscall:
	syscall
stub_errand_end:
	/* From here on, nothing may change the flags. */
	mov $SYS_rt_sigprocmask, %eax
	mov $2, %edi /* SIG_SETMASK */
	lea SAVED(2), %rsi
	mov $0, %edx
	mov $8, %r10d
	syscall
	mov SAVED(3), %rax
	mov SAVED(4), %rcx
	mov SAVED(5), %rdx
	mov SAVED(6), %rsi
	mov SAVED(7), %rdi
	mov SAVED(8), %r8
	mov SAVED(9), %r9
	mov SAVED(10), %r10
	mov SAVED(11), %r11
	jmp *SAVED(12)
	.balign 8
.Lsaved:
stub_end:

	.section .note.GNU-stack, "", @progbits
