/*
 * The names of data. A library named on the command line brings its own cases, as
 * tests/data_names.bats builds them with each compiler.
 */
#include "symbolizer/data_names.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "own_space.h"
#include "symbolizer/machine.h"

static struct address_space *space;
static const char *library_path;
static int cases_seen;

/* As of a sleeping thread: the other registers are known only where a frame saved them. */
__attribute__((noinline)) static struct frame_values *capture_callers(void)
{
	char *sp = __builtin_dwarf_cfa();
	struct snapshot snapshot = { .pc = (uintptr_t)__builtin_return_address(0) };
	snapshot.registers[MACHINE_SP] = (uintptr_t)sp;
	/* The kernel copies up to the top of the stack, past a sanitizer's red zones. */
	static char bytes[1 << 16];
	struct iovec to = { bytes, sizeof bytes }, from = { sp, sizeof bytes };
	ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
	g_assert_cmpint(copied, >, 0);
	snapshot.pieces[0] = (struct stack_piece){ (uintptr_t)sp, copied, bytes };
	return frame_values_capture(space, &snapshot);
}

/*
 * A size of 0 stands for a lock, and an empty text for no name. AddressSanitizer would realign this
 * frame, which could then be unwound only with the frame pointer.
 */
__attribute__((no_sanitize_address)) static void expect(const void *address, size_t size,
							const char *text)
{
	__builtin_unwind_init();
	struct frame_values *values = capture_callers();
	enum data_kind kind = size ? DATA_PLAIN : DATA_LOCK;
	struct data_location location;
	struct data_name name = { "" };
	if (address_space_locate_data(space, (uintptr_t)address, &location))
		data_name_at(location, size, kind, &name);
	else
		data_name_in_frames(values, (uintptr_t)address, size, kind, &name);
	frame_values_free(values);
	g_assert_cmpstr(name.text, ==, text);
	cases_seen++;
}

static void test_library(void)
{
	void *library = dlopen(library_path, RTLD_NOW);
	g_assert_nonnull(library);
	void (*cases)(typeof(expect) *) = dlsym(library, "cases");
	struct symbolizer *symbolizer = symbolizer_new();
	space = own_space_new(symbolizer);
	g_test_set_nonfatal_assertions();
	cases(expect);
	g_assert_cmpint(cases_seen, >, 0);
	address_space_free(space);
	symbolizer_free(symbolizer);
}

static void test_own_variable(void)
{
	struct symbolizer *symbolizer = symbolizer_new();
	space = own_space_new(symbolizer);
	expect(&cases_seen, sizeof cases_seen, "cases_seen");
	address_space_free(space);
	symbolizer_free(symbolizer);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	library_path = argv[1];
	if (library_path)
		g_test_add_func("/data/library", test_library);
	else
		g_test_add_func("/data/own-variable", test_own_variable);
	return g_test_run();
}
