#include "plt.h"

#include "range_index.h"
#include "symbol_table.h"

struct plt {
	struct range_index sections;
	struct range_index
		slots; /* values: a relocation's section in the upper half, and its number */
	bool slots_read;
};

void plt_free(struct plt *plt)
{
	range_index_clear(&plt->sections);
	range_index_clear(&plt->slots);
	g_free(plt);
}

bool plt_holds(struct module *module, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt", NULL };
	if (!module->plt) {
		module->plt = g_new0(struct plt, 1);
		GElf_Shdr header;
		for (const char *const *name = names; *name; name++)
			if (elf_file_section(module->file, *name, &header))
				range_index_add(&module->plt->sections, header.sh_addr,
						header.sh_addr + header.sh_size, 0);
	}
	return range_index_find(&module->plt->sections, address);
}

static void read_slots(struct plt *plt, struct elf_file *file)
{
	GElf_Shdr header;
	const char *name;
	Elf_Scn *section = NULL;
	while ((section = elf_file_next_section(file, section, &header, &name))) {
		Elf_Data *data = header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC)
					 ? elf_getdata(section, NULL)
					 : NULL;
		GElf_Rela entry;
		for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
			if (GELF_R_SYM(entry.r_info) || GELF_R_TYPE(entry.r_info) == MACHINE_IFUNC)
				range_index_add(&plt->slots, entry.r_offset, entry.r_offset + 1,
						(uint64_t)elf_ndxscn(section) << 32 | i);
	}
	plt->slots_read = true;
}

static const char *callee_of(struct module *module, const struct range *slot)
{
	Elf *elf = module->file->elf;
	Elf_Scn *section = elf_getscn(elf, slot->value >> 32);
	GElf_Shdr header;
	GElf_Rela entry;
	if (!gelf_getshdr(section, &header) ||
	    !gelf_getrela(elf_getdata(section, NULL), (int)(uint32_t)slot->value, &entry))
		return NULL;
	struct function resolver;
	if (!GELF_R_SYM(entry.r_info))
		return symbol_table_find(module, entry.r_addend, &resolver) ? resolver.linkage_name
									    : NULL;
	Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
	GElf_Sym symbol;
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

char *plt_name(struct module *module, uint64_t address)
{
	if (!module->plt->slots_read)
		read_slots(module->plt, module->file);
	const struct range *slot =
		range_index_find(&module->plt->slots, machine_stub_slot(module->file, address));
	const char *callee = slot ? callee_of(module, slot) : NULL;
	g_autofree char *name = callee && *callee ? symbolizer_demangle(callee) : NULL;
	return g_strconcat(name ? name : module->name, "@plt", NULL);
}
