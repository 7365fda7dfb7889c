/*
 * Distributions compress their debug files, and nearly every profile has a sample in libc. libdw
 * would inflate every section with zlib. This makes an ELF image of the sections that names need,
 * with a decoder that is several times faster.
 */
#include "dwarf_image.h"

#include <libdeflate.h>
#include <string.h>

static const char *const wanted[] = {
	".debug_abbrev", ".debug_addr",	       ".debug_frame",	    ".debug_info",
	".debug_line",	 ".debug_line_str",    ".debug_ranges",	    ".debug_rnglists",
	".debug_str",	 ".debug_str_offsets", ".gnu_debugaltlink",
};

enum {
	WANTED = G_N_ELEMENTS(wanted),
	BEST_DEFLATE_RATIO = 1032,
};

struct part {
	struct bytes stored;
	size_t size;
	bool deflated;
};

/* The image's start: section 0 is null, and section 1 has the names. */
struct headers {
	Elf64_Ehdr file;
	Elf64_Shdr sections[2 + WANTED];
	char names[1 + WANTED][24];
};

/* False if the section is compressed in another way, or claims an impossible size. */
static bool find_part(struct elf_file *file, const char *name, struct part *part)
{
	GElf_Shdr header;
	if (!elf_file_section(file, name, &header))
		return true;
	part->stored = elf_file_section_bytes(file, &header);
	part->size = part->stored.size;
	if (!(header.sh_flags & SHF_COMPRESSED))
		return true;
	Elf64_Chdr compression;
	if (part->size < sizeof compression)
		return false;
	memcpy(&compression, part->stored.data, sizeof compression);
	*part = (struct part){ { part->stored.data + sizeof compression,
				 part->size - sizeof compression },
			       compression.ch_size,
			       true };
	return compression.ch_type == ELFCOMPRESS_ZLIB &&
	       part->size / BEST_DEFLATE_RATIO <= part->stored.size;
}

static bool copy_part(const struct part *part, uint8_t *to)
{
	if (!part->deflated) {
		memcpy(to, part->stored.data, part->size);
		return true;
	}
	struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
	bool whole =
		decoder && libdeflate_zlib_decompress(decoder, part->stored.data, part->stored.size,
						      to, part->size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decoder);
	return whole;
}

static void start_headers(struct headers *headers, const struct elf_file *file)
{
	*headers = (struct headers){ .file = file->header };
	headers->file.e_phoff = headers->file.e_phnum = 0;
	headers->file.e_shoff = offsetof(struct headers, sections);
	headers->file.e_shentsize = sizeof(Elf64_Shdr);
	headers->file.e_shnum = 2;
	headers->file.e_shstrndx = 1;
	headers->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					     .sh_offset = offsetof(struct headers, names),
					     .sh_size = sizeof headers->names };
}

static struct elf_file *assemble(const struct elf_file *file, const struct part *parts)
{
	size_t size = sizeof(struct headers);
	for (int i = 0; i < WANTED; i++)
		size += parts[i].size;
	g_autofree struct headers *image = g_try_malloc(size);
	if (!image)
		return NULL;
	start_headers(image, file);
	size_t offset = sizeof *image;
	for (int i = 0; i < WANTED; i++) {
		if (!parts[i].size)
			continue;
		if (!copy_part(&parts[i], (uint8_t *)image + offset))
			return NULL;
		g_strlcpy(image->names[1 + i], wanted[i], sizeof *image->names);
		image->sections[image->file.e_shnum++] =
			(Elf64_Shdr){ .sh_name = (1 + i) * sizeof *image->names,
				      .sh_type = SHT_PROGBITS,
				      .sh_offset = offset,
				      .sh_size = parts[i].size };
		offset += parts[i].size;
	}
	return elf_file_from_image(g_steal_pointer(&image), size);
}

static struct elf_file *inflate_wanted(struct elf_file *file)
{
	struct part parts[WANTED] = { 0 };
	bool any_deflated = false;
	if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	for (int i = 0; i < WANTED; i++) {
		if (!find_part(file, wanted[i], &parts[i]))
			return NULL;
		any_deflated |= parts[i].deflated;
	}
	return any_deflated ? assemble(file, parts) : NULL;
}

struct dwarf_image dwarf_image_open(struct elf_file *file)
{
	struct elf_file *inflated = inflate_wanted(file);
	return (struct dwarf_image){
		dwarf_begin_elf((inflated ? inflated : file)->elf, DWARF_C_READ, NULL), inflated
	};
}

void dwarf_image_clear(struct dwarf_image *image)
{
	dwarf_end(image->dwarf);
	elf_file_free(image->inflated);
}
