/* The field numbers are those of profile.proto in google/pprof. */
#include "flamegraph/exchange.h"

#include "flamegraph/call_tree.h"
#include "flamegraph/printable.h"
#include "flamegraph/rounding.h"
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

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINE_FRAMES = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,

	THE_MAPPING = 1,
};

struct writer {
	const struct call_tree *tree;
	FILE *out;
	z_stream zip;
	GString *pending;	  /* fields of the profile that are not compressed yet */
	GString *message, *inner; /* the field that is being built, and one within it */
	uint32_t string_count;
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

	/* The mapping's flags tell pprof that there is nothing left to look up in a binary. */
	put_number(writer->message, MAPPING_FILE, add_string(writer, meaning->title));
	put_number(writer->message, MAPPING_ID, THE_MAPPING);
	for (int flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINE_FRAMES; flag++)
		put_number(writer->message, flag, true);
	finish_message(writer, PROFILE_MAPPING);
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

static void add_location(struct writer *writer, const struct call_tree *chains, uint32_t chain,
			 const uint32_t *functions)
{
	put_number(writer->message, LOCATION_ID, chain);
	put_number(writer->message, LOCATION_MAPPING, THE_MAPPING);
	for (; chain; chain = chains->nodes[chain].parent) {
		uint32_t frame = chains->nodes[chain].frame;
		put_number(writer->inner, LINE_FUNCTION, functions[frame]);
		put_number(writer->inner, LINE_NUMBER, writer->tree->frames[frame].line);
		put_nested(writer->message, LOCATION_LINE, writer->inner);
	}
	finish_message(writer, PROFILE_LOCATION);
}

/* A location is a real frame with the chain of frames inlined into it. Returns each node's. */
static uint32_t *add_locations(struct writer *writer)
{
	const struct call_tree *tree = writer->tree;
	g_autofree uint32_t *functions = add_functions(writer);
	g_autoptr(CallTree) chains = call_tree_new();
	uint32_t *locations = g_new0(uint32_t, tree->node_count);
	for (uint32_t i = 1; i < tree->node_count; i++) {
		const struct tree_node *node = &tree->nodes[i];
		bool is_inlined = tree->frames[node->frame].kind == FRAME_INLINED;
		locations[i] = call_tree_child(chains, is_inlined ? locations[node->parent] : 0,
					       node->frame);
	}
	for (uint32_t chain = 1; chain < chains->node_count; chain++)
		add_location(writer, chains, chain, functions);
	return locations;
}

static void add_samples(struct writer *writer, const struct profile_meaning *meaning)
{
	const struct call_tree *tree = writer->tree;
	g_autofree uint32_t *locations = add_locations(writer);
	double sample_carry = 0, unit_carry = 0;
	for (uint32_t leaf = 1; leaf < tree->node_count && !ferror(writer->out); leaf++) {
		double weight = tree->nodes[leaf].self;
		if (!weight)
			continue;
		for (uint32_t node = leaf; node;
		     node = tree->nodes[physical_frame(tree, node)].parent)
			put_varint(writer->inner, locations[node]);
		put_nested(writer->message, SAMPLE_LOCATIONS, writer->inner);
		if (meaning->is_sampled)
			put_number(writer->message, SAMPLE_VALUE,
				   round_with_carry(weight, &sample_carry));
		put_number(writer->message, SAMPLE_VALUE,
			   round_with_carry(weight * meaning->per_weight, &unit_carry));
		finish_message(writer, PROFILE_SAMPLE);
	}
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
	add_samples(&writer, meaning);
	compress_pending(&writer, Z_FINISH);
	deflateEnd(&writer.zip);
}
