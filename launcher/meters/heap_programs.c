#include "meters/heap_programs.h"

#include <fcntl.h>

#include "hooks/binary.h"
#include "hooks/symbols.h"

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
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	g_autoptr(ElfFile) file = fd < 0 ? NULL : elf_file_open(fd);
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
