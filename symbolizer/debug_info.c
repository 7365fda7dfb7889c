/* Opens a module's DWARF and finds the unit for an address. */
#include "debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "debug_files.h"
#include "dwarf_image.h"
#include "dwarf_unit.h"
#include "dwarf_variables.h"
#include "split_dwarf.h"

enum {
	/* Each read of a unit maps 64 kB of the file or more, which would add up to all of it. */
	UNITS_LISTED_AT_ONCE = 32,
	/* After link-time optimization, one unit refers to entries in all the others. */
	ADDRESSES_READ_AT_ONCE = 16,
};

struct unit_entry {
	Dwarf_Die root;
	struct dwarf_unit *unit; /* NULL until an address falls in it */
	bool has_aranges;
};

struct debug_info {
	struct dwarf_image own, shared, package;
	GArray *split_parts; /* of struct dwarf_image */
	struct dwarf_names *names;
	GArray *units;
	struct range_index unit_ranges;
	unsigned addresses_read;
	bool listed, package_sought;
	bool is_lent;			   /* the unwinder keeps pointers into it */
	struct debug_info *with_locations; /* a second view, which few profiles need */
};

void debug_info_free(struct debug_info *info)
{
	for (guint i = 0; i < info->units->len; i++)
		dwarf_unit_free(g_array_index(info->units, struct unit_entry, i).unit);
	g_clear_pointer(&info->with_locations, debug_info_free);
	g_array_unref(info->units);
	range_index_clear(&info->unit_ranges);
	dwarf_names_free(info->names);
	g_array_unref(info->split_parts);
	dwarf_image_clear(&info->package);
	dwarf_image_clear(&info->own);
	dwarf_image_clear(&info->shared);
	g_free(info);
}

static void clear_image(void *image)
{
	dwarf_image_clear(image);
}

/* With `plain`, makes the view with locations, which shares that one's sections. */
static struct debug_info *info_new(struct module *module, const struct debug_info *plain)
{
	struct debug_info *info = g_new0(struct debug_info, 1);
	info->own.with_locations = plain;
	for (int i = 0; plain && i < SECTION_COUNT; i++)
		if (plain->own.sections[i])
			info->own.sections[i] = g_bytes_ref(plain->own.sections[i]);
	dwarf_image_read(&info->own, debug_files_dwarf(module));
	dwarf_image_open(&info->own);
	info->split_parts = g_array_new(false, false, sizeof(struct dwarf_image));
	g_array_set_clear_func(info->split_parts, clear_image);
	info->names = dwarf_names_new(module);
	info->units = g_array_new(false, false, sizeof(struct unit_entry));
	return info;
}

static struct debug_info *info_of(struct module *module)
{
	return module->debug_info = module->debug_info ?: info_new(module, NULL);
}

struct dwarf_names *debug_info_names(struct module *module)
{
	return info_of(module)->names;
}

Dwarf *debug_info_dwarf(struct module *module)
{
	info_of(module)->is_lent = true;
	return info_of(module)->own.dwarf;
}

void debug_info_close(struct module *module)
{
	if (module->debug_info && !module->debug_info->is_lent)
		g_clear_pointer(&module->debug_info, debug_info_free);
	elf_file_let_go(debug_files_dwarf(module));
}

/* Left to itself, libdw would take any file at the path that dwz recorded, of whatever build. */
static bool attach_shared_file(struct module *module, struct debug_info *info)
{
	const char *path;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->own.dwarf, &path, &id);
	if (size <= 0)
		return size == 0;
	g_autoptr(GBytes) build_id = g_bytes_new_static(id, size);
	struct elf_file *file = debug_files_shared(module, path, build_id);
	if (file)
		dwarf_image_read(&info->shared, file);
	if (dwarf_image_open(&info->shared))
		dwarf_setalt(info->own.dwarf, info->shared.dwarf);
	else
		module_note(module, "no inlined frames or lines without its shared debug file %s",
			    path);
	return info->shared.dwarf;
}

static int by_offset(const void *offset, const void *entry)
{
	Dwarf_Off wanted = *(const Dwarf_Off *)offset;
	Dwarf_Off its = dwarf_dieoffset(&((struct unit_entry *)entry)->root);
	return (wanted > its) - (wanted < its);
}

/* To read a unit's own ranges, libdw loads its abbreviations, which take more memory than it does.
 */
static void add_aranges(struct module *module, struct debug_info *info)
{
	Dwarf_Aranges *aranges;
	size_t count;
	if (!info->units->len || !info->own.sections[SECTION_ARANGES] ||
	    dwarf_getaranges(info->own.dwarf, &aranges, &count) != 0)
		return;
	struct unit_entry *units = (struct unit_entry *)info->units->data;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		if (dwarf_getarangeinfo(dwarf_onearange(aranges, i), &start, &size, &offset) != 0)
			continue;
		struct unit_entry *entry =
			bsearch(&offset, units, info->units->len, sizeof *units, by_offset);
		if (!entry || start + size <= start || !module_has_code_at(module, start))
			continue;
		range_index_add(&info->unit_ranges, start, start + size, entry - units);
		entry->has_aranges = true;
	}
}

