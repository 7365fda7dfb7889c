#include "characterizer/base/arch.h"

#define REGISTER(name) offsetof(VexGuestARM64State, guest_##name)

const struct arch arch = {
	.arguments = { REGISTER(X0), REGISTER(X1) },
	.result = REGISTER(X0),
	.stack_pointer = REGISTER(XSP),
	.call_push_bytes = 0,
	.return_code = { 0xc0, 0x03, 0x5f, 0xd6 },
};

Addr arch_return_address(ThreadId tid)
{
	return guest_word(tid, REGISTER(X30));
}

bool arch_is_streaming_store(const uint8_t *code)
{
	uint32_t instruction = *(const uint32_t *)code;
	bool is_stnp = (instruction & 0x3bc00000) == 0x28000000;
	bool is_dc_zva = (instruction & 0xffffffe0) == 0xd50b7420;
	return is_stnp || is_dc_zva;
}
