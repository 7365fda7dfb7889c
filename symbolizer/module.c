#include "module.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cfi.h"
#include "debug_files.h"
#include "debug_info.h"
#include "go_table.h"
#include "kernel_symbols.h"
#include "perf_map.h"
#include "plt.h"
#include "symbol_table.h"
#include "unwind_ranges.h"

static void place_free(struct place *place)
{
	rule_clear(&place->rule);
	g_free((void *)place->symbols);
	g_free(place);
}

static void module_free(void *data)
{
	struct module *module = data;
	for (uint32_t i = 1; i <= module->places.count; i++)
		place_free(((struct keyed_place *)id_set_at(&module->places, i))->place);
	id_set_clear(&module->places);
	g_clear_pointer(&module->cfi, cfi_free);
	g_clear_pointer(&module->debug_info, debug_info_free);
	g_clear_pointer(&module->go_table, g_free);
	g_clear_pointer(&module->perf_map, perf_map_free);
	g_clear_pointer(&module->plt, plt_free);
	g_clear_pointer(&module->symbol_table, symbol_table_free);
	g_clear_pointer(&module->unwind_ranges, unwind_ranges_free);
	g_clear_pointer(&module->debug_files, debug_files_free);
	elf_file_free(module->file);
	g_free(module->path);
	g_free(module);
}

/* `identity`, if not NULL, finds the module again. */
static struct module *module_new(struct symbolizer *symbolizer, enum module_kind kind,
				 const char *path, const char *identity)
{
	struct module *module = g_new0(struct module, 1);
	module->symbolizer = symbolizer;
	module->kind = kind;
	module->path = g_strdup(path);
	if (g_str_has_suffix(path, " (deleted)"))
		*strrchr(module->path, ' ') = '\0';
	const char *slash = strrchr(module->path, '/');
	module->name = slash ? slash + 1 : module->path;
	module->root_fd = -1;
	module->places = ID_MAP(struct keyed_place, place);
	g_ptr_array_add(symbolizer->modules, module);
	if (identity)
		g_hash_table_insert(symbolizer->modules_by_identity, g_strdup(identity), module);
	return module;
}

static void close_root(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

struct symbolizer *symbolizer_new(void)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);
	symbolizer->modules = g_ptr_array_new_with_free_func(module_free);
	symbolizer->modules_by_identity =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbolizer->roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_root);
	symbolizer->kernel = module_new(symbolizer, MODULE_KERNEL, "[kernel]", NULL);
	symbolizer->unmapped = module_new(symbolizer, MODULE_UNMAPPED, "[unknown]", NULL);
	symbolizer->profiler = module_new(symbolizer, MODULE_UNMAPPED, "[shumai-exec]", NULL);
	symbolizer->kernel_symbols = kernel_symbols_new("/proc/kallsyms");
	symbolizer->notes = g_ptr_array_new_with_free_func(g_free);
	symbolizer->strings = g_string_chunk_new(1 << 16);
	symbolizer->retired = g_ptr_array_new_with_free_func(g_free);
	symbolizer->recent = g_new0(struct recent_place, 1 << RECENT_PLACE_BITS);
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	kernel_symbols_free(symbolizer->kernel_symbols);
	g_ptr_array_unref(symbolizer->modules);
	g_hash_table_unref(symbolizer->modules_by_identity);
	g_hash_table_unref(symbolizer->roots);
	g_ptr_array_unref(symbolizer->notes);
	g_string_chunk_free(symbolizer->strings);
	g_ptr_array_unref(symbolizer->retired);
	g_free(symbolizer->recent);
	g_free(symbolizer);
}

void symbolizer_allow_debuginfod(struct symbolizer *symbolizer, bool allowed)
{
	symbolizer->debuginfod_allowed = allowed;
}

const GPtrArray *symbolizer_notes(const struct symbolizer *symbolizer)
{
	return symbolizer->notes;
}

/* Two mount namespaces may have the same folder as their root, so the mount counts too. */
static char *folder_identity(int fd, const char *path)
{
	struct statx status = { 0 };
	statx(fd, path, AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status);
	return g_strdup_printf("%u:%u %llu %llu", status.stx_dev_major, status.stx_dev_minor,
			       status.stx_ino, status.stx_mnt_id);
}

