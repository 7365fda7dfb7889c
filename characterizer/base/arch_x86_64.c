#include "characterizer/base/arch.h"

#define REGISTER(name) offsetof(VexGuestAMD64State, guest_##name)

const struct arch arch = {
	.arguments = { REGISTER(RDI), REGISTER(RSI) },
	.result = REGISTER(RAX),
	.stack_pointer = REGISTER(RSP),
	.call_push_bytes = 8,
	.return_code = { 0xc3 },
};

Addr arch_return_address(ThreadId tid)
{
	return *(const Addr *)VG_(get_SP)(tid);
}

static bool is_prefix(uint8_t byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xfc) == 0x64 || (byte & 0xe7) == 0x26 ||
	       (byte & 0xfe) == 0xf2;
}

/* The opcode of an instruction in the 0F map, or -1. */
static int escaped_opcode(const uint8_t *code)
{
	while (is_prefix(*code))
		code++;
	if (code[0] == 0x0f)
		return code[1];
	if (code[0] == 0xc5)
		return code[2];
	return code[0] == 0xc4 && (code[1] & 0x1f) == 1 ? code[3] : -1;
}

bool arch_is_streaming_store(const uint8_t *code)
{
	enum {
		MOVNTPS = 0x2b,
		MOVNTI = 0xc3,
		MOVNTDQ = 0xe7,
	};
	int opcode = escaped_opcode(code);
	return opcode == MOVNTPS || opcode == MOVNTI || opcode == MOVNTDQ;
}
