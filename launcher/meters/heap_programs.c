#include "meters/heap_programs.h"

#include <fcntl.h>

#include "hooks/binary.h"
#include "hooks/symbols.h"

static struct elf_file *open_program(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? NULL : elf_file_open(fd);
}

static bool starts_threads(const char *path)
{
	static const char *const starters[] = {
		"pthread_create", "thrd_create", "_ZNSt6thread", "_ZNSt3__16thread",
		"GOMP_",	  "__kmpc_",	 "_ZN3tbb",
	};
	g_autoptr(ElfFile) file = open_program(path);
	for (size_t i = 0; file && i < G_N_ELEMENTS(starters); i++) {
		if (symbols_import(file, starters[i]))
			return true;
	}
	return false;
}

/* Origins name what threads contend for, so a program without threads is spared their cost. */
enum heap_watch heap_watch_for(const struct settings *settings, int threads, const char *path)
{
	if (!settings->frequency)
		return HEAP_UNWATCHED;
	if (settings->heap)
		return HEAP_SAMPLES;
	return threads || starts_threads(path) ? HEAP_ORIGINS : HEAP_UNWATCHED;
}

/* Rust links these under names of their own. Their messages outlast `strip`. */
static bool embeds_allocator(struct elf_file *file)
{
	static const char *const messages[] = { "<jemalloc>: Error in", "mimalloc: warning" };
	GElf_Shdr header;
	if (!elf_file_section(file, ".rodata", &header))
		return false;
	struct bytes texts = elf_file_section_bytes(file, &header);
	for (size_t i = 0; texts.size && i < G_N_ELEMENTS(messages); i++) {
		if (memmem(texts.data, texts.size, messages[i], strlen(messages[i])))
			return true;
	}
	return false;
}

const char *heap_why_unseen(const char *path)
{
	g_autoptr(ElfFile) file = open_program(path);
	if (!file)
		return NULL;
	const struct binary binary = { .file = file };
	if (binary_is_go(&binary))
		return "a Go program does not allocate by malloc";
	if (!binary_has_interpreter(&binary))
		return "a static program's allocator cannot be watched";
	if (symbols_function(file, "malloc") || embeds_allocator(file))
		return "the executable has an allocator of its own, which cannot be watched; "
		       "link it as a shared library";
	return NULL;
}
