/*
 * libdw is given ELF headers that point to the sections, and never a file. With a file it would
 * inflate every section, slowly, and nearly every profile has a sample in libc, whose debug file is
 * compressed. It would also open other files by their recorded paths, whoever owns them.
 */
#include "dwarf_image.h"

#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

#include "section_frame.h"

static const char *const section_names[SECTION_COUNT] = {
	[SECTION_ABBREV] = ".debug_abbrev",
	[SECTION_ADDR] = ".debug_addr",
	[SECTION_ALTLINK] = ".gnu_debugaltlink",
	[SECTION_ARANGES] = ".debug_aranges",
	[SECTION_CU_INDEX] = ".debug_cu_index",
	[SECTION_FRAME] = ".debug_frame",
	[SECTION_INFO] = ".debug_info",
	[SECTION_LINE] = ".debug_line",
	[SECTION_LINE_STR] = ".debug_line_str",
	[SECTION_LOC] = ".debug_loc",
	[SECTION_LOCLISTS] = ".debug_loclists",
	[SECTION_RANGES] = ".debug_ranges",
	[SECTION_RNGLISTS] = ".debug_rnglists",
	[SECTION_STR] = ".debug_str",
	[SECTION_STR_OFFSETS] = ".debug_str_offsets",
};

enum {
	BEST_DEFLATE_RATIO = 1032,
	BEST_ZSTD_RATIO = 32768,
	COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
};

static GBytes *inflate_after(struct bytes stored, size_t header_size, uint64_t size)
{
	g_autofree void *inflated =
		size / BEST_DEFLATE_RATIO <= stored.size ? g_try_malloc(size) : NULL;
	struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
	bool whole = inflated && decoder &&
		     libdeflate_zlib_decompress(decoder, stored.data + header_size,
						stored.size - header_size, inflated, size,
						NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decoder);
	return whole ? g_bytes_new_take(g_steal_pointer(&inflated), size) : NULL;
}

/* libelf reads zstd only from release 0.189, and only if it was built to. */
static GBytes *unzstd_after(struct bytes stored, size_t header_size, uint64_t size)
{
	g_autofree void *unpacked =
		size / BEST_ZSTD_RATIO <= stored.size ? g_try_malloc(size) : NULL;
	bool whole = unpacked && ZSTD_decompress(unpacked, size, stored.data + header_size,
						 stored.size - header_size) == size;
	return whole ? g_bytes_new_take(g_steal_pointer(&unpacked), size) : NULL;
}

static GBytes *contents_of(struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header)
{
	struct bytes stored = elf_file_section_bytes(file, header);
	if (!(header->sh_flags & SHF_COMPRESSED))
		return g_bytes_new_static(stored.data, stored.size);
	GElf_Chdr compression;
	if (stored.size < sizeof compression || !gelf_getchdr(section, &compression))
		return NULL;
	size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	GBytes *contents = NULL;
	if (compression.ch_type == ELFCOMPRESS_ZLIB)
		contents = inflate_after(stored, header_size, compression.ch_size);
	else if (compression.ch_type == COMPRESSED_BY_ZSTD)
		contents = unzstd_after(stored, header_size, compression.ch_size);
	elf_file_let_go(file);
	return contents;
}

/* The older form: .zdebug_NAME holds "ZLIB", the size in big-endian order, and the stream. */
static GBytes *gnu_compressed(struct elf_file *file, const char *name)
{
	g_autofree char *stored_name = g_strconcat(".z", name + 1, NULL);
	GElf_Shdr header;
	uint64_t size;
	if (!elf_file_section(file, stored_name, &header) || header.sh_size < 4 + sizeof size)
		return NULL;
	struct bytes stored = elf_file_section_bytes(file, &header);
	memcpy(&size, stored.data + 4, sizeof size);
	return inflate_after(stored, 4 + sizeof size, GUINT64_FROM_BE(size));
}

void dwarf_image_read(struct dwarf_image *image, struct elf_file *file)
{
	for (int i = 0; i < (image->with_locations ? SECTION_COUNT : SECTION_LOC); i++) {
		if (image->sections[i])
			continue;
		g_autofree char *split_name = g_strconcat(section_names[i], ".dwo", NULL);
		GElf_Shdr header;
		Elf_Scn *section = elf_file_section(file, section_names[i], &header);
		if (section || (section = elf_file_section(file, split_name, &header)))
			image->sections[i] = contents_of(file, section, &header);
		else
			image->sections[i] = gnu_compressed(file, section_names[i]);
	}
}

/* libdw reads a string to its end without looking for the section's. */
static struct framed_section framed(GBytes *section, int number)
{
	struct bytes bytes = { 0 };
	if (section)
		bytes.data = g_bytes_get_data(section, &bytes.size);
	bool holds_strings = number == SECTION_STR || number == SECTION_LINE_STR;
	bool usable = bytes.size && number != SECTION_CU_INDEX &&
		      !(holds_strings && bytes.data[bytes.size - 1]);
	return (struct framed_section){ .name = usable ? section_names[number] : NULL,
					.bytes = bytes };
}

Dwarf *dwarf_image_open(struct dwarf_image *image)
{
	if (!image->sections[SECTION_INFO] && !image->sections[SECTION_FRAME] &&
	    !image->sections[SECTION_STR])
		return NULL;
	struct framed_section sections[SECTION_COUNT];
	for (int i = 0; i < SECTION_COUNT; i++)
		sections[i] = framed(image->sections[i], i);
	image->frame = section_frame_new(sections, SECTION_COUNT);
	return image->dwarf = dwarf_begin_elf(image->frame->elf, DWARF_C_READ, NULL);
}

void dwarf_image_clear(struct dwarf_image *image)
{
	dwarf_end(image->dwarf);
	elf_file_free(image->frame);
	for (int i = 0; i < SECTION_COUNT; i++)
		g_bytes_unref(image->sections[i]);
	*image = (struct dwarf_image){ 0 };
}
