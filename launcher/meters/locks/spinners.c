#include "meters/locks/spinners.h"

#include "flamegraph/library_code.h"

enum {
	FRAMES_READ = 3
};

struct runtime_function {
	const struct module *module;
	uint64_t address;
};

/* The runtime's functions at the inner end of a stack, innermost first. */
struct inner_frames {
	uint32_t stack;
	unsigned count;
	bool yields, ends_in_runtime;
	struct runtime_function functions[FRAMES_READ];
};

struct wait_loop {
	struct runtime_function function;
	bool is_known;
};

struct spinners {
	const struct samples *samples;
	struct id_set stacks; /* of struct inner_frames */
	struct id_set loops;  /* of struct wait_loop */
};

struct spinners *spinners_new(const struct samples *samples)
{
	struct spinners *spinners = g_new(struct spinners, 1);
	*spinners = (struct spinners){ samples, ID_MAP(struct inner_frames, count),
				       ID_MAP(struct wait_loop, is_known) };
	return spinners;
}

void spinners_free(struct spinners *spinners)
{
	id_set_clear(&spinners->stacks);
	id_set_clear(&spinners->loops);
	g_free(spinners);
}

static void read_frames(const struct samples *samples, struct inner_frames *inner)
{
	struct symbolizer *symbolizer = samples->window->tasks->symbolizer;
	g_autoptr(GArray) locations = stacks_locations(samples->stacks, inner->stack);
	for (guint i = 0, read = 0; i < locations->len && read < FRAMES_READ; i++) {
		location_t location = g_array_index(locations, location_t, i);
		struct address_node node;
		struct function function = { 0 };
		const char *path = symbolizer_address_of(location, &node).path;
		if (path[0] == '[')
			continue;
		if (!module_is_library(path))
			return;
		struct module *module = symbolizer_module_of(symbolizer, location);
		module_function_at(module, node.address, &function);
		if (module_is_c_library(path)) {
			inner->yields |= !read && g_str_has_suffix(function.linkage_name ?: "",
								   "sched_yield");
		} else if (function.size) {
			inner->functions[inner->count++] =
				(struct runtime_function){ module, function.address };
			inner->ends_in_runtime |= !read;
		}
		read++;
	}
}

static const struct inner_frames *frames_of(struct spinners *spinners, uint32_t stack)
{
	uint32_t known = spinners->stacks.count;
	uint32_t id = id_set_intern(&spinners->stacks, &(struct inner_frames){ stack });
	struct inner_frames *inner = id_set_at(&spinners->stacks, id);
	if (id > known)
		read_frames(spinners->samples, inner);
	return inner;
}

bool spinners_yield(struct spinners *spinners, uint32_t stack)
{
	return frames_of(spinners, stack)->yields;
}

bool spinners_include(struct spinners *spinners, uint32_t stack, bool pauses)
{
	const struct inner_frames *inner = frames_of(spinners, stack);
	if (inner->count && (inner->yields || (pauses && inner->ends_in_runtime)))
		id_set_intern(&spinners->loops, &(struct wait_loop){ inner->functions[0], true });
	for (unsigned i = 0; i < inner->count; i++) {
		if (id_set_find(&spinners->loops, &(struct wait_loop){ inner->functions[i] }))
			return true;
	}
	return false;
}
