#include "hooks/binary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "hooks/symbols.h"
#include "preload/arch.h"
#include "symbolizer/debug_files.h"

static void binary_free(void *pointer)
{
	struct binary *binary = pointer;
	if (!binary)
		return;
	markers_clear(&binary->markers);
	g_clear_pointer(&binary->patches, g_hash_table_unref);
	g_clear_pointer(&binary->runtime_hooks, g_array_unref);
	g_clear_pointer(&binary->taken, g_hash_table_unref);
	dwarf_cfi_end(binary->frame_rules);
	g_free(binary->branch_targets);
	g_clear_pointer(&binary->far_branches, g_array_unref);
	elf_file_free(binary->file);
	g_free(binary->path);
	g_free(binary);
}

GHashTable *binaries_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, binary_free);
}

static char *identity_of(const struct stat *status)
{
	return g_strdup_printf("%ju %ju %jd %jd.%ld", (uintmax_t)status->st_dev,
			       (uintmax_t)status->st_ino, (intmax_t)status->st_size,
			       (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

/* Takes ownership of the descriptor. */
static struct binary *binary_new(int fd, const char *path)
{
	g_autoptr(ElfFile) file = elf_file_open(fd);
	if (!file || file->header.e_machine != ARCH_ELF_MACHINE ||
	    file->header.e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	struct binary *binary = g_new0(struct binary, 1);
	binary->path = g_strdup(path);
	const char *slash = strrchr(binary->path, '/');
	binary->name = slash ? slash + 1 : binary->path;
	binary->file = g_steal_pointer(&file);
	markers_find(binary->file, &binary->markers);
	/* A library's markers are left to the dynamic linker, and Go has none. */
	if (binary->file->header.e_entry && markers_may_be_lost(&binary->markers) &&
	    !binary_is_go(binary))
		binary->markers.removed = markers_left_a_trace(binary->file);
	return binary;
}

static struct binary *find_or_add(GHashTable *binaries, int fd, const char *path)
{
	struct stat status;
	if (fd < 0)
		return NULL;
	fstat(fd, &status);
	g_autofree char *identity = identity_of(&status);
	void *binary;
	if (g_hash_table_lookup_extended(binaries, identity, NULL, &binary)) {
		close(fd);
		return binary;
	}
	binary = binary_new(fd, path);
	g_hash_table_insert(binaries, g_steal_pointer(&identity), binary);
	return binary;
}

struct binary *binaries_open(GHashTable *binaries, const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	g_autofree char *identity = identity_of(&status);
	void *binary;
	if (g_hash_table_lookup_extended(binaries, identity, NULL, &binary))
		return binary;
	g_autofree char *real_path = realpath(path, NULL);
	return find_or_add(binaries, open(path, O_RDONLY | O_CLOEXEC),
			   real_path ? real_path : path);
}

void binary_need_module(struct binary *binary, struct symbolizer *symbolizer)
{
	if (!binary->module)
		binary->module = symbolizer_open_file(
			symbolizer, open(binary->path, O_RDONLY | O_CLOEXEC), binary->path, -1);
}

void binary_consult_debug_file(struct binary *binary, struct symbolizer *symbolizer)
{
	if (binary->debug_file_consulted || !markers_may_be_lost(&binary->markers) ||
	    !elf_file_section(binary->file, ".gnu_debuglink", NULL))
		return;
	binary->debug_file_consulted = true;
	binary_need_module(binary, symbolizer);
	struct elf_file *separate =
		module_is_readable(binary->module) ? debug_files_separate(binary->module) : NULL;
	/* A handle of our own, since reading compressed sections changes it. */
	g_autoptr(ElfFile) file = separate ? elf_file_open(dup(separate->fd)) : NULL;
	binary->markers.removed = file && markers_left_a_trace(file);
}

bool mapping_find_bias(const struct mapping *mapping, const struct elf_file *file, uint64_t *bias)
{
	const GArray *segments = file->segments;
	for (guint i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);
		if (segment->p_offset < mapping->offset + (mapping->end - mapping->start) &&
		    mapping->offset < segment->p_offset + segment->p_filesz) {
			*bias = mapping->start - mapping->offset + segment->p_offset -
				segment->p_vaddr;
			return true;
		}
	}
	return false;
}

/* V8 maps a part of its own code a second time. Only a loader brings the file's start along. */
static bool is_where_it_was_loaded(const struct loaded *loaded, const struct mapping *code,
				   const GArray *mappings)
{
	GElf_Phdr first = { 0 };
	for (int i = 0;
	     first.p_type != PT_LOAD && gelf_getphdr(loaded->binary->file->elf, i, &first);)
		i++;
	uint64_t address = first.p_vaddr + loaded->bias;
	for (const struct mapping *mapping = code;
	     mapping >= (const struct mapping *)mappings->data; mapping--)
		if (mapping->start <= address)
			return address < mapping->end && mapping->inode == code->inode &&
			       address - mapping->start + mapping->offset == first.p_offset;
	return false;
}

static bool is_listed(const GArray *list, const struct loaded *loaded)
{
	const struct loaded *last =
		list->len ? &g_array_index(list, struct loaded, list->len - 1) : NULL;
	return last && last->binary == loaded->binary && last->bias == loaded->bias;
}

GArray *binaries_loaded(GHashTable *binaries, struct code *code, struct process *process,
			const GArray *mappings, const struct binary *only)
{
	GArray *list = g_array_new(false, false, sizeof(struct loaded));
	for (guint i = 0; mappings && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (!mapping->executable || mapping->path[0] != '/')
			continue;
		struct loaded loaded = { find_or_add(
			binaries, code_open_mapped_file(code, process->pid, mapping),
			mapping->path) };
		if (!loaded.binary || loaded.binary->markers.is_agent ||
		    (only && loaded.binary != only) ||
		    !mapping_find_bias(mapping, loaded.binary->file, &loaded.bias) ||
		    is_listed(list, &loaded) || !is_where_it_was_loaded(&loaded, mapping, mappings))
			continue;
		if (!loaded.binary->module)
			loaded.binary->module = code_module(code, process, mapping);
		g_array_append_val(list, loaded);
		if (only)
			break;
	}
	return list;
}

bool binaries_have_markers(GHashTable *binaries)
{
	GHashTableIter all;
	g_hash_table_iter_init(&all, binaries);
	for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
		const struct binary *binary = value;
		if (binary && binary->markers.open_windows && !binary->markers.is_agent)
			return true;
	}
	return false;
}

bool binary_is_go(const struct binary *binary)
{
	return elf_file_section(binary->file, ".go.buildinfo", NULL) ||
	       elf_file_section(binary->file, ".gopclntab", NULL);
}

bool binary_has_interpreter(const struct binary *binary)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(binary->file->elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			return true;
	return false;
}

bool binary_runs_alone(const struct binary *binary)
{
	return !binary_has_interpreter(binary) && elf_file_section(binary->file, ".symtab", NULL) &&
	       !symbols_function(binary->file, "execve");
}
