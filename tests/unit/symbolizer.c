/* Address spaces, the limits of a stack's copy, and names from text. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbolizer/kernel_symbols.h"
#include "symbolizer/machine.h"
#include "symbolizer/range_index.h"
#include "symbolizer/symbolizer.h"

struct fixture {
	struct symbolizer *symbolizer;
	struct address_space *space;
};

static void set_up(struct fixture *fixture, const void *unused)
{
	(void)unused;
	fixture->symbolizer = symbolizer_new();
	fixture->space = address_space_new(fixture->symbolizer);
}

static void tear_down(struct fixture *fixture, const void *unused)
{
	(void)unused;
	address_space_free(fixture->space);
	symbolizer_free(fixture->symbolizer);
}

static int file_with(const char *text)
{
	int fd = memfd_create("text", 0);
	g_assert_cmpint(pwrite(fd, text, strlen(text), 0), ==, strlen(text));
	return fd;
}

static const char *name_of(const struct fixture *fixture, location_t location)
{
	size_t count;
	return symbolizer_resolve(fixture->symbolizer, location, &count)->name;
}

static const char *name_at(const struct fixture *fixture, uint64_t address)
{
	return name_of(fixture, address_space_locate(fixture->space, address, false));
}

static void map_missing(struct fixture *fixture, uint64_t start, uint64_t end, const char *path)
{
	address_space_map(fixture->space, start, end, 0,
			  symbolizer_open_missing(fixture->symbolizer, path));
}

static void test_new_mapping_replaces(struct fixture *fixture, const void *unused)
{
	(void)unused;
	map_missing(fixture, 0x1000, 0x5000, "/lib/a.so (deleted)");
	location_t before = address_space_locate(fixture->space, 0x2010, false);
	struct address_space *child = address_space_fork(fixture->space);
	map_missing(fixture, 0x2000, 0x3000, "/lib/b.so");

	g_assert_cmpstr(name_at(fixture, 0x1fff), ==, "a.so+0xfff");
	g_assert_cmpstr(name_at(fixture, 0x2010), ==, "b.so+0x10");
	g_assert_cmpstr(name_at(fixture, 0x3000), ==, "a.so+0x2000");
	g_assert_cmpstr(name_at(fixture, 0x5000), ==, "[unknown]");
	g_assert_cmpstr(name_of(fixture, before), ==, "a.so+0x1010");
	g_assert_cmpuint(address_space_locate(child, 0x2010, false), ==, before);
	address_space_free(child);

	map_missing(fixture, 0x1800, 0x6000, "/lib/c.so");
	g_assert_cmpstr(name_at(fixture, 0x2010), ==, "c.so+0x810");
	g_assert_true(address_space_covers(fixture->space, 0x1000));
	g_assert_false(address_space_covers(fixture->space, 0x6000));
}

static uint64_t translate(void *context, uint64_t address, bool is_return)
{
	return address == 0x1800 && is_return ? *(uint64_t *)context : 0;
}

static void test_translator(struct fixture *fixture, const void *unused)
{
	(void)unused;
	uint64_t original = 0x1101;
	map_missing(fixture, 0x1000, 0x2000, "a");
	address_space_locate(fixture->space, 0x1800, true);
	address_space_set_translator(fixture->space, translate, &original);
	g_assert_cmpstr(name_of(fixture, address_space_locate(fixture->space, 0x1800, true)), ==,
			"a+0x100");
	g_assert_cmpstr(name_at(fixture, 0x1800), ==, "a+0x800");
}

static void test_not_elf(struct fixture *fixture, const void *unused)
{
	(void)unused;
	int fd = file_with("not a program");
	struct module *module = symbolizer_open_file(fixture->symbolizer, dup(fd), "/x/data", -1);
	g_assert_true(module == symbolizer_open_file(fixture->symbolizer, fd, "/x/data", -1));
	address_space_map(fixture->space, 0x1000, 0x2000, 0x3000, module);
	g_assert_cmpstr(name_at(fixture, 0x1004), ==, "data+0x3004");
	g_assert_false(module_function_at(module, 4, &(struct function){ 0 }));
}

static void test_linker_stubs(struct fixture *fixture, const void *unused)
{
	(void)unused;
	g_autoptr(ElfFile) file = elf_file_open(open("/proc/self/exe", O_RDONLY));
	address_space_map(fixture->space, 0, file->contents.size, 0,
			  symbolizer_open_file(fixture->symbolizer, dup(file->fd), "self", -1));
	GElf_Shdr stubs;
	if (!elf_file_section(file, ".plt.sec", &stubs))
		g_assert_nonnull(elf_file_section(file, ".plt", &stubs));
	int named = 0;
	for (uint64_t at = stubs.sh_offset; at < stubs.sh_offset + stubs.sh_size; at += 8) {
		g_assert_true(g_str_has_suffix(name_at(fixture, at), "@plt"));
		named += g_str_equal(name_at(fixture, at), "memfd_create@plt");
	}
	g_assert_cmpint(named, >=, 1);
	g_assert_cmpint(named, <=, 3);
}

static struct module *map_jit(struct fixture *fixture)
{
	struct module *jit = symbolizer_open_jit(fixture->symbolizer);
	address_space_map(fixture->space, 0x1000, 0x9000, 0, jit);
	return jit;
}

static void test_perf_map(struct fixture *fixture, const void *unused)
{
	(void)unused;
	struct module *jit = map_jit(fixture);
	g_assert_cmpstr(name_at(fixture, 0x1000), ==, "[anon]");
	module_set_perf_map(jit,
			    file_with("\xef\xbb\xbf"
				      "1000 10 JS:*sort a.js:1\r\n\nnonsense\n2000 10\n"
				      "0x30A0 0x10  prefixed \n4000 ffffffffffffffff wraps\n"
				      "6000 8 same\n6000 8 same\n7000 8 a\n7000 8 b\n7000 8 c\n"
				      "7000 4 d\n5008 8 old\n5000 20 new"),
			    NULL);
	g_assert_cmpstr(name_at(fixture, 0x1000), ==, "JS:*sort a.js:1");
	g_assert_cmpstr(name_at(fixture, 0x1010), ==, "[anon]");
	g_assert_cmpstr(name_at(fixture, 0x2000), ==, "[anon]");
	g_assert_cmpstr(name_at(fixture, 0x30af), ==, "prefixed");
	g_assert_cmpstr(name_at(fixture, 0x4000), ==, "[anon]");
	g_assert_cmpstr(name_at(fixture, 0x5000), ==, "new");
	g_assert_cmpstr(name_at(fixture, 0x6000), ==, "same");
	g_assert_cmpuint(symbolizer_notes(fixture->symbolizer)->len, ==, 0);
	g_assert_cmpstr(name_at(fixture, 0x5009), ==, "new or old");
	g_assert_cmpstr(name_at(fixture, 0x7004), ==, "a or b or c");
	g_assert_cmpstr(name_at(fixture, 0x7000), ==, "a or b or c or others");
	g_assert_cmpuint(symbolizer_notes(fixture->symbolizer)->len, ==, 1);
}

enum {
	STACK = 0x70000
};

static bool read_stack(void *words, uint64_t address, uint64_t *word)
{
	bool inside = address - STACK < 8 * sizeof *word;
	if (inside)
		*word = ((uint64_t *)words)[(address - STACK) / sizeof *word];
	return inside;
}

/* Generated code with three frame records; the last one's link is up to the caller. */
static enum unwind_end unwind_records(struct fixture *fixture, uint64_t last_link, size_t copied,
				      bool live, struct chain *chain)
{
	uint64_t words[] = { 0, 0, STACK + 32, 0x1100, STACK + 48, 0x1200, last_link, 0x1300 };
	struct snapshot snapshot = { .pc = 0x1000,
				     .known_registers = REGISTER_BIT(MACHINE_FP),
				     .pieces = { { STACK, copied, words } },
				     .read_word = live ? read_stack : NULL,
				     .context = words };
	snapshot.registers[MACHINE_SP] = STACK;
	snapshot.registers[MACHINE_FP] = STACK + 16;
	return unwind(fixture->space, &snapshot, chain);
}

