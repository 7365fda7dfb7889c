/* Where the signal handler returns to. Unwinders know it by these very instructions. */
#include <sys/syscall.h>

	.text
	.globl snapshots_return_from_signal
	.hidden snapshots_return_from_signal
	.type snapshots_return_from_signal, %function
	nop
snapshots_return_from_signal:
	mov x8, #SYS_rt_sigreturn
	svc #0
	.size snapshots_return_from_signal, . - snapshots_return_from_signal

	.section .note.GNU-stack, "", %progbits
