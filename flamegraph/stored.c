/* The file is a header, the frames, the nodes, and the texts, each of which ends in NUL. */
#include "flamegraph/stored.h"

#include "flamegraph/tree_layout.h"

#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define MAGIC "shumai stacks 1\n"

/* The counts leave out number 0, which is the same in every tree. */
struct header {
	char magic[sizeof(MAGIC) - 1];
	uint32_t frames, nodes, texts;
};

void stored_tree_write(const struct call_tree *tree, FILE *out)
{
	struct header header = { .frames = tree->frame_count - 1,
				 .nodes = tree->node_count - 1,
				 .texts = tree->text_count - 1 };
	memcpy(header.magic, MAGIC, sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, out);
	fwrite(tree->frames + 1, sizeof(*tree->frames), header.frames, out);
	fwrite(tree->nodes + 1, sizeof(*tree->nodes), header.nodes, out);
	for (uint32_t i = 1; i < tree->text_count; i++)
		fwrite(tree->texts[i].bytes, 1, tree->texts[i].length + 1, out);
}

/* In the three readers, an item that does not get the next number is a repeat, so is damage. */
static bool read_texts(struct call_tree *tree, const char *at, const char *end, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const char *nul = memchr(at, 0, end - at);
		if (!nul || tree_intern_text(tree, at, nul - at) != i + 1)
			return false;
		at = nul + 1;
	}
	return at == end;
}

static bool read_frames(struct call_tree *tree, const char *at, uint32_t count)
{
	struct tree_frame frame;
	for (uint32_t i = 0; i < count; i++, at += sizeof(frame)) {
		memcpy(&frame, at, sizeof(frame));
		if (!frame.name || frame.name >= tree->text_count ||
		    frame.file >= tree->text_count || frame.kind >= FRAME_KIND_COUNT ||
		    tree_intern_frame(tree, frame) != i + 1)
			return false;
	}
	return true;
}

static bool read_nodes(struct call_tree *tree, const char *at, uint32_t count)
{
	struct tree_node node;
	for (uint32_t i = 0; i < count; i++, at += sizeof(node)) {
		memcpy(&node, at, sizeof(node));
		if (node.parent > i || !node.frame || node.frame >= tree->frame_count ||
		    !(node.self >= 0 && tree->total + node.self <= MAX_TOTAL_WEIGHT) ||
		    call_tree_child(tree, node.parent, node.frame) != i + 1)
			return false;
		call_tree_add(tree, i + 1, node.self);
	}
	return true;
}

static bool read_tree(struct call_tree *tree, const char *bytes, size_t size)
{
	struct header header;
	if (size < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	size_t nodes = sizeof(header) + header.frames * sizeof(struct tree_frame);
	size_t texts = nodes + header.nodes * sizeof(struct tree_node);
	return memcmp(header.magic, MAGIC, sizeof(header.magic)) == 0 && texts <= size &&
	       read_texts(tree, bytes + texts, bytes + size, header.texts) &&
	       read_frames(tree, bytes + sizeof(header), header.frames) &&
	       read_nodes(tree, bytes + nodes, header.nodes);
}

struct call_tree *stored_tree_parse(const void *bytes, size_t size, GError **error)
{
	g_autoptr(CallTree) tree = call_tree_new();
	if (read_tree(tree, bytes, size))
		return g_steal_pointer(&tree);
	g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "not a stored profile, or damaged; copy it again or repeat the run");
	return NULL;
}
