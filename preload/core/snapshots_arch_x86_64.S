/* Where the signal handler returns to. Unwinders know it by these very instructions. */
#include <sys/syscall.h>

	.text
	.globl copies_return_from_signal
	.hidden copies_return_from_signal
	.type copies_return_from_signal, @function
	nop
copies_return_from_signal:
	movq $SYS_rt_sigreturn, %rax
	syscall
	.size copies_return_from_signal, . - copies_return_from_signal

	.section .note.GNU-stack, "", @progbits
