#include "dwarf_variables.h"

#include <dwarf.h>
#include <string.h>

enum {
	MAX_NESTING = 128
};

/* The offsets in a section at which the bytes stand, in rising order. */
static GArray *find_all(GBytes *section, const void *bytes, size_t length)
{
	GArray *offsets = g_array_new(false, false, sizeof(uint64_t));
	size_t size = 0;
	const char *start = section ? g_bytes_get_data(section, &size) : NULL;
	for (const char *at = start; at && (at = memmem(at, start + size - at, bytes, length));
	     at++)
		g_array_append_vals(offsets, &(uint64_t){ at - start }, 1);
	return offsets;
}

/* The unit whose part of a section starts last before some offset. */
struct owner {
	uint64_t start;
	Dwarf_Die unit;
};

static void offer(struct owner *owners, const GArray *offsets, uint64_t start, Dwarf_Die unit)
{
	for (guint i = 0; i < offsets->len; i++)
		if (start <= g_array_index(offsets, uint64_t, i) && start >= owners[i].start)
			owners[i] = (struct owner){ start, unit };
}

static bool read_address_base(Dwarf_Die *unit, Dwarf_Word *base)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr(unit, DW_AT_addr_base, &attribute)
				       ?: dwarf_attr(unit, DW_AT_GNU_addr_base, &attribute),
			       base) == 0;
}

GArray *dwarf_units_mentioning(const struct dwarf_image *image, uint64_t address)
{
	/* A location is this expression, after its length; or an index into a table of addresses.
	 */
	uint8_t expression[2 + sizeof address] = { 1 + sizeof address, DW_OP_addr };
	memcpy(expression + 2, &address, sizeof address);
	g_autoptr(GArray) direct =
		find_all(image->sections[SECTION_INFO], expression, sizeof expression);
	g_autoptr(GArray) indexed =
		find_all(image->sections[SECTION_ADDR], &address, sizeof address);

	guint count = direct->len + indexed->len;
	g_autofree struct owner *owners = g_new0(struct owner, count);
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;
	while (count && dwarf_get_units(image->dwarf, next, &next, NULL, NULL, &unit, NULL) == 0) {
		Dwarf_Word base;
		if (!unit.addr)
			continue;
		offer(owners, direct, dwarf_dieoffset(&unit), unit);
		if (indexed->len && read_address_base(&unit, &base))
			offer(owners + direct->len, indexed, base, unit);
	}
	GArray *units = g_array_new(false, false, sizeof(Dwarf_Die));
	for (guint i = 0; i < count; i++)
		if (owners[i].unit.addr && (!i || owners[i].unit.addr != owners[i - 1].unit.addr))
			g_array_append_val(units, owners[i].unit);
	return units;
}

static bool lies_at(Dwarf_Die *variable, uint64_t address)
{
	Dwarf_Attribute location, entry;
	Dwarf_Op *ops;
	size_t count;
	Dwarf_Addr found;
	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) != 0 || count != 1)
		return false;
	if (ops->atom == DW_OP_addr)
		return ops->number == address;
	return (ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index) &&
	       dwarf_getlocation_attr(&location, ops, &entry) == 0 &&
	       dwarf_formaddr(&entry, &found) == 0 && found == address;
}

static bool search(Dwarf_Die *scope, uint64_t address, Dwarf_Die *variable, int depth)
{
	Dwarf_Die entry;
	for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);
		if (tag == DW_TAG_variable && lies_at(&entry, address)) {
			*variable = entry;
			return true;
		}
		if (tag != DW_TAG_inlined_subroutine && depth < MAX_NESTING &&
		    search(&entry, address, variable, depth + 1))
			return true;
	}
	return false;
}

bool dwarf_find_variable(Dwarf_Die *unit, uint64_t address, Dwarf_Die *variable)
{
	return search(unit, address, variable, 0);
}