static void test_ends_of_unwinding(struct fixture *fixture, const void *unused)
{
	(void)unused;
	map_jit(fixture);
	g_autoptr(GArray) locations = g_array_new(false, false, sizeof(location_t));
	struct chain chain = { locations };
	g_assert_cmpint(unwind_records(fixture, 0, 40, false, &chain), ==, UNWIND_OUT_OF_SNAPSHOT);
	g_assert_cmpuint(locations->len, ==, 2);
	g_assert_cmpuint(chain.reach, ==, 48);

	g_assert_cmpint(unwind_records(fixture, 0, 40, true, &chain), ==, UNWIND_LOST);
	g_assert_cmpuint(locations->len, ==, 4);
	g_assert_cmpuint(chain.reach, ==, 64);

	/* A cycle yields each frame once. */
	g_assert_cmpint(unwind_records(fixture, STACK + 16, 64, false, &chain), ==, UNWIND_LOST);
	g_assert_cmpuint(locations->len, ==, 4);
}

static void test_range_index(void)
{
	for (int round = 0; round < 200; round++) {
		struct range_index index = { 0 };
		int holding[120] = { 0 };
		for (int i = g_test_rand_int_range(0, 12); i > 0; i--) {
			int start = g_test_rand_int_range(0, 90),
			    size = g_test_rand_int_range(0, 30);
			range_index_add(&index, start, start + size, 0);
			while (size--)
				holding[start + size]++;
			if (g_test_rand_bit())
				range_index_find(&index, 0);
		}
		for (int at = 0; at < 120; at++) {
			for (const struct range *range = range_index_find(&index, at); range;
			     range = range_index_next(&index, at, range))
				holding[at]--;
			g_assert_cmpint(holding[at], ==, 0);
		}
		range_index_clear(&index);
	}
}

