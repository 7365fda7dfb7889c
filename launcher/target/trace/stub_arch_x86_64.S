/*
 * The stub that registers.h describes. It is copied into the target. The saved context is a return
 * from an interrupt, which sets the place, the stack and the flags at once; rbx points at its
 * frame.
 */
#include <sys/syscall.h>

	.section .rodata
	.globl stub_start, stub_syscall, stub_remote_call_end, stub_end
	.balign 8
stub_start:
	call *%rax
	mov %rax, %rsi
	mov %rbx, %rsp
	mov $SYS_getpid, %eax
stub_syscall:
	syscall
stub_remote_call_end:
	mov $SYS_rt_sigprocmask, %eax
	mov $2, %edi /* SIG_SETMASK */
	mov %rsp, %rsi
	mov $0, %edx
	mov $8, %r10d
	syscall
	add $8, %rsp
	.irp name, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	pop %\name
	.endr
	iretq
	.balign 8
stub_end:

	.section .note.GNU-stack, "", @progbits
