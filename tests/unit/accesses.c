/* The memory operands and spin loops at a sample, in hand-written code that is never run. */
#include "symbolizer/accesses.h"

#include "own_space.h"

/* Each label is a sampled pc. DWARF's register 1 is the base, and 2 the index. */
#if defined(__x86_64__)
#define INDEXED_LOAD "mov 16(%rdx,%rcx,8), %rax"
#define INDEXED_OFFSET (16 + 3 * 8)
#define ATOMIC_ADD "lock addl $1, (%rdx)"
#define CHASE "mov (%rdx), %rdx"
#define OWN_STACK "mov %rax, 8(%rsp)"
#define FENCED_STORE "mov %rax, 8(%rdx); test %ecx, %ecx; mfence"
#define POLL "1: mov (%rdx), %eax; test %eax, %eax; jne 1b"
#define TEST_AND_SET "1: mov $1, %eax; xchg %eax, (%rdx); test %eax, %eax; jne 1b"
#define PAUSE "1: pause; dec %ecx; jne 1b"
#define UPDATE "1: mov (%rdx), %eax; lea 1(%rax), %esi; lock cmpxchg %esi, (%rdx); jne 1b"
#define SUM "1: add (%rdx), %eax; dec %ecx; jne 1b"
#define LOAD "mov (%rdx), %rax"
#define ADD_AND_STORE "add $1, %rax; mov %rax, (%rdx)"
#define STORE_ELSEWHERE "mov %rax, 8(%rdx); add $64, %rdx; mov %rax, (%rdx)"
#define STORE_AT_TIMES "test %rax, %rax; jne 1f; mov %rcx, (%rdx); 1:"
#else
#define INDEXED_LOAD "ldr x0, [x1, x2, lsl 3]"
#define INDEXED_OFFSET (3 * 8)
#define ATOMIC_ADD ".arch_extension lse\n ldadd w3, w0, [x1]"
#define CHASE "ldr x0, [x1], 8"
#define OWN_STACK "str x0, [sp, 8]"
#define FENCED_STORE "str x0, [x1, 8]; cmp x2, 0; dmb ish"
#define POLL "1: ldar w0, [x1]; cbnz w0, 1b"
#define TEST_AND_SET "1: swpa w3, w0, [x1]; cbnz w0, 1b"
#define PAUSE "1: yield; subs w2, w2, 1; b.ne 1b"
#define UPDATE "1: ldxr w0, [x1]; add w0, w0, 1; stxr w4, w0, [x1]; cbnz w4, 1b"
#define SUM "1: ldr w4, [x1]; add w0, w0, w4; subs w2, w2, 1; b.ne 1b"
#define LOAD "ldr x0, [x1]"
#define ADD_AND_STORE "add x0, x0, 1; str x0, [x1]"
#define STORE_ELSEWHERE "str x0, [x1, 8]; add x1, x1, 64; str x0, [x1]"
#define STORE_AT_TIMES "cbnz x0, 1f; str x2, [x1]; 1:"
#endif

#define SAMPLED(label, before, after)                                                              \
	extern const char label[]; /* NOLINT */                                                    \
	__asm__(".text\n .balign 4\n .rept 80\n nop\n .endr\n" before "\n .global " #label         \
		"\n" #label ":\n" after "\n ret\n")

SAMPLED(after_load, INDEXED_LOAD, ATOMIC_ADD);
SAMPLED(after_chase, CHASE, OWN_STACK);
SAMPLED(after_fence, FENCED_STORE, "nop");
SAMPLED(before_store, LOAD, ADD_AND_STORE);
SAMPLED(before_other_stores, LOAD, STORE_ELSEWHERE);
SAMPLED(before_branch, LOAD, STORE_AT_TIMES);
SAMPLED(in_poll, "", POLL);
SAMPLED(in_test_and_set, "", TEST_AND_SET);
SAMPLED(in_pause, "", PAUSE);
SAMPLED(in_update, "", UPDATE);
SAMPLED(in_sum, "", SUM);

enum {
	BASE = 0x10000
};

static struct sample_accesses sample_at(const char *pc, uint32_t known_registers)
{
	struct symbolizer *symbolizer = symbolizer_new();
	struct address_space *space = own_space_new(symbolizer);
	struct access_decoder *decoder = access_decoder_new();
	struct snapshot snapshot = { (uintptr_t)pc, { [1] = BASE, [2] = 3 }, known_registers };
	struct sample_accesses accesses;
	access_decoder_read(decoder, space, &snapshot, &accesses);
	access_decoder_free(decoder);
	address_space_free(space);
	symbolizer_free(symbolizer);
	return accesses;
}

static void expect(struct instruction_accesses got, struct memory_access due)
{
	g_assert_cmpuint(got.count, ==, 1);
	g_assert_cmphex(got.items[0].address, ==, due.address);
	g_assert_cmpuint(got.items[0].size, ==, due.size);
	g_assert_true(got.items[0].reads == due.reads && got.items[0].writes == due.writes &&
		      got.items[0].atomic == due.atomic);
}

static void operands(void)
{
	struct sample_accesses accesses = sample_at(after_load, UINT32_MAX);
	expect(accesses.previous, (struct memory_access){ BASE + INDEXED_OFFSET, 8, true });
	expect(accesses.next, (struct memory_access){ BASE, 4, true, true, true });
	expect(sample_at(after_fence, UINT32_MAX).previous,
	       (struct memory_access){ BASE + 8, 8, false, true });
}

static void load_stands_for_its_store(void)
{
	struct memory_access read = { BASE, 8, true }, update = { BASE, 8, true, true };
	expect(sample_at(before_store, UINT32_MAX).previous, update);
	expect(sample_at(before_other_stores, UINT32_MAX).previous, read);
	expect(sample_at(before_branch, UINT32_MAX).previous, read);
}

static void no_address_is_guessed(void)
{
	struct sample_accesses accesses = sample_at(after_chase, UINT32_MAX);
	g_assert_cmpuint(accesses.previous.count + accesses.next.count, ==, 0);
	accesses = sample_at(after_load, 0);
	g_assert_cmpuint(accesses.previous.count + accesses.next.count, ==, 0);
}

static void spin_loops(void)
{
	g_assert_cmphex(sample_at(in_poll, UINT32_MAX).awaited.address, ==, BASE);
	g_assert_cmphex(sample_at(in_test_and_set, UINT32_MAX).awaited.address, ==, BASE);
	g_assert_true(sample_at(in_pause, UINT32_MAX).spins);
	g_assert_false(sample_at(in_update, UINT32_MAX).spins);
	g_assert_false(sample_at(in_sum, UINT32_MAX).spins);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/accesses/operands", operands);
	g_test_add_func("/accesses/load_stands_for_its_store", load_stands_for_its_store);
	g_test_add_func("/accesses/no_address_is_guessed", no_address_is_guessed);
	g_test_add_func("/accesses/spin_loops", spin_loops);
	return g_test_run();
}
