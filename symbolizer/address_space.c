#include "address_space.h"

#include "data_names.h"
#include "root_frames.h"

struct mapping {
	uint64_t start, end, file_offset;
	struct module *module;
};

struct address_space *address_space_new(struct symbolizer *symbolizer)
{
	struct address_space *space = g_new0(struct address_space, 1);
	space->symbolizer = symbolizer;
	space->mappings = g_array_new(false, false, sizeof(struct mapping));
	space->layout = ++symbolizer->last_layout;
	return space;
}

struct address_space *address_space_fork(const struct address_space *parent)
{
	struct address_space *space = g_memdup2(parent, sizeof *parent);
	space->mappings = g_array_copy(parent->mappings);
	return space;
}

void address_space_free(struct address_space *space)
{
	if (!space)
		return;
	g_array_unref(space->mappings);
	g_free(space);
}

static struct mapping *mapping_number(const struct address_space *space, guint index)
{
	return &g_array_index(space->mappings, struct mapping, index);
}

static guint first_ending_after(const struct address_space *space, uint64_t address)
{
	guint low = 0, high = space->mappings->len;
	while (low < high) {
		guint middle = low + (high - low) / 2;
		if (mapping_number(space, middle)->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void address_space_map(struct address_space *space, uint64_t start, uint64_t end,
		       uint64_t file_offset, struct module *module)
{
	if (start >= end)
		return;
	guint first = first_ending_after(space, start), last = first;
	while (last < space->mappings->len && mapping_number(space, last)->start < end)
		last++;

	struct mapping pieces[3];
	guint count = 0;
	if (first < last && mapping_number(space, first)->start < start) {
		pieces[count] = *mapping_number(space, first);
		pieces[count++].end = start;
	}
	pieces[count++] = (struct mapping){ start, end, file_offset, module };
	if (first < last && mapping_number(space, last - 1)->end > end) {
		pieces[count] = *mapping_number(space, last - 1);
		pieces[count].file_offset += end - pieces[count].start;
		pieces[count++].start = end;
	}
	g_array_remove_range(space->mappings, first, last - first);
	g_array_insert_vals(space->mappings, first, pieces, count);
	space->layout = ++space->symbolizer->last_layout;
}

static const struct mapping *mapping_at(const struct address_space *space, uint64_t address)
{
	guint index = first_ending_after(space, address);
	if (index == space->mappings->len || mapping_number(space, index)->start > address)
		return NULL;
	return mapping_number(space, index);
}

bool address_space_covers(const struct address_space *space, uint64_t address)
{
	return mapping_at(space, address) != NULL;
}

/* Only code is mapped here, but a module's segments all move by the same distance. */
static bool locate_in_module(const struct mapping *mapping, uint64_t address,
			     struct data_location *location)
{
	const struct elf_file *file = mapping->module->file;
	for (guint i = 0; file && i < file->segments->len; i++) {
		const GElf_Phdr *code = &g_array_index(file->segments, GElf_Phdr, i);
		if (code->p_offset + code->p_filesz <= mapping->file_offset ||
		    code->p_offset >= mapping->file_offset + (mapping->end - mapping->start))
			continue;
		uint64_t own = address - mapping->start + mapping->file_offset - code->p_offset +
			       code->p_vaddr;
		if (own < file->load_start || own >= file->load_end)
			return false;
		*location = (struct data_location){ mapping->module, own };
		return true;
	}
	return false;
}

bool address_space_locate_data(const struct address_space *space, uint64_t address,
			       struct data_location *location)
{
	/* Variables follow their module's code, and constants may come before it. */
	guint next = first_ending_after(space, address);
	return (next > 0 && locate_in_module(mapping_number(space, next - 1), address, location)) ||
	       (next < space->mappings->len &&
		locate_in_module(mapping_number(space, next), address, location));
}

void address_space_set_translator(struct address_space *space, address_translator translate,
				  void *context)
{
	space->translate = translate;
	space->context = context;
	space->layout = ++space->symbolizer->last_layout;
}

static struct recent_place place_in(const struct address_space *space,
				    const struct mapping *mapping, uint64_t address, bool is_return)
{
	struct module *module = mapping ? mapping->module : NULL;
	if (module && module->kind != MODULE_JIT)
		address += mapping->file_offset - mapping->start;
	if (!module ||
	    (module->kind == MODULE_ELF && !elf_file_address_of(module->file, address, &address)))
		return (struct recent_place){ .place = module_place(space->symbolizer->unmapped, 0,
								    false) };
	if (!is_return)
		return (struct recent_place){ .place = module_place(module, address, false) };

	bool was_called;
	enum arrival arrival = root_frame_arrival(module, address, &was_called);
	return (struct recent_place){
		.place = module_place(module, address - was_called, was_called), .arrival = arrival
	};
}

const struct recent_place *address_space_find_anew(struct address_space *space, uint64_t address,
						   bool is_return)
{
	uint64_t key = recent_key(address, is_return);
	uint64_t original =
		space->translate ? space->translate(space->context, address, is_return) : 0;
	if (original)
		address = original;
	const struct mapping *mapping = mapping_at(space, address);
	/* The translator may yet learn of a stub there. */
	bool may_be_stub =
		space->translate && !original && (!mapping || mapping->module->kind == MODULE_JIT);
	struct recent_place *recent = recent_slot(space, key);
	*recent = place_in(space, mapping, address, is_return);
	recent->key = key;
	recent->layout = may_be_stub ? 0 : space->layout;
	return recent;
}

location_t address_space_locate(struct address_space *space, uint64_t address, bool is_return)
{
	return (uintptr_t)address_space_find(space, address, is_return)->place;
}

location_t symbolizer_locate_kernel(struct symbolizer *symbolizer, uint64_t address, bool is_return)
{
	return (uintptr_t)module_place(symbolizer->kernel, address - is_return, is_return);
}

location_t symbolizer_locate_profiler(struct symbolizer *symbolizer)
{
	return (uintptr_t)module_place(symbolizer->profiler, 0, false);
}
