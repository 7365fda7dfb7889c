#include "flamegraph/exchange.h"

#include "flamegraph/call_tree.h"
#include "flamegraph/json_text.h"
#include "flamegraph/tree_layout.h"

#include <string.h>

/*
 * speedscope tells frames apart by their index, and would split a function at every line. So a
 * function is one frame, with the place of its first appearance. Returns each frame's index.
 */
static uint32_t *put_frames(const struct call_tree *tree, FILE *out)
{
	g_autoptr(CallTree) functions = call_tree_new();
	uint32_t *indices = g_new0(uint32_t, tree->frame_count);
	for (uint32_t i = 1; i < tree->frame_count; i++) {
		const struct tree_frame *frame = &tree->frames[i];
		struct frame function = { tree_frame_name(tree, i),
					  .kind = function_kind(frame->kind) };
		uint32_t listed = functions->frame_count - 1;
		indices[i] = call_tree_frame(functions, &function) - 1;
		if (indices[i] < listed)
			continue;
		fputs(listed ? ",\n{\"name\":" : "\n{\"name\":", out);
		json_put_text(out, function.name);
		if (frame->file) {
			fputs(",\"file\":", out);
			json_put_text(out, tree->texts[frame->file].bytes);
		}
		if (frame->line)
			fprintf(out, ",\"line\":%u", frame->line);
		fputc('}', out);
	}
	return indices;
}

static void put_samples(const struct call_tree *tree, const uint32_t *indices, FILE *out)
{
	g_autofree uint32_t *path = g_new(uint32_t, tree->node_count);
	const char *opening = "\n[";
	for (uint32_t leaf = 1; leaf < tree->node_count && !ferror(out); leaf++) {
		if (!tree->nodes[leaf].self)
			continue;
		uint32_t depth = 0;
		for (uint32_t node = leaf; node; node = tree->nodes[node].parent)
			path[depth++] = indices[tree->nodes[node].frame];
		fputs(opening, out);
		while (depth--) {
			json_put_number(out, path[depth]);
			putc_unlocked(depth ? ',' : ']', out);
		}
		opening = ",\n[";
	}
}

static void put_weights(const struct call_tree *tree, double per_weight, FILE *out)
{
	const char *separator = "";
	for (uint32_t leaf = 1; leaf < tree->node_count; leaf++) {
		if (!tree->nodes[leaf].self)
			continue;
		fputs(separator, out);
		json_put_number(out, tree->nodes[leaf].self * per_weight);
		separator = ",";
	}
}

void speedscope_write(const struct call_tree *tree, const struct profile_meaning *meaning,
		      FILE *out)
{
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
	      "\"exporter\":\"shumai-exec@" SHUMAI_VERSION "\",\"name\":",
	      out);
	json_put_text(out, meaning->title);
	fputs(",\n\"shared\":{\"frames\":[", out);
	g_autofree uint32_t *indices = put_frames(tree, out);
	fputs("]},\n\"profiles\":[{\"type\":\"sampled\",\"name\":", out);
	json_put_text(out, meaning->title);
	fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":",
		strcmp(meaning->unit, "count") == 0 ? "none" : meaning->unit);
	json_put_number(out, tree->total * meaning->per_weight);
	fputs(",\n\"samples\":[", out);
	put_samples(tree, indices, out);
	fputs("],\n\"weights\":[", out);
	put_weights(tree, meaning->per_weight, out);
	fputs("]}]}\n", out);
}
