/* Where the signal handler returns to. Unwinders know it by these very instructions. */
#include <sys/syscall.h>

	.text
	.globl copies_return_from_signal
	.hidden copies_return_from_signal
	.type copies_return_from_signal, %function
	nop
copies_return_from_signal:
	mov x8, #SYS_rt_sigreturn
	svc #0
	.size copies_return_from_signal, . - copies_return_from_signal

	.section .note.GNU-stack, "", %progbits
