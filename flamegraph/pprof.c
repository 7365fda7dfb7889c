/* The field numbers are those of profile.proto in google/pprof. */
#include "flamegraph/exchange.h"

#include "flamegraph/printable.h"
#include "flamegraph/rounding.h"
#include "flamegraph/subset.h"
#include "flamegraph/tree_layout.h"

#include <string.h>
#include <zlib.h>

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,

	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	LABEL_NUMBER = 3,

	MAPPING_ID = 1,
	MAPPING_START = 2,
	MAPPING_LIMIT = 3,
	MAPPING_OFFSET = 4,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINE_FRAMES = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

struct writer {
	const struct call_tree *tree;
	FILE *out;
	z_stream zip;
	GString *pending;	  /* fields of the profile that are not compressed yet */
	GString *message, *inner; /* the field that is being built, and one within it */
	uint32_t string_count;
	uint32_t program; /* the tree's number for the program's own mapping */
	double sample_carry, unit_carry;
};

static void put_varint(GString *bytes, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		g_string_append_c(bytes, (char)(number | 0x80));
	g_string_append_c(bytes, (char)number);
}

static void put_number(GString *bytes, int field, uint64_t number)
{
	put_varint(bytes, field << 3);
	put_varint(bytes, number);
}

/* Empties `content`, for its next use. */
static void put_nested(GString *bytes, int field, GString *content)
{
	put_varint(bytes, field << 3 | 2);
	put_varint(bytes, content->len);
	g_string_append_len(bytes, content->str, (gssize)content->len);
	g_string_truncate(content, 0);
}

static void compress_pending(struct writer *writer, int flush)
{
	unsigned char chunk[65536];
	writer->zip.next_in = (unsigned char *)writer->pending->str;
	writer->zip.avail_in = writer->pending->len;
	do {
		writer->zip.next_out = chunk;
		writer->zip.avail_out = sizeof(chunk);
		deflate(&writer->zip, flush);
		fwrite(chunk, 1, sizeof(chunk) - writer->zip.avail_out, writer->out);
	} while (!writer->zip.avail_out);
	g_string_truncate(writer->pending, 0);
}

static void finish_message(struct writer *writer, int field)
{
	put_nested(writer->pending, field, writer->message);
	if (writer->pending->len >= 65536)
		compress_pending(writer, Z_NO_FLUSH);
}

static uint32_t add_string(struct writer *writer, const char *text)
{
	g_autofree char *shown = printable(text);
	g_string_assign(writer->message, shown);
	finish_message(writer, PROFILE_STRING);
	return writer->string_count++;
}

static void add_value_type(struct writer *writer, int field, const char *type, const char *unit)
{
	uint32_t type_index = add_string(writer, type), unit_index = add_string(writer, unit);
	put_number(writer->message, VALUE_TYPE_TYPE, type_index);
	put_number(writer->message, VALUE_TYPE_UNIT, unit_index);
	finish_message(writer, field);
}

static void add_meaning(struct writer *writer, const struct profile_meaning *meaning)
{
	if (meaning->is_sampled)
		add_value_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
	add_value_type(writer, PROFILE_SAMPLE_TYPE, meaning->quantity, meaning->unit);
	add_value_type(writer, PROFILE_PERIOD_TYPE, meaning->quantity, meaning->unit);
	put_number(writer->pending, PROFILE_PERIOD, llround(meaning->per_weight));
	put_number(writer->pending, PROFILE_DURATION, llround(meaning->seconds * 1e9));
}

/* The flags tell pprof that there is nothing left to look up in a binary. */
static void add_mapping(struct writer *writer, uint32_t id, const struct tree_mapping *mapping)
{
	put_number(writer->message, MAPPING_ID, id);
	put_number(writer->message, MAPPING_START, mapping->start);
	put_number(writer->message, MAPPING_LIMIT, mapping->end);
	put_number(writer->message, MAPPING_OFFSET, mapping->file_offset);
	put_number(writer->message, MAPPING_FILE, mapping->path);
	put_number(writer->message, MAPPING_BUILD_ID, mapping->build_id);
	for (int flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINE_FRAMES; flag++)
		put_number(writer->message, flag, true);
	finish_message(writer, PROFILE_MAPPING);
}

static uint32_t find_program(const struct call_tree *tree)
{
	for (uint32_t mapping = 1; mapping <= tree->mappings.count; mapping++) {
		const char *path = call_tree_mapping(tree, mapping).path;
		if (*path == '/' && !g_str_has_suffix(path, ".so") && !strstr(path, ".so."))
			return mapping;
	}
	return 1;
}

/*
 * pprof takes the first mapping for the program, so those two swap their numbers. One more mapping
 * has the frames without an address.
 */
static uint32_t mapping_id(const struct writer *writer, uint32_t mapping)
{
	if (!mapping)
		return writer->tree->mappings.count + 1;
	return mapping == writer->program ? 1 : mapping == 1 ? writer->program : mapping;
}

