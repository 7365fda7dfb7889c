/* Opens a module's DWARF and finds the unit for an address. */
#include "debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "debug_files.h"
#include "dwarf_image.h"
#include "dwarf_unit.h"

struct unit_entry {
	Dwarf_Die root;
	struct dwarf_unit *unit; /* NULL until an address falls in it */
};

/* .debug_aranges is not used: clang writes none, so in a mixed program it misleads. */
struct debug_info {
	struct dwarf_image own, shared;
	struct dwarf_names *names;
	GArray *units;
	struct range_index unit_ranges;
	bool listed;
};

void debug_info_free(struct debug_info *info)
{
	for (guint i = 0; i < info->units->len; i++)
		dwarf_unit_free(g_array_index(info->units, struct unit_entry, i).unit);
	g_array_unref(info->units);
	range_index_clear(&info->unit_ranges);
	dwarf_names_free(info->names);
	dwarf_image_clear(&info->own);
	dwarf_image_clear(&info->shared);
	g_free(info);
}

static struct debug_info *info_of(struct module *module)
{
	if (!module->debug_info) {
		struct debug_info *info = module->debug_info = g_new0(struct debug_info, 1);
		info->own = dwarf_image_open(debug_files_dwarf(module));
		info->names = dwarf_names_new(module);
		info->units = g_array_new(false, false, sizeof(struct unit_entry));
	}
	return module->debug_info;
}

Dwarf *debug_info_dwarf(struct module *module)
{
	return info_of(module)->own.dwarf;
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
		info->shared = dwarf_image_open(file);
	if (info->shared.dwarf)
		dwarf_setalt(info->own.dwarf, info->shared.dwarf);
	else
		module_note(module, "no inlined frames or lines without its shared debug file %s",
			    path);
	return info->shared.dwarf;
}

static void list_units(struct module *module, struct debug_info *info)
{
	info->listed = true;
	if (!info->own.dwarf || !attach_shared_file(module, info))
		return;
	Dwarf_CU *unit = NULL;
	struct unit_entry entry = { 0 };
	uint8_t type;
	while (dwarf_get_units(info->own.dwarf, unit, &unit, NULL, &type, &entry.root, NULL) == 0)
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    dwarf_add_ranges(&info->unit_ranges, module, &entry.root, info->units->len))
			g_array_append_val(info->units, entry);
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

/* libdw opens a .dwo file by itself, in the debug file's folder or in the compiler's. */
static bool split_file_is_safe(struct module *module, Dwarf_Die *root, const char *name)
{
	g_autofree char *own = debug_files_folder(module);
	const char *compilers = text_of(root, DW_AT_comp_dir);
	g_autofree char *folder = g_canonicalize_filename(compilers ? compilers : ".", own);
	const char *folders[] = { own, folder };
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_canonicalize_filename(name, folders[i]);
		struct stat status;
		if (stat(path, &status) == 0 && !debug_files_may_trust(module, &status))
			return false;
	}
	return true;
}

/* The entry that has a unit's functions: its own, or with split DWARF that of another file. */
static Dwarf_Die tree_of(struct module *module, Dwarf_Die *root)
{
	const char *name = text_of(root, DW_AT_dwo_name);
	if (!name && !(name = text_of(root, DW_AT_GNU_dwo_name)))
		return *root;
	Dwarf_Die split = { 0 };
	if (split_file_is_safe(module, root, name))
		dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (split.addr)
		return split;
	module_note(module, "inlined frames are missing, because its .dwo files were not found");
	return *root;
}

void debug_info_add_frames(struct module *module, uint64_t address, GArray *frames)
{
	struct debug_info *info = info_of(module);
	if (!info->listed)
		list_units(module, info);
	const struct range *range = range_index_find(&info->unit_ranges, address);
	if (!range)
		return;
	struct unit_entry *entry = &g_array_index(info->units, struct unit_entry, range->value);
	if (!entry->unit)
		entry->unit = dwarf_unit_new(module, info->names, entry->root,
					     tree_of(module, &entry->root));
	dwarf_unit_add_frames(entry->unit, address, frames);
}
