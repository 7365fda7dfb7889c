#include "elf_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static bool lies_inside(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->contents.size && size <= file->contents.size - offset;
}

static void read_segments(struct elf_file *file)
{
	file->segments = g_array_new(false, false, sizeof(GElf_Phdr));
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!file->load_end)
			file->load_start = segment.p_vaddr;
		file->load_end = segment.p_vaddr + segment.p_memsz;
		if ((segment.p_flags & PF_X) &&
		    lies_inside(file, segment.p_offset, segment.p_filesz))
			g_array_append_val(file->segments, segment);
	}
}

static void read_build_id(struct elf_file *file)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (size <= 0)
		return;
	file->build_id = g_bytes_new(id, size);
	file->build_id_place = (uintptr_t)id - (uintptr_t)file->contents.data;
}

static struct elf_file *read_headers(struct elf_file *file)
{
	if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
	    !(file->contents.data = (uint8_t *)elf_rawfile(file->elf, &file->contents.size))) {
		elf_file_free(file);
		return NULL;
	}
	read_segments(file);
	read_build_id(file);
	return file;
}

/* A build or a test suite runs thousands of programs. Their files must not use up the descriptors
 * that the meters need. */
static bool descriptors_are_scarce(int fd)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd > limit.rlim_cur / 4;
}

struct elf_file *elf_file_open(int fd)
{
	elf_version(EV_CURRENT);
	struct elf_file *file = g_new0(struct elf_file, 1);
	file->fd = fd;
	if (fstat(fd, &file->status) == 0 && S_ISREG(file->status.st_mode))
		file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	file = read_headers(file);
	if (file && descriptors_are_scarce(fd)) {
		elf_cntl(file->elf, ELF_C_FDDONE);
		close(fd);
		file->fd = -1;
	}
	return file;
}

struct elf_file *elf_file_from_image(void *image, size_t size)
{
	elf_version(EV_CURRENT);
	struct elf_file *file = g_new0(struct elf_file, 1);
	file->fd = -1;
	file->image = image;
	file->elf = elf_memory(image, size);
	return read_headers(file);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	g_clear_pointer(&file->build_id, g_bytes_unref);
	g_clear_pointer(&file->segments, g_array_unref);
	g_free(file->image);
	g_free(file);
}

void elf_file_let_go(const struct elf_file *file)
{
	/* A file that libelf could not map lies in the heap, and so not at the start of a page. */
	if (!file->image && (uintptr_t)file->contents.data % getpagesize() == 0)
		madvise((void *)file->contents.data, file->contents.size, MADV_DONTNEED);
}

static bool still_has_build_id(const struct elf_file *file)
{
	if (!file->build_id)
		return false;
	size_t size;
	const void *id = g_bytes_get_data(file->build_id, &size);
	return lies_inside(file, file->build_id_place, size) &&
	       memcmp(file->contents.data + file->build_id_place, id, size) == 0;
}

bool elf_file_was_overwritten(struct elf_file *file)
{
	struct stat now;
	if (!file || file->fd < 0 || fstat(file->fd, &now) != 0)
		return false;
	if (now.st_size != file->status.st_size)
		return true;
	bool touched = now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
		       now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec;
	return touched && !still_has_build_id(file);
}

Elf_Scn *elf_file_next_section(struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
			       const char **name)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, header) &&
		    (*name = elf_strptr(file->elf, names, header->sh_name)))
			break;
	return section;
}

Elf_Scn *elf_file_section(struct elf_file *file, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	if (!header)
		header = &unwanted;
	const char *found;
	Elf_Scn *section = NULL;
	while ((section = elf_file_next_section(file, section, header, &found)))
		if (strcmp(found, name) == 0 && elf_file_section_bytes(file, header).size)
			break;
	return section;
}

struct bytes elf_file_section_bytes(const struct elf_file *file, const GElf_Shdr *header)
{
	if (header->sh_type == SHT_NOBITS || !lies_inside(file, header->sh_offset, header->sh_size))
		return (struct bytes){ 0 };
	return (struct bytes){ file->contents.data + header->sh_offset, header->sh_size };
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	for (guint i = 0; i < file->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

struct bytes elf_file_code_at(const struct elf_file *file, uint64_t address)
{
	for (guint i = 0; i < file->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
		uint64_t skipped = address - segment->p_vaddr;
		if (skipped < segment->p_filesz)
			return (struct bytes){ file->contents.data + segment->p_offset + skipped,
					       segment->p_filesz - skipped };
	}
	return (struct bytes){ 0 };
}
