#include "target/moved_code.h"

#include <unistd.h>

#include "symbolizer/elf_file.h"

static const struct mapping *mapping_number(const GArray *mappings, guint index)
{
	return &g_array_index(mappings, struct mapping, index);
}

static uint64_t page_start(uint64_t address)
{
	return address & -(uint64_t)getpagesize();
}

/* If `data` maps the segment that follows the file's code, says where the loader put that code. */
static bool find_code_before(const struct elf_file *file, const struct mapping *data,
			     struct mapping *text)
{
	GElf_Phdr previous = { 0 }, segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (previous.p_flags & PF_X && page_start(segment.p_offset) == data->offset) {
			uint64_t bias = data->start - page_start(segment.p_vaddr);
			*text = *data;
			text->start = bias + page_start(previous.p_vaddr);
			text->end = bias + previous.p_vaddr + previous.p_filesz;
			text->offset = page_start(previous.p_offset);
			text->executable = true;
			return true;
		}
		previous = segment;
	}
	return false;
}

/* `first` is the first anonymous code that may belong to the file of mapping number `data`. */
static void add_code_before(const GArray *mappings, guint first, guint data, int fd, GArray *found)
{
	struct mapping text;
	g_autoptr(ElfFile) file = fd < 0 ? NULL : elf_file_open(fd);
	if (!file || !find_code_before(file, mapping_number(mappings, data), &text))
		return;
	for (guint i = first; i < data; i++) {
		const struct mapping *copy = mapping_number(mappings, i);
		struct mapping piece = text;
		piece.start = MAX(copy->start, text.start);
		piece.end = MIN(copy->end, text.end);
		piece.offset += piece.start - text.start;
		if (copy->executable && mapping_is_anonymous(copy) && piece.start < piece.end)
			g_array_append_val(found, piece);
	}
}

/*
 * The file is told by its data, which follows its code and stays where it is. A file whose first
 * page comes after the anonymous code cannot own that code.
 */
GArray *moved_code_find(const GArray *mappings, mapped_file_opener open_file, void *context)
{
	GArray *found = g_array_new(false, false, sizeof(struct mapping));
	guint first = G_MAXUINT;
	uint64_t inode = 0;
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = mapping_number(mappings, i);
		if (mapping_is_anonymous(mapping)) {
			if (mapping->executable && (first > i || inode)) {
				first = i;
				inode = 0;
			}
		} else if (mapping->offset == 0 || (inode && mapping->inode != inode)) {
			first = G_MAXUINT;
		} else if (first < i && !mapping->executable) {
			inode = mapping->inode;
			add_code_before(mappings, first, i, open_file(context, mapping), found);
		}
	}
	return found;
}