static void add_mappings(struct writer *writer, const char *title)
{
	const struct id_set *mappings = &writer->tree->mappings;
	writer->program = find_program(writer->tree);
	for (uint32_t id = 1; id <= mappings->count; id++)
		add_mapping(writer, id, id_set_at(mappings, mapping_id(writer, id)));
	add_mapping(writer, mapping_id(writer, 0),
		    &(struct tree_mapping){ .path = add_string(writer, title) });
}

/* A function is a name in a file. Returns the function of each frame. */
static uint32_t *add_functions(struct writer *writer)
{
	const struct call_tree *tree = writer->tree;
	g_autoptr(CallTree) seen = call_tree_new();
	uint32_t *functions = g_new0(uint32_t, tree->frame_count);
	for (uint32_t i = 1; i < tree->frame_count; i++) {
		struct tree_frame function = { tree->frames[i].name, tree->frames[i].file };
		uint32_t next = seen->frame_count;
		functions[i] = tree_intern_frame(seen, function);
		if (functions[i] != next)
			continue;
		put_number(writer->message, FUNCTION_ID, functions[i]);
		put_number(writer->message, FUNCTION_NAME, function.name);
		put_number(writer->message, FUNCTION_FILE, function.file);
		finish_message(writer, PROFILE_FUNCTION);
	}
	return functions;
}

/* Where a node's location ends: the inlined frames above it and the one that holds them. */
static uint32_t physical_frame(const struct call_tree *tree, uint32_t node)
{
	while (tree->frames[tree->nodes[node].frame].kind == FRAME_INLINED &&
	       tree->nodes[node].parent)
		node = tree->nodes[node].parent;
	return node;
}

/* A real frame at an address, with the frames inlined into it. */
struct location {
	uint64_t address;
	uint32_t mapping;
	uint32_t chain; /* a node of `chains`, whose path has those frames */
};

struct locations {
	struct id_set items; /* of struct location */
	struct call_tree *chains;
	uint32_t *node_chains;
	/* By address node, and for frames without an address by chain; 0 until it is needed. */
	uint32_t *of_addresses, *of_chains;
};

static struct locations find_chains(const struct call_tree *tree)
{
	struct locations locations = { ID_SET(struct location), call_tree_new(),
				       g_new0(uint32_t, tree->node_count),
				       g_new0(uint32_t, tree->addresses.count + 1) };
	for (uint32_t i = 1; i < tree->node_count; i++) {
		const struct tree_node *node = &tree->nodes[i];
		bool is_inlined = tree->frames[node->frame].kind == FRAME_INLINED;
		locations.node_chains[i] = call_tree_child(
			locations.chains, is_inlined ? locations.node_chains[node->parent] : 0,
			node->frame);
	}
	locations.of_chains = g_new0(uint32_t, locations.chains->node_count);
	return locations;
}

static void add_locations(struct writer *writer, const struct locations *locations)
{
	g_autofree uint32_t *functions = add_functions(writer);
	const struct tree_node *chains = locations->chains->nodes;
	for (uint32_t id = 1; id <= locations->items.count; id++) {
		const struct location *location = id_set_at(&locations->items, id);
		put_number(writer->message, LOCATION_ID, id);
		put_number(writer->message, LOCATION_MAPPING,
			   mapping_id(writer, location->mapping));
		put_number(writer->message, LOCATION_ADDRESS, location->address);
		for (uint32_t chain = location->chain; chain; chain = chains[chain].parent) {
			uint32_t frame = chains[chain].frame;
			put_number(writer->inner, LINE_FUNCTION, functions[frame]);
			put_number(writer->inner, LINE_NUMBER, writer->tree->frames[frame].line);
			put_nested(writer->message, LOCATION_LINE, writer->inner);
		}
		finish_message(writer, PROFILE_LOCATION);
	}
}

/* The stack that ends at `node`, whose address node is `address`, or 0 if it has none. */
static void put_stack(struct writer *writer, struct locations *locations, uint32_t node,
		      uint32_t address)
{
	const struct call_tree *tree = writer->tree;
	for (; node; node = tree->nodes[physical_frame(tree, node)].parent) {
		while (address && call_tree_address(tree, address)->node > node)
			address = call_tree_address(tree, address)->parent;
		const struct address_node *code = address ? call_tree_address(tree, address) : NULL;
		struct location location = { .chain = locations->node_chains[node] };
		uint32_t *id = &locations->of_chains[location.chain];
		if (code && code->node == node) {
			location =
				(struct location){ code->address, code->mapping, location.chain };
			id = &locations->of_addresses[address];
		}
		*id = *id ?: id_set_intern(&locations->items, &location);
		put_varint(writer->inner, *id);
	}
	put_nested(writer->message, SAMPLE_LOCATIONS, writer->inner);
}