/* Starts that differ in any byte, and many that are equal. */
static void test_range_order(void)
{
	for (int round = 0; round < 200; round++) {
		struct range_index index = { 0 };
		uint64_t varying = 0x81ULL << g_test_rand_int_range(0, 56) |
				   0x11ULL << g_test_rand_int_range(0, 58);
		for (uint64_t i = 0; i < 100; i++) {
			uint64_t random = (uint64_t)g_test_rand_int() << 32;
			random |= (uint32_t)g_test_rand_int();
			range_index_add(&index, random & varying, UINT64_MAX, i);
		}
		size_t count = 0;
		const struct range *later = NULL;
		for (const struct range *range = range_index_find(&index, varying); range;
		     later = range, range = range_index_next(&index, varying, range), count++)
			g_assert_true(
				!later || range->start < later->start ||
				(range->start == later->start && range->value < later->value));
		g_assert_cmpuint(count, ==, 100);
		range_index_clear(&index);
	}
}

static void check_kernel_name(const char *list, uint64_t address, const char *expected)
{
	int fd = file_with(list);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	for (int prefetch = 0; prefetch < 2; prefetch++) {
		struct kernel_symbols *symbols = kernel_symbols_new(path);
		if (prefetch) {
			kernel_symbols_start_prefetch(symbols);
			g_usleep(1000);
			kernel_symbols_stop_prefetch(symbols);
		}
		g_assert_cmpstr(kernel_symbols_find(symbols, address), ==, expected);
		kernel_symbols_free(symbols);
	}
	close(fd);
}

