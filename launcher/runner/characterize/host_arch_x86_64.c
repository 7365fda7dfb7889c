#include "runner/characterize/host.h"

#include <Zydis/Zydis.h>

enum {
	ROUNDS = 100000,
	CHAINS = 12,
};

/* In assembly, so that the figure does not depend on how this file is optimized. */
#define RUN_CHAINS(clear, operation, finish)                                                       \
	do {                                                                                       \
		long rounds = ROUNDS;                                                              \
		__asm__ volatile(".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12\n" clear "\n.endr\n"         \
				 "1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11\n" operation "\n.endr\n"    \
				 "dec %0\njnz 1b\n" finish                                         \
				 : "+r"(rounds)                                                    \
				 :                                                                 \
				 : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
				   "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "cc");               \
	} while (0)

#define CLEAR_WIDE "vxorpd %%xmm\\r, %%xmm\\r, %%xmm\\r"

double host_run_flops(void)
{
	if (__builtin_cpu_supports("avx512f")) {
		RUN_CHAINS(CLEAR_WIDE, "vfmadd231pd %%zmm12, %%zmm12, %%zmm\\r", "vzeroupper");
		return 16.0 * CHAINS * ROUNDS;
	}
	if (__builtin_cpu_supports("fma")) {
		RUN_CHAINS(CLEAR_WIDE, "vfmadd231pd %%ymm12, %%ymm12, %%ymm\\r", "vzeroupper");
		return 8.0 * CHAINS * ROUNDS;
	}
	RUN_CHAINS("xorpd %%xmm\\r, %%xmm\\r", "addpd %%xmm12, %%xmm\\r", "");
	return 2.0 * CHAINS * ROUNDS;
}

char *host_explain_instruction(const uint8_t code[16])
{
	ZydisDisassembledInstruction decoded;
	if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code, 16, &decoded)))
		return NULL;
	ZydisMnemonic mnemonic = decoded.info.mnemonic;
	if (mnemonic == ZYDIS_MNEMONIC_UD0 || mnemonic == ZYDIS_MNEMONIC_UD1 ||
	    mnemonic == ZYDIS_MNEMONIC_UD2)
		return NULL;
	const char *extension = ZydisISAExtGetString(decoded.info.meta.isa_ext);
	return g_strdup_printf("`%s` (%s); build the program for an older instruction set, as with "
			       "-march=x86-64-v3 in place of -march=native",
			       decoded.text,
			       g_str_has_prefix(extension, "AVX512") ? "AVX-512" : extension);
}