/* A descriptor of our own for a target's root, one for all its modules; -1 if it is our root. */
static int keep_root(struct symbolizer *symbolizer, int root_fd)
{
	if (root_fd < 0)
		return -1;
	g_autofree char *identity = folder_identity(root_fd, "");
	g_autofree char *ours = folder_identity(AT_FDCWD, "/");
	if (strcmp(identity, ours) == 0)
		return -1;
	void *known;
	if (g_hash_table_lookup_extended(symbolizer->roots, identity, NULL, &known))
		return GPOINTER_TO_INT(known);
	int kept = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	if (kept >= 0)
		g_hash_table_insert(symbolizer->roots, g_steal_pointer(&identity),
				    GINT_TO_POINTER(kept));
	return kept;
}

static struct module *with_file(struct module *module, struct elf_file *file)
{
	module->file = file;
	module->kind = file ? MODULE_ELF : MODULE_MISSING;
	return module;
}

struct module *symbolizer_open_file(struct symbolizer *symbolizer, int fd, const char *path,
				    int root_fd)
{
	struct stat status = { 0 };
	fstat(fd, &status);
	g_autofree char *identity = g_strdup_printf(
		"file %ju %ju %jd %jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
		(intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	struct module *module = g_hash_table_lookup(symbolizer->modules_by_identity, identity);
	if (module) {
		close(fd);
		return module;
	}
	module = module_new(symbolizer, MODULE_ELF, path, identity);
	module->root_fd = keep_root(symbolizer, root_fd);
	with_file(module, elf_file_open(fd));
	/* A namespace's mounts go with its last process. A download would hold up the caller. */
	if (module->file && module->root_fd >= 0 && !symbolizer->debuginfod_allowed)
		debug_files_separate(module);
	return module;
}

struct module *symbolizer_open_image(struct symbolizer *symbolizer, const char *name,
				     const void *bytes, size_t size)
{
	g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes, size);
	g_autofree char *identity = g_strconcat("image ", sum, name, NULL);
	struct module *module = g_hash_table_lookup(symbolizer->modules_by_identity, identity);
	if (module)
		return module;
	return with_file(module_new(symbolizer, MODULE_ELF, name, identity),
			 elf_file_from_image(g_memdup2(bytes, size), size));
}

struct module *symbolizer_open_missing(struct symbolizer *symbolizer, const char *path)
{
	g_autofree char *identity = g_strconcat("missing ", path, NULL);
	struct module *module = g_hash_table_lookup(symbolizer->modules_by_identity, identity);
	return module ? module : module_new(symbolizer, MODULE_MISSING, path, identity);
}

struct module *symbolizer_open_jit(struct symbolizer *symbolizer)
{
	return module_new(symbolizer, MODULE_JIT, "[anon]", NULL);
}

struct place *module_place(struct module *module, uint64_t address, bool is_call)
{
	uint32_t id =
		id_set_intern(&module->places, &(struct keyed_place){ address << 1 | is_call });
	struct keyed_place *keyed = id_set_at(&module->places, id);
	if (!keyed->place)
		keyed->place = g_memdup2(&(struct place){ address, is_call, module },
					 sizeof(struct place));
	return keyed->place;
}

bool module_is_readable(struct module *module)
{
	if (module->kind != MODULE_ELF || module->overwritten)
		return false;
	module->overwritten =
		elf_file_was_overwritten(module->file) || debug_files_were_overwritten(module);
	if (module->overwritten)
		module_note(module, "it or its debug file was overwritten in place, so some of its "
				    "functions are named by their addresses");
	return !module->overwritten;
}

bool module_was_overwritten(struct module *module)
{
	return module->kind == MODULE_ELF && !module_is_readable(module);
}

void module_note(struct module *module, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *note = g_strdup_printf("%s: %s", module->name, text);
	GPtrArray *notes = module->symbolizer->notes;
	if (!g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
		g_ptr_array_add(notes, g_steal_pointer(&note));
}

const char *module_keep_string(struct module *module, const char *text)
{
	return text ? g_string_chunk_insert_const(module->symbolizer->strings, text) : NULL;
}
