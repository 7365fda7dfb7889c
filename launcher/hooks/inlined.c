#include "hooks/inlined.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "hooks/names.h"

enum {
	DEEPEST = 200
};

struct search {
	const char *typed;
	GPtrArray *hosts;
};

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	return name ? name : dwarf_diename(die);
}

static bool is_named(const struct search *search, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	return name && memmem(search->typed, strlen(search->typed), name, strcspn(name, "<")) &&
	       name_match(search->typed, linkage_name(die)) == MATCH_WHOLE;
}

static void add_host(const struct search *search, Dwarf_Die *host)
{
	if (!linkage_name(host))
		return;
	g_autofree char *name = name_plain(linkage_name(host));
	if (!g_ptr_array_find_with_equal_func(search->hosts, name, g_str_equal, NULL))
		g_ptr_array_add(search->hosts, g_steal_pointer(&name));
}

static void visit_children(const struct search *search, Dwarf_Die *parent, Dwarf_Die *host,
			   int depth)
{
	Dwarf_Die die;
	if (depth > DEEPEST || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_inlined_subroutine && host && is_named(search, &die))
			add_host(search, host);
		else if (tag != DW_TAG_subprogram)
			visit_children(search, &die, host, depth + 1);
		else if (!is_named(search, &die))
			visit_children(search, &die, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

void inlined_find_hosts(struct elf_file *file, const char *typed, uint64_t address, size_t budget,
			GPtrArray *hosts)
{
	Dwarf *dwarf =
		elf_file_section(file, ".debug_info", NULL) && !elf_file_was_overwritten(file)
			? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
			: NULL;
	Dwarf_Die unit;
	for (Dwarf_CU *header = NULL;
	     dwarf && dwarf_get_units(dwarf, header, &header, NULL, NULL, &unit, NULL) == 0;)
		if (dwarf_dieoffset(&unit) < budget || dwarf_haspc(&unit, address) > 0)
			visit_children(&(struct search){ typed, hosts }, &unit, NULL, 0);
	dwarf_end(dwarf);
}
