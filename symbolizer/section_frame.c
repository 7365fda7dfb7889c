#include "section_frame.h"

#include "machine.h"

enum {
	MOST_SECTIONS = 16
};

/* Section 0 is null, and section 1 has the names. The others have one byte, until pointed away. */
struct elf_headers {
	Elf64_Ehdr header;
	Elf64_Shdr sections[2 + MOST_SECTIONS];
	char names[1 + MOST_SECTIONS][24];
};

static struct elf_headers *make_headers(const struct framed_section *sections, size_t count)
{
	struct elf_headers *frame = g_new0(struct elf_headers, 1);
	frame->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_machine = MACHINE_ELF,
		.e_shoff = offsetof(struct elf_headers, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = 2 + count,
		.e_shstrndx = 1,
	};
	frame->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					   .sh_offset = offsetof(struct elf_headers, names),
					   .sh_size = sizeof frame->names };
	for (size_t i = 0; i < count; i++) {
		if (sections[i].name)
			g_strlcpy(frame->names[1 + i], sections[i].name, sizeof *frame->names);
		frame->sections[2 + i] = (Elf64_Shdr){ .sh_name = (1 + i) * sizeof *frame->names,
						       .sh_type = SHT_PROGBITS,
						       .sh_addr = sections[i].address,
						       .sh_size = 1 };
	}
	return frame;
}

struct elf_file *section_frame_new(const struct framed_section *sections, size_t count)
{
	g_assert(count <= MOST_SECTIONS);
	struct elf_file *file =
		elf_file_from_image(make_headers(sections, count), sizeof(struct elf_headers));
	for (size_t i = 0; i < count; i++) {
		Elf_Scn *section = elf_getscn(file->elf, 2 + i);
		/* Versions of libdw differ in which of the two they read. */
		Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
		for (size_t j = 0; j < G_N_ELEMENTS(views); j++) {
			views[j]->d_buf = (void *)sections[i].bytes.data;
			views[j]->d_size = sections[i].bytes.size;
		}
	}
	return file;
}
