#include "disassembly.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "module.h"

location_t module_locate(struct module *module, uint64_t address)
{
	return (uintptr_t)module_place(module, address, false);
}

static bool is_measured_build(struct module *module, const struct code_mapping *measured)
{
	struct address_node unused;
	struct code_mapping found = symbolizer_address_of(module_locate(module, 0), &unused);
	return module->file && g_str_equal(found.build_id, measured->build_id) &&
	       found.file_size == measured->file_size &&
	       found.modified_seconds == measured->modified_seconds;
}

struct module *symbolizer_open_measured(struct symbolizer *symbolizer,
					const struct code_mapping *mapping, const char **reason)
{
	*reason = "had no file that could be read when it was measured";
	if (!g_path_is_absolute(mapping->path) || !mapping->end)
		return NULL;
	*reason = "is gone, or cannot be read";
	int fd = g_file_test(mapping->path, G_FILE_TEST_IS_REGULAR)
			 ? open(mapping->path, O_RDONLY | O_CLOEXEC)
			 : -1;
	if (fd < 0)
		return NULL;
	*reason = "has changed, and is not the build that was measured";
	struct module *module = symbolizer_open_file(symbolizer, fd, mapping->path, -1);
	return is_measured_build(module, mapping) ? module : NULL;
}

gint64 module_modified(const struct module *module)
{
	const struct timespec *time = &module->file->status.st_mtim;
	return time->tv_sec * G_USEC_PER_SEC + time->tv_nsec / 1000;
}

static void clear_instruction(void *instruction)
{
	g_free(((struct instruction_text *)instruction)->text);
}

/* An instruction's line is "  ADDRESS:\tTEXT". */
static GArray *read_listing(const char *listing)
{
	GArray *instructions = g_array_new(false, false, sizeof(struct instruction_text));
	g_array_set_clear_func(instructions, clear_instruction);
	g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
	for (char **line = lines; *line; line++) {
		char *rest;
		struct instruction_text instruction = { g_ascii_strtoull(*line, &rest, 16) };
		if (rest == *line || !g_str_has_prefix(rest, ":\t"))
			continue;
		instruction.text = g_strdelimit(g_strstrip(g_strdup(rest + 2)), "\t", ' ');
		g_array_append_val(instructions, instruction);
	}
	return instructions;
}

GArray *module_disassemble(struct module *module, const struct function *function, GError **error)
{
	g_autofree char *start = g_strdup_printf("--start-address=0x%" PRIx64, function->address);
	g_autofree char *stop =
		g_strdup_printf("--stop-address=0x%" PRIx64, function->address + function->size);
	char *command[] = { "objdump", "--disassemble", "--demangle", "--no-show-raw-insn", start,
			    stop,      module->path,	NULL };
	g_autofree char *listing = NULL;
	int status;
	if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
			  NULL, NULL, &listing, NULL, &status, error))
		return NULL;
	if (status == 0)
		return read_listing(listing);
	g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "objdump cannot read this file");
	return NULL;
}