static void put_label(struct writer *writer, GString *labels, uint32_t key, int field,
		      uint32_t value)
{
	if (!value)
		return;
	put_number(writer->inner, LABEL_KEY, key);
	put_number(writer->inner, field, value);
	put_nested(labels, SAMPLE_LABEL, writer->inner);
}

static void free_labels(void *labels)
{
	g_string_free(labels, TRUE);
}

/* The encoded labels of each thread's samples, as GStrings by thread number. */
static GPtrArray *add_labels(struct writer *writer)
{
	const struct weights *weights = &writer->tree->weights;
	GPtrArray *all = g_ptr_array_new_with_free_func(free_labels);
	g_ptr_array_add(all, g_string_new(NULL));
	uint32_t thread_key = add_string(writer, "thread"),
		 process_key = add_string(writer, "process");
	uint32_t tid_key = add_string(writer, "tid"), pid_key = add_string(writer, "pid");
	for (uint32_t i = 1; i <= weights->threads.count; i++) {
		const struct profile_thread *thread = weights_thread(weights, i);
		GString *labels = g_string_new(NULL);
		put_label(writer, labels, thread_key, LABEL_TEXT, add_string(writer, thread->name));
		put_label(writer, labels, process_key, LABEL_TEXT,
			  add_string(writer, thread->process_name));
		put_label(writer, labels, tid_key, LABEL_NUMBER, thread->tid);
		put_label(writer, labels, pid_key, LABEL_NUMBER, thread->pid);
		g_ptr_array_add(all, labels);
	}
	return all;
}

static void finish_sample(struct writer *writer, const struct profile_meaning *meaning,
			  double weight)
{
	if (meaning->is_sampled)
		put_number(writer->message, SAMPLE_VALUE,
			   round_with_carry(weight, &writer->sample_carry));
	put_number(writer->message, SAMPLE_VALUE,
		   round_with_carry(weight * meaning->per_weight, &writer->unit_carry));
	finish_message(writer, PROFILE_SAMPLE);
}

/* The tree's weights by address and thread alone. */
static struct id_set without_slices(const struct weights *weights)
{
	struct id_set sums = WEIGHTS_EMPTY.items;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		if (!weight.thread)
			continue;
		uint32_t id = id_set_intern(&sums, &(struct weight){ weight.key, weight.thread });
		((struct weight *)id_set_at(&sums, id))->value += weight.value;
	}
	return sums;
}

static void add_samples(struct writer *writer, const struct profile_meaning *meaning,
			struct locations *locations)
{
	const struct call_tree *tree = writer->tree;
	g_autoptr(GPtrArray) labels = add_labels(writer);
	struct id_set sums = without_slices(&tree->weights);
	for (uint32_t id = 1; id <= sums.count && !ferror(writer->out); id++) {
		const struct weight *sum = id_set_at(&sums, id);
		const GString *own = labels->pdata[sum->thread];
		put_stack(writer, locations, call_tree_address(tree, sum->key)->node, sum->key);
		g_string_append_len(writer->message, own->str, (gssize)own->len);
		finish_sample(writer, meaning, sum->value);
	}
	id_set_clear(&sums);
	g_autofree double *unplaced = call_tree_unplaced(tree);
	for (uint32_t leaf = 1; leaf < tree->node_count && !ferror(writer->out); leaf++) {
		if (!unplaced[leaf])
			continue;
		put_stack(writer, locations, leaf, 0);
		finish_sample(writer, meaning, unplaced[leaf]);
	}
}

static void add_stacks(struct writer *writer, const struct profile_meaning *meaning)
{
	struct locations locations = find_chains(writer->tree);
	add_samples(writer, meaning, &locations);
	add_locations(writer, &locations);
	id_set_clear(&locations.items);
	call_tree_free(locations.chains);
	g_free(locations.node_chains);
	g_free(locations.of_addresses);
	g_free(locations.of_chains);
}

void pprof_write(const struct call_tree *tree, const struct profile_meaning *meaning, FILE *out)
{
	g_autoptr(GString) pending = g_string_new(NULL);
	g_autoptr(GString) message = g_string_new(NULL);
	g_autoptr(GString) inner = g_string_new(NULL);
	struct writer writer = { tree, out, { 0 }, pending, message, inner };
	enum {
		GZIP_WINDOW_BITS = MAX_WBITS + 16
	};
	if (deflateInit2(&writer.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");

	/* The tree's texts keep their numbers. */
	for (uint32_t i = 0; i < tree->text_count; i++)
		add_string(&writer, tree->texts[i].bytes);
	add_meaning(&writer, meaning);
	add_mappings(&writer, meaning->title);
	add_stacks(&writer, meaning);
	compress_pending(&writer, Z_FINISH);
	deflateEnd(&writer.zip);
}
