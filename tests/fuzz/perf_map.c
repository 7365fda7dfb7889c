/* Any text as a perf map: every address of generated code still gets a name. */
#include <sys/mman.h>
#include <unistd.h>

#include "runtimes/runtimes.h"
#include "symbolizer/symbolizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbolizer *symbolizer = symbolizer_new();
	struct address_space *space = address_space_new(symbolizer);
	struct module *jit = symbolizer_open_jit(symbolizer);
	address_space_map(space, 0, UINT64_MAX, 0, jit);
	int fd = memfd_create("map", 0);
	g_assert_cmpint(pwrite(fd, data, size, 0), ==, size);
	module_set_perf_map(jit, fd, runtimes_read_name);

	const uint64_t addresses[] = { 0, 0x1000, 0x1024, 0x200f, UINT64_MAX - 2 };
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
		size_t count;
		const struct frame *frame = symbolizer_resolve(
			symbolizer, address_space_locate(space, addresses[i], false), &count);
		g_assert_true(count == 1 && frame->kind == FRAME_JIT && *frame->name);
	}
	address_space_free(space);
	symbolizer_free(symbolizer);
	return 0;
}
