#include "runner/characterize/host.h"

enum {
	ROUNDS = 100000,
	CHAINS = 16,
};

/* In assembly, so that the figure does not depend on how this file is optimized. */
double host_run_flops(void)
{
	long rounds = ROUNDS;
	__asm__ volatile(".irp r,0,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
			 "movi v\\r\\().2d, #0\n.endr\n"
			 "1:\n.irp r,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
			 "fmla v\\r\\().2d, v0.2d, v0.2d\n.endr\n"
			 "subs %0, %0, #1\nb.ne 1b"
			 : "+r"(rounds)
			 :
			 : "v0", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24",
			   "v25", "v26", "v27", "v28", "v29", "v30", "v31", "cc");
	return 4.0 * CHAINS * ROUNDS;
}

char *host_explain_instruction(const uint8_t code[16])
{
	uint32_t word;
	memcpy(&word, code, sizeof word);
	bool is_udf = word >> 16 == 0, is_sve = (word >> 25 & 0xf) == 2;
	if (is_udf)
		return NULL;
	return g_strdup_printf("0x%08x%s; build the program for an older instruction set, as with "
			       "-march=armv8-a in place of -mcpu=native",
			       word, is_sve ? " (SVE)" : "");
}
