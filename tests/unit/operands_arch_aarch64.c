/* The address of each form of arm64's loads and stores, in code that is never run. */
#include "symbolizer/accesses.h"

#include "own_space.h"

enum {
	BASE = 0x10000, /* in x1 */
	INDEX = -3,	/* in x2 */
};

enum use {
	LOAD = 1,
	STORE = 2,
	ATOMIC = 4,
};

/*
 * The instruction; the offset from x1, the size and the use of its operand; and whether the address
 * can still be told after it.
 */
// clang-format off
#define FORMS(ROW) \
	ROW("ldrb w0, [x1, 5]",			5,	1,	LOAD,	true) \
	ROW("strh w0, [x1, 6]",			6,	2,	STORE,	true) \
	ROW("ldrsw x0, [x1, 12]",		12,	4,	LOAD,	true) \
	ROW("ldr x1, [x1, 16]",			16,	8,	LOAD,	false) \
	ROW("stur x0, [x1, -9]",		-9,	8,	STORE,	true) \
	ROW("str x0, [x1, -16]!",		-16,	8,	STORE,	false) \
	ROW("str x0, [x1], 16",			0,	8,	STORE,	false) \
	ROW("ldr x0, [x1, x2]",			-3,	8,	LOAD,	true) \
	ROW("ldr w2, [x1, w2, sxtw 2]",		-12,	4,	LOAD,	false) \
	ROW("ldrb w0, [x1, w2, uxtw]",		0xfffffffd, 1,	LOAD,	true) \
	ROW("ldr d1, [x1, 8]",			8,	8,	LOAD,	true) \
	ROW("str q0, [x1, 32]",			32,	16,	STORE,	true) \
	ROW("ldr q0, [x1, x2, lsl 4]",		-48,	16,	LOAD,	true) \
	ROW("ldp w0, w3, [x1, -8]",		-8,	8,	LOAD,	true) \
	ROW("ldp x0, x1, [x1, 16]",		16,	16,	LOAD,	false) \
	ROW("ldpsw x0, x3, [x1, 8]",		8,	8,	LOAD,	true) \
	ROW("stp q0, q1, [x1, 64]",		64,	32,	STORE,	true) \
	ROW("stp x0, x3, [x1], 16",		0,	16,	STORE,	false) \
	ROW("ldar x0, [x1]",			0,	8,	LOAD,	true) \
	ROW("ldapr w0, [x1]",			0,	4,	LOAD,	true) \
	ROW("stlrb w0, [x1]",			0,	1,	STORE,	true) \
	ROW("ldaxr w0, [x1]",			0,	4,	LOAD | ATOMIC,	true) \
	ROW("stlxr w3, x0, [x1]",		0,	8,	STORE | ATOMIC,	true) \
	ROW("ldxp x0, x3, [x1]",		0,	16,	LOAD | ATOMIC,	true) \
	ROW("casal x0, x3, [x1]",		0,	8,	LOAD | STORE | ATOMIC,	true) \
	ROW("casp x4, x5, x6, x7, [x1]",	0,	16,	LOAD | STORE | ATOMIC,	true) \
	ROW("swph w0, w3, [x1]",		0,	2,	LOAD | STORE | ATOMIC,	true) \
	ROW("stadd x0, [x1]",			0,	8,	LOAD | STORE | ATOMIC,	true) \
	ROW("ldaddal x0, x1, [x1]",		0,	8,	LOAD | STORE | ATOMIC,	false) \
	ROW("prfm pldl1keep, [x1]",		0,	0,	0,	false) \
	ROW("ldr x0, .",			0,	0,	0,	false) \
	ROW("add x0, x1, 8",			0,	0,	0,	false)
// clang-format on

#define AS_CODE(text, ...) text "\n nop\n"
#define AS_ROW(...) { __VA_ARGS__ },

extern const uint32_t code_of_forms[];
__asm__(".text\n .arch armv8.3-a\n .balign 4\n nop\n .global code_of_forms\n "
	"code_of_forms:\n" FORMS(AS_CODE) "ret\n");

static const struct form {
	const char *text;
	int64_t offset;
	unsigned size, use;
	bool outlasts;
} forms[] = { FORMS(AS_ROW) };

static void expect(const struct form *form, struct instruction_accesses got, bool is_due)
{
	g_assert_cmpuint(got.count, ==, is_due);
	if (!is_due)
		return;
	struct memory_access access = got.items[0];
	g_assert_cmphex(access.address, ==, BASE + form->offset);
	g_assert_cmpuint(access.size, ==, form->size);
	g_assert_cmpuint(access.reads * LOAD | access.writes * STORE | access.atomic * ATOMIC, ==,
			 form->use);
}

static void each_form_gives_its_address(void)
{
	struct symbolizer *symbolizer = symbolizer_new();
	struct address_space *space = own_space_new(symbolizer);
	struct access_decoder *decoder = access_decoder_new();
	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		g_test_message("%s", forms[i].text);
		struct snapshot snapshot = { (uintptr_t)&code_of_forms[2 * i],
					     { [1] = BASE, [2] = (uint64_t)INDEX },
					     UINT32_MAX };
		struct sample_accesses accesses;
		access_decoder_read(decoder, space, &snapshot, &accesses);
		expect(&forms[i], accesses.next, forms[i].size);
		snapshot.pc += sizeof *code_of_forms;
		access_decoder_read(decoder, space, &snapshot, &accesses);
		expect(&forms[i], accesses.previous, forms[i].outlasts);
	}
	access_decoder_free(decoder);
	address_space_free(space);
	symbolizer_free(symbolizer);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/operands/each_form_gives_its_address", each_form_gives_its_address);
	return g_test_run();
}
