#include "doctor/verify/loop.h"

void known_loop(uint64_t iterations)
{
	/* No two loads are neighbours, which some cores would fuse into one. */
	uint64_t cells[8] = { 0 };
	__asm__ volatile(".p2align 6\n"
			 "1:	ldr x9, [%[cells]]\n"
			 "	ldr x10, [%[cells], #16]\n"
			 "	ldr x11, [%[cells], #32]\n"
			 "	add x9, x9, x10\n"
			 "	add x9, x9, x11\n"
			 "	str x9, [%[cells], #48]\n"
			 "	cmp x9, #0\n"
			 "	b.ne 2f\n"
			 "	subs %[left], %[left], #1\n"
			 "	b.ne 1b\n"
			 "2:"
			 : [left] "+r"(iterations)
			 : [cells] "r"(cells)
			 : "x9", "x10", "x11", "cc", "memory");
}