static void test_kernel_names(void)
{
	g_autoptr(GString) list = g_string_new("0000000000000000 A fixed_percpu_data\n");
	for (int i = 0; i < 1000; i++)
		g_string_append_printf(list, "ffffffff81%04x00 t f%d\n", i, i);
	g_string_append(list, "ffffffff81040000 T _etext\nffffffff81040100 D table\n"
			      "ffffffffc0002000 t late\t[disk]\nffffffffc0001000 t early\t[net]\n"
			      "ffff800000001000 t below\t[net]\n");
	check_kernel_name(list->str, 0xffffffff810000ff, "f0");
	check_kernel_name(list->str, 0xffffffff8103e710, "f999");
	check_kernel_name(list->str, 0xffffffff81040110, NULL);
	check_kernel_name(list->str, 0xffffffffc0001010, "early");
	check_kernel_name(list->str, 0xffff800000001010, "below");
	check_kernel_name(list->str, 0xffffffffd0000000, NULL);
	check_kernel_name("0000000000000000 T _text\n0000000000000000 t hidden\n", 0x10, NULL);
}

static void check_demangled(const char *linkage_name, const char *expected)
{
	g_autofree char *name = symbolizer_demangle(linkage_name);
	g_assert_cmpstr(name, ==, expected);
}

static void test_demangling(void)
{
	check_demangled("", "");
	check_demangled("f", "f");
	check_demangled("_Zbroken", "_Zbroken");
	check_demangled("memcpy@@GLIBC_2.14", "memcpy");
	check_demangled("sum.isra.0.part.1.cold", "sum");
	check_demangled("sum._omp_fn.0.cold", "sum._omp_fn.0");
	check_demangled("_ZN12_GLOBAL__N_13runEi.constprop.0", "(anonymous namespace)::run(int)");
	check_demangled("_Z3getIFviEEiv", "get<void (int)>()");
	check_demangled("_ZZ4mainENKUliE0_clEi", "main::{lambda(int)#2}::operator()(int) const");
	check_demangled("_Z3putNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
			"put(std::string)");
	check_demangled("_ZN4shop13Cart$LT$T$GT$3add17h0123456789abcdefE.llvm.42",
			"shop::Cart<T>::add");
	check_demangled("_RINvCs1234_4shop3addmEB2_", "shop::add::<u32>");
}

static void test_long_names(void)
{
	g_autoptr(GString) mangled = g_string_new("_ZN");
	g_autoptr(GString) expected = g_string_new(NULL);
	for (int i = 0; i < 150; i++) {
		g_string_append_printf(mangled, "40n%039d", i);
		g_string_append_printf(expected, "n%039d::", i);
	}
	check_demangled(g_string_append(mangled, "1fEv")->str,
			g_string_append(expected, "f()")->str);

	/* Nesting without end must not exhaust the stack. */
	for (size_t depth = 16000; depth < 2000000; depth *= 10) {
		g_autofree char *pointers = g_strnfill(depth, 'P');
		g_autofree char *name = g_strconcat("_Z1f", pointers, "i", NULL);
		g_autofree char *shown = symbolizer_demangle(name);
		g_assert_cmpuint(strlen(shown), >, depth);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
#define ADD(path, test)                                                                            \
	g_test_add("/symbolizer/" path, struct fixture, NULL, set_up, test, tear_down)
	ADD("new-mapping-replaces", test_new_mapping_replaces);
	ADD("translator", test_translator);
	ADD("not-elf", test_not_elf);
	ADD("linker-stubs", test_linker_stubs);
	ADD("perf-map", test_perf_map);
	ADD("ends-of-unwinding", test_ends_of_unwinding);
	g_test_add_func("/symbolizer/range-index", test_range_index);
	g_test_add_func("/symbolizer/range-order", test_range_order);
	g_test_add_func("/symbolizer/kernel-names", test_kernel_names);
	g_test_add_func("/symbolizer/demangling", test_demangling);
	g_test_add_func("/symbolizer/long-names", test_long_names);
	return g_test_run();
}
