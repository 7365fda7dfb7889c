#include "hooks/symbols.h"

#include <string.h>

static bool mentions(struct elf_file *file, const GElf_Shdr *table, const char *fragment)
{
	GElf_Shdr header;
	if (!gelf_getshdr(elf_getscn(file->elf, table->sh_link), &header))
		return false;
	struct bytes names = elf_file_section_bytes(file, &header);
	return names.size && memmem(names.data, names.size, fragment, strlen(fragment));
}

void symbols_each(struct elf_file *file, const char *fragment,
		  void (*visit)(void *context, const struct elf_symbol *symbol), void *context)
{
	GElf_Shdr table;
	const char *section_name;
	for (Elf_Scn *section = NULL;
	     (section = elf_file_next_section(file, section, &table, &section_name));) {
		if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) ||
		    !mentions(file, &table, fragment))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		struct elf_symbol symbol = { .table = &table };
		for (; data && gelf_getsym(data, symbol.index, &symbol.entry); symbol.index++) {
			symbol.name = elf_strptr(file->elf, table.sh_link, symbol.entry.st_name);
			if (symbol.name && strstr(symbol.name, fragment))
				visit(context, &symbol);
		}
	}
}

struct search {
	const char *name;
	uint64_t found;
};

static void note_function(void *context, const struct elf_symbol *symbol)
{
	struct search *search = context;
	if (symbol->entry.st_shndx != SHN_UNDEF &&
	    GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC &&
	    g_str_equal(symbol->name, search->name))
		search->found = symbol->entry.st_value;
}

uint64_t symbols_function(struct elf_file *file, const char *name)
{
	struct search search = { name };
	symbols_each(file, name, note_function, &search);
	return search.found;
}

static void note_import(void *context, const struct elf_symbol *symbol)
{
	struct search *search = context;
	search->found |=
		symbol->entry.st_shndx == SHN_UNDEF && g_str_has_prefix(symbol->name, search->name);
}

bool symbols_import(struct elf_file *file, const char *start)
{
	struct search search = { start };
	symbols_each(file, start, note_import, &search);
	return search.found;
}
