#include "hooks/markers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "hooks/names.h"
#include "hooks/symbols.h"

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
	/* mold puts notes of both alignments into one segment, and 4 bytes suit them all. */
	Elf_Data *data = elf_getdata_rawchunk(file->elf, (int64_t)segment->p_offset,
					      segment->p_filesz, ELF_T_NHDR);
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

struct search {
	struct elf_file *file;
	struct markers *markers;
};

/* Returns whether the program can see that the function is there: a call alone does not tell. */
static bool add_imports(const struct search *search, const struct elf_symbol *symbol,
			enum marker marker)
{
	bool visible = false;
	GElf_Shdr header;
	const char *name;
	for (Elf_Scn *section = NULL;
	     (section = elf_file_next_section(search->file, section, &header, &name));) {
		if (header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Rela relocation;
		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
			if (GELF_R_SYM(relocation.r_info) != (uint64_t)symbol->index)
				continue;
			struct marker_import import = {
				.marker = marker,
				.symbol =
					symbol->table->sh_addr + symbol->index * sizeof(Elf64_Sym),
				.name = symbol->entry.st_name,
				.slot = relocation.r_offset,
				.only_called = g_str_equal(name, ".rela.plt"),
			};
			g_array_append_val(search->markers->imports, import);
			visible |= !import.only_called || symbol->entry.st_value;
		}
	}
	return visible;
}

static void add_definition(const GElf_Sym *symbol, enum marker marker, struct markers *markers)
{
	markers->is_agent |= marker == MARKER_TABLE;
	/* Without optimization, shumai.h leaves local functions of the same names. */
	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    (markers->link && GELF_ST_BIND(symbol->st_info) == STB_LOCAL))
		return;
	struct marker_definition definition = { marker, symbol->st_value };
	g_array_append_val(markers->definitions, definition);
	markers->open_windows |= opens_windows(marker);
}

static void add_symbol(void *context, const struct elf_symbol *symbol)
{
	const struct search *search = context;
	struct markers *markers = search->markers;
	/* Some linkers turn a weak symbol that stays undefined into a local one at 0. */
	bool defined = symbol->entry.st_shndx != SHN_UNDEF && symbol->entry.st_value;
	for (int marker = 0; marker < MARKER_NAMES; marker++) {
		if (defined ? !name_match(marker_names[marker], symbol->name)
			    : !g_str_equal(symbol->name, marker_names[marker]))
			continue;
		if (defined)
			add_definition(&symbol->entry, marker, markers);
		else if (symbol->table->sh_type == SHT_DYNSYM &&
			 add_imports(search, symbol, marker))
			markers->open_windows |= opens_windows(marker);
		else
			markers->removed |= opens_windows(marker);
	}
}

/* Spares nearly every program the reading of its debug information. */
static bool debug_strings_have(struct elf_file *file, const char *text)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".debug_str", &header);
	if (section && header.sh_flags & SHF_COMPRESSED)
		elf_compress(section, 0, 0);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

static bool names_an_opener(const char *name)
{
	for (int marker = 0; name && marker < MARKER_NAMES; marker++)
		if (opens_windows(marker) && g_str_equal(name, marker_names[marker]))
			return true;
	return false;
}

/* A static function of such a name is the program's way to turn its markers off. */
static bool unit_has_opener(Dwarf_Die *unit)
{
	Dwarf_Die die;
	for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_external) &&
		    names_an_opener(dwarf_diename(&die)))
			return true;
	return false;
}

/*
 * GNU ld drops the symbol of a marker that it fixes to null, and any linker that of an inlined one.
 */
static bool dwarf_has_opener(struct elf_file *file)
{
	Dwarf *dwarf = debug_strings_have(file, "shumai_")
			       ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
			       : NULL;
	bool found = false;
	Dwarf_Die unit;
	for (Dwarf_CU *header = NULL;
	     dwarf && !found &&
	     dwarf_get_units(dwarf, header, &header, NULL, NULL, &unit, NULL) == 0;)
		found = unit_has_opener(&unit);
	dwarf_end(dwarf);
	return found;
}

static void note_opener(void *found, const struct elf_symbol *symbol)
{
	*(bool *)found |=
		names_an_opener(symbol->name) &&
		(GELF_ST_BIND(symbol->entry.st_info) != STB_LOCAL || !symbol->entry.st_value);
}

bool markers_may_be_lost(const struct markers *markers)
{
	return !markers->open_windows && !markers->link && !markers->removed && !markers->is_agent;
}

bool markers_left_a_trace(struct elf_file *debug_file)
{
	bool found = false;
	symbols_each(debug_file, "shumai_", note_opener, &found);
	return found || dwarf_has_opener(debug_file);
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
	symbols_each(file, "shumai_", add_symbol, &(struct search){ file, markers });
	markers->removed &= !markers->open_windows;
}

void markers_clear(struct markers *markers)
{
	g_clear_pointer(&markers->definitions, g_array_unref);
	g_clear_pointer(&markers->imports, g_array_unref);
}
