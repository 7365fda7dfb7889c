#include "window/hooks/markers.h"

#include <string.h>

#include "window/hooks/names.h"

#define PREFIX "shumai_"
#define NOTE_OWNER "shumai"

enum {
	NOTE_OPENS_WINDOWS = 2
};

const char *const marker_names[MARKER_NAMES] = {
	"shumai_begin",	  "shumai_end",	 "shumai_region_begin", "shumai_region_end",
	"shumai_add_ops", "shumai_note", "shumai_agent_v1",
};

static bool opens_windows(enum marker marker)
{
	return marker == MARKER_BEGIN || marker == MARKER_REGION_BEGIN;
}

static void read_notes(struct elf_file *file, const GElf_Phdr *segment, struct markers *markers)
{
	Elf_Data *data =
		elf_getdata_rawchunk(file->elf, (int64_t)segment->p_offset, segment->p_filesz,
				     segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	GElf_Nhdr note;
	size_t next = 0, owner, content;
	while (data && (next = gelf_getnote(data, next, &note, &owner, &content))) {
		int32_t distance;
		if (note.n_namesz != sizeof NOTE_OWNER || note.n_descsz != sizeof distance ||
		    memcmp((char *)data->d_buf + owner, NOTE_OWNER, sizeof NOTE_OWNER) != 0)
			continue;
		memcpy(&distance, (char *)data->d_buf + content, sizeof distance);
		markers->link = segment->p_vaddr + content + distance;
		markers->open_windows |= note.n_type == NOTE_OPENS_WINDOWS;
	}
}

struct symbols {
	struct elf_file *file;
	Elf_Scn *section;
	GElf_Shdr header;
};

/* Returns whether the program can see that the function is there: a call alone does not tell. */
static bool add_imports(const struct symbols *symbols, int index, const GElf_Sym *symbol,
			enum marker marker, struct markers *markers)
{
	bool visible = false;
	GElf_Shdr header;
	const char *name;
	for (Elf_Scn *section = NULL;
	     (section = elf_file_next_section(symbols->file, section, &header, &name));) {
		Elf_Data *data = header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC)
					 ? elf_getdata(section, NULL)
					 : NULL;
		GElf_Rela relocation;
		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
			if (GELF_R_SYM(relocation.r_info) != (uint64_t)index)
				continue;
			struct marker_import import = {
				marker, symbols->header.sh_addr + index * sizeof *symbol,
				symbol->st_name, relocation.r_offset, g_str_equal(name, ".rela.plt")
			};
			g_array_append_val(markers->imports, import);
			visible |= !import.only_called || symbol->st_value;
		}
	}
	return visible;
}

static void add_definition(const GElf_Sym *symbol, enum marker marker, struct markers *markers)
{
	/* Without optimization, shumai.h leaves local functions of the same names. */
	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    (markers->link && GELF_ST_BIND(symbol->st_info) == STB_LOCAL))
		return;
	for (guint i = 0; i < markers->definitions->len; i++) {
		const struct marker_definition *known =
			&g_array_index(markers->definitions, struct marker_definition, i);
		if (known->marker == marker && known->address == symbol->st_value)
			return;
	}
	struct marker_definition definition = { marker, symbol->st_value, symbol->st_size };
	g_array_append_val(markers->definitions, definition);
	markers->open_windows |= opens_windows(marker);
}

static void add_symbol(const struct symbols *symbols, int index, const GElf_Sym *symbol,
		       enum marker marker, struct markers *markers)
{
	/* A static link by some linkers turns a missing weak symbol into a local one at 0. */
	if (symbol->st_shndx != SHN_UNDEF && symbol->st_value)
		add_definition(symbol, marker, markers);
	else if (symbols->header.sh_type == SHT_DYNSYM &&
		 add_imports(symbols, index, symbol, marker, markers))
		markers->open_windows |= opens_windows(marker);
	else
		markers->removed |= opens_windows(marker);
}

static bool mentions_markers(const struct symbols *symbols)
{
	GElf_Shdr header;
	if (!gelf_getshdr(elf_getscn(symbols->file->elf, symbols->header.sh_link), &header))
		return false;
	struct bytes names = elf_file_section_bytes(symbols->file, &header);
	return names.size && memmem(names.data, names.size, PREFIX, strlen(PREFIX));
}

static void read_symbols(const struct symbols *symbols, struct markers *markers)
{
	Elf_Data *data = mentions_markers(symbols) ? elf_getdata(symbols->section, NULL) : NULL;
	GElf_Sym symbol;
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name =
			elf_strptr(symbols->file->elf, symbols->header.sh_link, symbol.st_name);
		if (!name || !strstr(name, PREFIX))
			continue;
		for (int marker = 0; marker < MARKER_NAMES; marker++)
			if (symbol.st_shndx == SHN_UNDEF ? g_str_equal(name, marker_names[marker])
							 : name_match(marker_names[marker], name))
				add_symbol(symbols, i, &symbol, marker, markers);
	}
}

void markers_find(struct elf_file *file, struct markers *markers)
{
	*markers = (struct markers){
		.definitions = g_array_new(false, false, sizeof(struct marker_definition)),
		.imports = g_array_new(false, false, sizeof(struct marker_import)),
	};
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			read_notes(file, &segment, markers);

	struct symbols symbols = { file };
	const char *name;
	while ((symbols.section =
			elf_file_next_section(file, symbols.section, &symbols.header, &name)))
		if (symbols.header.sh_type == SHT_SYMTAB || symbols.header.sh_type == SHT_DYNSYM)
			read_symbols(&symbols, markers);
	markers->removed &= !markers->open_windows;
}

void markers_clear(struct markers *markers)
{
	g_clear_pointer(&markers->definitions, g_array_unref);
	g_clear_pointer(&markers->imports, g_array_unref);
}
