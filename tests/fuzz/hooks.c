/* A damaged ELF file: its markers, its functions' names, and a patch and a trampoline for each. */
#include <sys/mman.h>
#include <unistd.h>

#include "hooks/names.h"
#include "hooks/trigger.h"

enum {
	MOST_FUNCTIONS = 64
};

static void hook(void *context, const struct function *function)
{
	struct loaded loaded = { context, 0x10000000 };
	if (loaded.binary->patches && g_hash_table_size(loaded.binary->patches) >= MOST_FUNCTIONS)
		return;
	g_autofree char *plain = name_plain(function->linkage_name);
	name_match(plain, function->linkage_name);
	const struct patch *patch = patch_for(loaded.binary, function->address);
	struct hook_trampoline trampoline = { .function = function->address + loaded.bias };
	if (!patch->obstacle)
		patch_write_trampoline(&loaded, patch, loaded.bias - HOOK_AREA_SIZE, &trampoline);
}

static void examine(struct binary *binary)
{
	g_autoptr(GArray) hooks = wanted_new();
	wanted_add_markers(hooks, binary, NULL);
	wanted_add_runtime(hooks, binary, UINT32_MAX);
	wanted_add_unwinder(hooks, binary, true, true, NULL);
	module_each_function(binary->module, hook, binary);

	struct trigger *trigger = trigger_new("--function", "chosen", HOOK_FUNCTION);
	trigger_add_hooks(trigger, binary, hooks, NULL);
	trigger_fail_unknown(trigger, NULL);
	trigger_free(trigger);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	g_assert_true(write(fd, data, size) == (ssize_t)size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct symbolizer *symbolizer = symbolizer_new();
	GHashTable *binaries = binaries_new();
	struct binary *binary = binaries_open(binaries, path);
	if (binary) {
		binary_need_module(binary, symbolizer);
		examine(binary);
	}
	g_hash_table_unref(binaries);
	symbolizer_free(symbolizer);
	close(fd);
	return 0;
}
