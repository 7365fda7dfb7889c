#include "doctor/verify/loop.h"

void known_loop(uint64_t iterations)
{
	uint64_t cells[4] = { 0 };
	__asm__ volatile(".p2align 6\n"
			 "1:	mov (%[cells]), %%r8\n"
			 "	mov 8(%[cells]), %%r9\n"
			 "	mov 16(%[cells]), %%r10\n"
			 "	add %%r9, %%r8\n"
			 "	add %%r10, %%r8\n"
			 "	mov %%r8, 24(%[cells])\n"
			 "	test %%r8, %%r8\n"
			 "	jnz 2f\n"
			 "	sub $1, %[left]\n"
			 "	jnz 1b\n"
			 "2:"
			 : [left] "+r"(iterations)
			 : [cells] "r"(cells)
			 : "r8", "r9", "r10", "cc", "memory");
}
