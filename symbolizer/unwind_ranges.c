/* libdw tells the extent of a rule, not that of its function: hence this pass over .eh_frame. */
#include "unwind_ranges.h"

#include <dwarf.h>
#include <string.h>

struct table {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
};

/* Reads a number of fixed size, which is all that compilers use for code addresses. */
static bool read_encoded(const uint8_t **at, const uint8_t *end, uint8_t encoding, uint64_t *value)
{
	static const uint8_t sizes[8] = { [DW_EH_PE_absptr] = 8,
					  [DW_EH_PE_udata2] = 2,
					  [DW_EH_PE_udata4] = 4,
					  [DW_EH_PE_udata8] = 8 };
	unsigned size = sizes[encoding & 7], unused_bits = 64 - 8 * size;
	if (size == 0 || end - *at < size)
		return false;
	*value = 0;
	memcpy(value, *at, size);
	*at += size;
	if (encoding & DW_EH_PE_signed)
		*value = (int64_t)(*value << unused_bits) >> unused_bits;
	return true;
}

/* How the entries that share this common entry encode their addresses. */
static uint8_t address_encoding(const struct table *table, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	if (dwarf_next_cfi(table->ident, table->data, true, offset, &next, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	if (entry.cie.augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	const uint8_t *at = entry.cie.augmentation_data;
	const uint8_t *end = at + entry.cie.augmentation_data_size;
	for (const char *letter = entry.cie.augmentation + 1; *letter && at < end; letter++) {
		if (!strchr("RLP", *letter))
			continue;
		uint8_t encoding = *at++;
		uint64_t personality;
		if (*letter == 'R')
			return encoding;
		if (*letter == 'P' && !read_encoded(&at, end, encoding, &personality))
			return DW_EH_PE_omit;
	}
	return DW_EH_PE_absptr;
}

static void add_entry(struct range_index *ranges, const struct table *table, const Dwarf_FDE *entry,
		      uint8_t encoding)
{
	const uint8_t *at = entry->start;
	uint64_t start, size, base = 0;
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		base = table->address + (at - (const uint8_t *)table->data->d_buf);
	else if (encoding & 0xf0)
		return;
	if (read_encoded(&at, entry->end, encoding, &start) &&
	    read_encoded(&at, entry->end, encoding, &size) && start && size)
		range_index_add(ranges, base + start, base + start + size, 0);
}

static void read_table(struct range_index *ranges, struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".eh_frame", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	if (!data)
		return;
	struct table table = { file->header.e_ident, data, header.sh_addr };
	Dwarf_Off common = (Dwarf_Off)-1, next;
	uint8_t encoding = DW_EH_PE_omit;
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off offset = 0;
	     dwarf_next_cfi(table.ident, data, true, offset, &next, &entry) == 0; offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != common) {
			common = entry.fde.CIE_pointer;
			encoding = address_encoding(&table, common);
		}
		add_entry(ranges, &table, &entry.fde, encoding);
	}
}

const struct range *unwind_range_at(struct module *module, uint64_t address)
{
	if (!module->unwind_ranges) {
		module->unwind_ranges = g_new0(struct range_index, 1);
		read_table(module->unwind_ranges, module->file);
	}
	return range_index_find(module->unwind_ranges, address);
}

void unwind_ranges_free(struct range_index *ranges)
{
	range_index_clear(ranges);
	g_free(ranges);
}
