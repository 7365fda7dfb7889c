/* From a place to the frames that show for it. */
#include <inttypes.h>

#include "debug_info.h"
#include "go_table.h"
#include "kernel_symbols.h"
#include "perf_map.h"
#include "plt.h"

static char *offset_name(const struct module *module, uint64_t address)
{
	return g_strdup_printf("%s+0x%" PRIx64, module->name, address);
}

static char *native_name(struct module *module, uint64_t address)
{
	if (!module_is_readable(module))
		return offset_name(module, address);
	if (plt_holds(module, address))
		return plt_name(module, address);
	struct function function = { .address = address };
	if (!module_function_at(module, address, &function))
		return offset_name(module, address);
	if (!function.linkage_name)
		return offset_name(module, function.address);
	/* Go's names are plain, and "main.cold" is no copy of main. */
	struct function go;
	if (go_table_function(module, address, &go))
		return g_strdup(go.linkage_name);
	return symbolizer_demangle(function.linkage_name);
}

static struct frame outer_frame(struct module *module, uint64_t address)
{
	struct frame symbol = { .kind = FRAME_NATIVE };
	g_autofree char *name = NULL;
	const char *found;
	switch (module->kind) {
	case MODULE_KERNEL:
		symbol.kind = FRAME_KERNEL;
		found = kernel_symbols_find(module->symbolizer->kernel_symbols, address);
		name = found ? symbolizer_demangle(found) : NULL;
		break;
	case MODULE_JIT:
		symbol.kind = FRAME_JIT;
		name = perf_map_name(module, address, &symbol.file);
		break;
	case MODULE_UNMAPPED:
		break;
	default:
		name = native_name(module, address);
	}
	symbol.name = module_keep_string(module, name ? name : module->name);
	return symbol;
}

const struct frame *symbolizer_resolve(struct symbolizer *symbolizer, location_t location,
				       size_t *count)
{
	(void)symbolizer;
	struct place *place = place_of(location);
	if (!place->symbols) {
		struct module *module = place->module;
		g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
		struct frame outer = outer_frame(module, place->address);
		g_array_append_val(frames, outer);
		if (module->kind == MODULE_ELF && !module->overwritten)
			debug_info_add_frames(module, place->address, frames);
		place->symbols = g_array_steal(frames, &place->symbol_count);
	}
	*count = place->symbol_count;
	return place->symbols;
}

bool locations_share_function(location_t one, location_t other)
{
	const struct place *a = place_of(one), *b = place_of(other);
	struct function function;
	return one == other || (a->module == b->module && a->module->kind == MODULE_ELF &&
				module_function_at(a->module, a->address, &function) &&
				b->address - function.address < function.size);
}

static int by_address(const void *left, const void *right)
{
	const struct place *a = *(struct place *const *)left, *b = *(struct place *const *)right;
	return (a->address > b->address) - (a->address < b->address);
}

/* In the order of addresses, each unit of DWARF is read once and then left. */
static void resolve_new_places(struct module *module)
{
	elf_file_let_go(module->file);
	g_autoptr(GPtrArray) places = g_ptr_array_new();
	while (module->resolved_places < module->places.count) {
		struct keyed_place *keyed = id_set_at(&module->places, ++module->resolved_places);
		g_ptr_array_add(places, keyed->place);
	}
	g_ptr_array_sort(places, by_address);
	size_t count;
	for (guint i = 0; i < places->len; i++)
		symbolizer_resolve(module->symbolizer, (uintptr_t)places->pdata[i], &count);
}

static void resolve_modules(struct symbolizer *symbolizer, bool expects_more)
{
	for (guint i = 0; i < symbolizer->modules->len; i++) {
		struct module *module = symbolizer->modules->pdata[i];
		if (module->kind != MODULE_ELF || module->resolved_places == module->places.count)
			continue;
		/* A module that a second run has used is likely to be in a third, and stays open.
		 */
		bool stays_open = expects_more || module->resolved_places;
		resolve_new_places(module);
		if (!stays_open && module->debug_info)
			debug_info_close(module);
	}
}

/* The kernel's symbols are read meanwhile. Read during a run, they would slow the target. */
void symbolizer_resolve_all(struct symbolizer *symbolizer)
{
	if (symbolizer->kernel->places.count)
		kernel_symbols_start_prefetch(symbolizer->kernel_symbols);
	resolve_modules(symbolizer, false);
	kernel_symbols_stop_prefetch(symbolizer->kernel_symbols);
}

void symbolizer_resolve_so_far(struct symbolizer *symbolizer)
{
	resolve_modules(symbolizer, true);
}

struct module *symbolizer_module_of(struct symbolizer *symbolizer, location_t location)
{
	(void)symbolizer;
	return place_of(location)->module;
}

static const char *build_id_text(struct module *module)
{
	size_t size;
	const uint8_t *bytes = g_bytes_get_data(module->file->build_id, &size);
	g_autoptr(GString) text = g_string_new(NULL);
	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", bytes[i]);
	return module_keep_string(module, text->str);
}

struct code_mapping symbolizer_address_of(location_t location, struct address_node *node)
{
	const struct place *place = place_of(location);
	struct module *module = place->module;
	node->address = module->kind == MODULE_KERNEL ? 0 : place->address;
	node->is_call = place->is_call;
	struct code_mapping mapping = { module->path, "" };
	const struct elf_file *file = module->file;
	if (!file)
		return mapping;
	if (file->build_id) {
		mapping.build_id = module->build_id = module->build_id ?: build_id_text(module);
	} else {
		mapping.file_size = file->status.st_size;
		mapping.modified_seconds = file->status.st_mtim.tv_sec;
	}
	for (guint i = 0; i < file->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
		uint64_t end = segment->p_vaddr + segment->p_filesz;
		if (segment->p_vaddr <= place->address && place->address < end) {
			mapping.start = segment->p_vaddr;
			mapping.end = end;
			mapping.file_offset = segment->p_offset;
		}
	}
	return mapping;
}
