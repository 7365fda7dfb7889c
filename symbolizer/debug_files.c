#include "debug_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <linux/openat2.h>
#include <lzma.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "debuginfod.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

enum {
	LARGEST_MINI_FILE = 1 << 28
};

struct debug_files {
	struct elf_file *separate, *mini, *shared, *package;
	char *separate_path;
};

/* What a file must have to be the one that is sought. */
struct proof {
	GBytes *build_id; /* or else: */
	uint32_t checksum;
};

void debug_files_free(struct debug_files *files)
{
	elf_file_free(files->separate);
	elf_file_free(files->mini);
	elf_file_free(files->shared);
	elf_file_free(files->package);
	g_free(files->separate_path);
	g_free(files);
}

bool debug_files_were_overwritten(struct module *module)
{
	const struct debug_files *files = module->debug_files;
	return files && (elf_file_was_overwritten(files->separate) ||
			 elf_file_was_overwritten(files->shared) ||
			 elf_file_was_overwritten(files->package));
}

/*
 * A build ID is no secret, so it cannot vouch for a file that anybody may have written. Where the
 * program is as open as that, as on a file system without permissions, nothing more is lost.
 */
static bool may_trust(const struct module *module, const struct stat *status)
{
	const struct stat *own = &module->file->status;
	return (status->st_uid == 0 || status->st_uid == geteuid() ||
		status->st_uid == own->st_uid) &&
	       !(status->st_mode & ~own->st_mode & S_IWOTH);
}

static int open_under(int root_fd, const char *path)
{
	int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	if (root_fd < 0)
		return open(path, flags);
	struct open_how how = { .flags = flags, .resolve = RESOLVE_IN_ROOT };
	return (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
}

static bool is_proven(const struct elf_file *file, const struct proof *proof)
{
	if (proof->build_id)
		return file->build_id && g_bytes_equal(file->build_id, proof->build_id);
	return libdeflate_crc32(0, file->contents.data, file->contents.size) == proof->checksum;
}

static struct elf_file *try_under(struct module *module, int root_fd, const char *path,
				  const struct proof *proof)
{
	int fd = open_under(root_fd, path);
	g_autoptr(ElfFile) file = fd < 0 ? NULL : elf_file_open(fd);
	const struct stat *own = &module->file->status;
	if (!file || (file->status.st_dev == own->st_dev && file->status.st_ino == own->st_ino))
		return NULL;
	if (!may_trust(module, &file->status))
		module_note(module, "ignored %s, which another user owns or may write to", path);
	else if (proof && !is_proven(file, proof))
		module_note(module, "ignored %s, which is stale: it is from another build", path);
	else
		return g_steal_pointer(&file);
	return NULL;
}

/* Looks in the target's root, then in ours: a host may have the debug files of its containers. */
static struct elf_file *try_path(struct module *module, const char *path, const struct proof *proof)
{
	struct elf_file *file = try_under(module, module->root_fd, path, proof);
	return file || module->root_fd < 0 ? file : try_under(module, -1, path, proof);
}

struct elf_file *debug_files_open(struct module *module, const char *path)
{
	return try_path(module, path, NULL);
}

static GPtrArray *paths_by_build_id(GBytes *build_id)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	if (!build_id)
		return paths;
	size_t size;
	const uint8_t *id = g_bytes_get_data(build_id, &size);
	GString *path = g_string_new(SYSTEM_FOLDER "/.build-id/");
	for (size_t i = 0; i < size; i++)
		g_string_append_printf(path, i ? "%02x" : "%02x/", id[i]);
	g_ptr_array_add(paths, g_string_free(g_string_append(path, ".debug"), false));
	return paths;
}

static struct elf_file *find(struct module *module, const GPtrArray *paths,
			     const struct proof *proof, char **found)
{
	for (guint i = 0; i < paths->len; i++) {
		struct elf_file *file = try_path(module, paths->pdata[i], proof);
		if (file) {
			*found = g_strdup(paths->pdata[i]);
			return file;
		}
	}
	if (!proof->build_id || !module->symbolizer->debuginfod_allowed)
		return NULL;
	g_autoptr(GError) error = NULL;
	*found = debuginfod_fetch(proof->build_id, &error);
	if (error)
		module_note(module, "debuginfod: %s", error->message);
	return *found ? try_under(module, -1, *found, proof) : NULL;
}

static struct debug_files *files_of(struct module *module)
{
	if (module->debug_files)
		return module->debug_files;
	struct debug_files *files = module->debug_files = g_new0(struct debug_files, 1);
	if (elf_file_section(module->file, ".debug_info", NULL))
		return files;

	struct proof proof = { module->file->build_id };
	g_autoptr(GPtrArray) paths = paths_by_build_id(proof.build_id);
	const char *link = dwelf_elf_gnu_debuglink(module->file->elf, &proof.checksum);
	if (link) {
		g_autofree char *folder = g_path_get_dirname(module->path);
		g_autofree char *name = g_path_get_basename(link);
		g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
		g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
		g_ptr_array_add(paths, g_build_filename(SYSTEM_FOLDER, folder, name, NULL));
	}
	files->separate = find(module, paths, &proof, &files->separate_path);
	return files;
}

struct elf_file *debug_files_separate(struct module *module)
{
	return files_of(module)->separate;
}

struct elf_file *debug_files_dwarf(struct module *module)
{
	struct elf_file *separate = debug_files_separate(module);
	return separate ? separate : module->file;
}

struct elf_file *debug_files_package(struct module *module)
{
	g_autofree char *path = g_strconcat(module->path, ".dwp", NULL);
	struct debug_files *files = files_of(module);
	return files->package = files->package ?: debug_files_open(module, path);
}

struct elf_file *debug_files_shared(struct module *module, const char *path, GBytes *build_id)
{
	struct debug_files *files = files_of(module);
	if (files->shared)
		return files->shared;
	g_autofree char *folder =
		g_path_get_dirname(files->separate ? files->separate_path : module->path);
	g_autoptr(GPtrArray) paths = paths_by_build_id(build_id);
	g_ptr_array_add(paths, g_path_is_absolute(path) ? g_strdup(path)
							: g_build_filename(folder, path, NULL));
	g_autofree char *found = NULL;
	return files->shared = find(module, paths, &(struct proof){ build_id }, &found);
}

struct elf_file *debug_files_mini(struct module *module)
{
	struct debug_files *files = files_of(module);
	GElf_Shdr header;
	if (files->mini || !elf_file_section(module->file, ".gnu_debugdata", &header))
		return files->mini;
	struct bytes packed = elf_file_section_bytes(module->file, &header);
	lzma_ret result = LZMA_BUF_ERROR;
	for (size_t room = 16 * packed.size; result == LZMA_BUF_ERROR && room <= LARGEST_MINI_FILE;
	     room *= 4) {
		g_autofree uint8_t *image = g_malloc(room);
		uint64_t memory_limit = LARGEST_MINI_FILE;
		size_t read = 0, size = 0;
		result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &read,
						   packed.size, image, &size, room);
		if (result == LZMA_OK)
			files->mini = elf_file_from_image(g_steal_pointer(&image), size);
	}
	return files->mini;
}