static void list_units(struct module *module, struct debug_info *info)
{
	if (info->listed)
		return;
	info->listed = true;
	if (!info->own.dwarf || !attach_shared_file(module, info))
		return;
	Dwarf_CU *unit = NULL;
	struct unit_entry entry = { 0 };
	uint8_t type;
	while (dwarf_get_units(info->own.dwarf, unit, &unit, NULL, &type, &entry.root, NULL) == 0)
		if (type == DW_UT_compile || type == DW_UT_skeleton) {
			g_array_append_val(info->units, entry);
			if (info->units->len % UNITS_LISTED_AT_ONCE == 0)
				elf_file_let_go(debug_files_dwarf(module));
		}
	add_aranges(module, info);
	/* clang writes no .debug_aranges, so in a mixed program they cover only some units. */
	for (guint i = 0, read = 0; i < info->units->len; i++) {
		struct unit_entry *listed = &g_array_index(info->units, struct unit_entry, i);
		if (listed->has_aranges)
			continue;
		dwarf_add_ranges(&info->unit_ranges, module, &listed->root, 0, i);
		if (++read % UNITS_LISTED_AT_ONCE == 0)
			elf_file_let_go(debug_files_dwarf(module));
	}
}

static struct dwarf_unit *open_unit(struct module *module, struct debug_info *info, Dwarf_Die *root)
{
	elf_file_let_go(debug_files_dwarf(module));
	if (!dwarf_hasattr(root, DW_AT_dwo_name) && !dwarf_hasattr(root, DW_AT_GNU_dwo_name))
		return dwarf_unit_new(module, &info->own, info->names, *root, *root);
	if (!info->package_sought) {
		info->package_sought = true;
		struct elf_file *package = debug_files_package(module);
		if (package)
			dwarf_image_read(&info->package, package);
	}
	struct dwarf_image split = { 0 };
	Dwarf_Die tree;
	if (split_dwarf_open(module, &info->own, &info->package, root, &split, &tree)) {
		g_array_append_val(info->split_parts, split);
		return dwarf_unit_new(module, &info->own, info->names, *root, tree);
	}
	module_note(module, "inlined frames are missing, because no .dwo files or .dwp package of "
			    "this build were found");
	return dwarf_unit_new(module, &info->own, info->names, *root, *root);
}

static struct dwarf_unit *unit_number(struct module *module, struct debug_info *info, guint number)
{
	struct unit_entry *entry = &g_array_index(info->units, struct unit_entry, number);
	return entry->unit = entry->unit ?: open_unit(module, info, &entry->root);
}

static struct dwarf_unit *unit_at(struct module *module, struct debug_info *info, uint64_t address)
{
	list_units(module, info);
	const struct range *range = range_index_find(&info->unit_ranges, address);
	return range ? unit_number(module, info, range->value) : NULL;
}

void debug_info_add_frames(struct module *module, uint64_t address, GArray *frames)
{
	struct debug_info *info = info_of(module);
	struct dwarf_unit *unit = unit_at(module, info, address);
	if (!unit)
		return;
	dwarf_unit_add_frames(unit, address, frames);
	if (++info->addresses_read % ADDRESSES_READ_AT_ONCE == 0)
		elf_file_let_go(debug_files_dwarf(module));
}

bool debug_info_function_at(struct module *module, uint64_t address, Dwarf_Die *function)
{
	struct debug_info *info = info_of(module);
	info->with_locations = info->with_locations ?: info_new(module, info);
	struct dwarf_unit *unit = unit_at(module, info->with_locations, address);
	return unit && dwarf_unit_function_at(unit, address, function);
}

static struct dwarf_unit *unit_with_root(struct module *module, struct debug_info *info,
					 const Dwarf_Die *root)
{
	for (guint i = 0; i < info->units->len; i++)
		if (g_array_index(info->units, struct unit_entry, i).root.addr == root->addr)
			return unit_number(module, info, i);
	return NULL;
}

bool debug_info_variable_at(struct module *module, uint64_t address, Dwarf_Die *variable)
{
	struct debug_info *info = info_of(module);
	list_units(module, info);
	if (!info->units->len)
		return false;
	g_autoptr(GArray) roots = dwarf_units_mentioning(&info->own, address);
	for (guint i = 0; i < roots->len; i++) {
		struct dwarf_unit *unit =
			unit_with_root(module, info, &g_array_index(roots, Dwarf_Die, i));
		if (unit && dwarf_find_variable(dwarf_unit_tree(unit), address, variable))
			return true;
	}
	return false;
}
