#include "split_dwarf.h"

#include <dwarf.h>
#include <string.h>

#include "debug_files.h"

/* Where a section of a skeleton's own starts, under DWARF 5's name or the GNU extension's. */
static uint64_t base_of(Dwarf_Die *skeleton, unsigned name, unsigned gnu_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word base = 0;
	if (dwarf_attr(skeleton, name, &attribute) || dwarf_attr(skeleton, gnu_name, &attribute))
		dwarf_formudata(&attribute, &base);
	return base;
}

static void set_slice(struct dwarf_image *to, const struct dwarf_image *from, int section,
		      uint64_t offset, uint64_t size)
{
	GBytes *whole = from->sections[section];
	size_t available = whole ? g_bytes_get_size(whole) : 0;
	g_clear_pointer(&to->sections[section], g_bytes_unref);
	if (offset < available)
		to->sections[section] =
			g_bytes_new_from_bytes(whole, offset, MIN(size, available - offset));
}

/* Adds the skeleton's addresses, and checks that the unit is the one that it names. */
static bool complete(struct dwarf_image *split, const struct dwarf_image *own, Dwarf_Die *skeleton,
		     uint64_t id, Dwarf_Die *tree)
{
	set_slice(split, own, SECTION_ADDR, base_of(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base),
		  UINT64_MAX);
	set_slice(split, own, SECTION_RANGES,
		  base_of(skeleton, DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base), UINT64_MAX);
	Dwarf_CU *unit = NULL;
	uint64_t found;
	if (dwarf_image_open(split))
		while (dwarf_get_units(split->dwarf, unit, &unit, NULL, NULL, tree, NULL) == 0)
			if (dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &found, NULL, NULL) == 0 &&
			    found == id)
				return true;
	dwarf_image_clear(split);
	return false;
}

/* A package's index is four words, a hash table of unit IDs, then rows of offsets and of sizes. */
static uint32_t word_number(GBytes *index, uint64_t number)
{
	const void *bytes =
		g_bytes_get_region(index, sizeof(uint32_t), number * sizeof(uint32_t), 1);
	uint32_t word = 0;
	if (bytes)
		memcpy(&word, bytes, sizeof word);
	return word;
}

/* From 1; 0 if the unit is not there. */
static uint64_t row_of(GBytes *index, uint64_t slots, uint64_t id)
{
	uint64_t slot = id, row = 1;
	for (uint64_t tries = 0; row && tries < slots; tries++, slot += id >> 32 | 1) {
		slot &= slots - 1;
		row = word_number(index, 4 + 2 * slots + slot);
		if (word_number(index, 4 + 2 * slot) == (uint32_t)id &&
		    word_number(index, 5 + 2 * slot) == id >> 32)
			return row;
	}
	return 0;
}

static int section_of_kind(uint32_t kind, uint64_t version)
{
	switch (kind) {
	case DW_SECT_INFO:
		return SECTION_INFO;
	case DW_SECT_ABBREV:
		return SECTION_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return SECTION_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version == 5 ? SECTION_RNGLISTS : SECTION_COUNT;
	default:
		return SECTION_COUNT;
	}
}

static bool slice_package(struct dwarf_image *split, const struct dwarf_image *package, uint64_t id)
{
	GBytes *index = package->sections[SECTION_CU_INDEX];
	if (!index)
		return false;
	uint64_t version = word_number(index, 0), columns = word_number(index, 1);
	uint64_t units = word_number(index, 2), slots = word_number(index, 3);
	uint64_t row = row_of(index, slots, id), kinds = 4 + 3 * slots;
	for (uint64_t column = 0; row && column < MIN(columns, 16); column++) {
		uint32_t kind = word_number(index, kinds + column);
		int section = section_of_kind(kind, version);
		uint64_t cell = kinds + row * columns + column;
		if (section != SECTION_COUNT)
			set_slice(split, package, section, word_number(index, cell),
				  word_number(index, cell + units * columns));
	}
	set_slice(split, package, SECTION_STR, 0, UINT64_MAX);
	return true;
}

/* A copy, since a program may have thousands of these files, and a rebuild overwrites them. */
static bool copy_file(struct dwarf_image *split, struct module *module, const char *path)
{
	g_autoptr(ElfFile) file = debug_files_open(module, path);
	if (!file)
		return false;
	dwarf_image_read(split, file);
	for (int i = 0; i < SECTION_COUNT; i++) {
		g_autoptr(GBytes) borrowed = split->sections[i];
		if (borrowed)
			split->sections[i] = g_bytes_new(g_bytes_get_data(borrowed, NULL),
							 g_bytes_get_size(borrowed));
	}
	return true;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

bool split_dwarf_open(struct module *module, const struct dwarf_image *own,
		      const struct dwarf_image *package, Dwarf_Die *skeleton,
		      struct dwarf_image *split, Dwarf_Die *tree)
{
	uint64_t id;
	const char *name = text_of(skeleton, DW_AT_dwo_name);
	if ((!name && !(name = text_of(skeleton, DW_AT_GNU_dwo_name))) ||
	    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0)
		return false;
	if (slice_package(split, package, id) && complete(split, own, skeleton, id, tree))
		return true;

	/* Where the compiler wrote it; else beside the program, which may have been moved. */
	g_autofree char *path = g_canonicalize_filename(module->path, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	const char *recorded = text_of(skeleton, DW_AT_comp_dir);
	g_autofree char *base_name = g_path_get_basename(name);
	g_autofree char *beside = g_build_filename(folder, base_name, NULL);

	g_autofree char *compilers = g_canonicalize_filename(recorded ? recorded : ".", folder);
	g_autofree char *written = g_canonicalize_filename(name, compilers);
	return (copy_file(split, module, written) && complete(split, own, skeleton, id, tree)) ||
	       (copy_file(split, module, beside) && complete(split, own, skeleton, id, tree));
}
