/* One ELF file or image, mapped whole. Nothing in it is trusted. */
#ifndef SYMBOLIZER_ELF_FILE_H
#define SYMBOLIZER_ELF_FILE_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct bytes {
	const uint8_t *data;
	size_t size;
};

typedef struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	struct bytes contents;
	GBytes *build_id;	       /* or NULL */
	size_t build_id_place;	       /* its offset in the file */
	GArray *segments;	       /* of GElf_Phdr: those that are loaded as code */
	uint64_t load_start, load_end; /* the addresses of all its segments, with .bss */
	int fd;			       /* -1 for an image, or when descriptors are scarce */
	struct stat status;
	void *image;
} ElfFile;

/* Both take what they are given, and return NULL if it is not ELF. `image` is from g_malloc. */
struct elf_file *elf_file_open(int fd);
struct elf_file *elf_file_from_image(void *image, size_t size);
void elf_file_free(struct elf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* Unmaps the pages that have been read. They come back from the page cache if they are read again.
 */
void elf_file_let_go(const struct elf_file *file);

/* Whether other contents were written into the file: then it must not be read any more. */
bool elf_file_was_overwritten(struct elf_file *file);

/* The next section after `section` (NULL for the first) with its header and name. */
Elf_Scn *elf_file_next_section(struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
			       const char **name);
/* The section of this name, if it has contents in the file. `header` may be NULL. */
Elf_Scn *elf_file_section(struct elf_file *file, const char *name, GElf_Shdr *header);
/* A section's bytes as they are stored; none if they lie outside the file. */
struct bytes elf_file_section_bytes(const struct elf_file *file, const GElf_Shdr *header);

/* The address of the code at a file offset. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* The code from an address to the end of its segment; none if there is no code there. */
struct bytes elf_file_code_at(const struct elf_file *file, uint64_t address);

#endif
