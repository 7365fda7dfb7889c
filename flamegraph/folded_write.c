#include "flamegraph/folded.h"

#include "flamegraph/outline.h"
#include "flamegraph/rounding.h"

#include <inttypes.h>
#include <string.h>

const char *const frame_kind_suffixes[] = {
	[FRAME_NATIVE] = "",
	[FRAME_INLINED] = "_[i]",
	[FRAME_KERNEL] = "_[k]",
	[FRAME_JIT] = "_[j]",
};

/*
 * The format has no escapes. A semicolon would split the frame, a last word that is a number would
 * be read as a second count, "# " starts a comment, and blanks and quotes around a stack are
 * dropped.
 */
static void disarm(char *name)
{
	g_strdelimit(name, ";", ':');
	char *space = strrchr(name, ' ');
	double count;
	if (space && (!space[1] || folded_parse_count(space + 1, strlen(space + 1), &count)))
		*space = '_';
	if (name[0] == ' ' || name[0] == '"' || g_str_has_prefix(name, "# ") ||
	    g_str_equal(name, "#"))
		name[0] = '_';
}

void folded_write(const struct call_tree *tree, FILE *out)
{
	g_autoptr(Outline) outline = outline_new(tree, &(struct outline_request){ 0 });
	for (uint32_t i = 0; i < outline->label_count; i++)
		disarm(outline->labels[i].name);

	g_autoptr(GString) stack = g_string_new(NULL);
	g_autofree size_t *length_at_depth = g_new0(size_t, outline->depth + 1);
	double carry = 0;
	for (uint32_t i = 0; i < outline->row_count && !ferror(out); i++) {
		const struct outline_row *row = &outline->rows[i];
		const struct outline_label *label = &outline->labels[row->label];
		g_string_truncate(stack, length_at_depth[row->depth - 1]);
		if (row->depth > 1)
			g_string_append_c(stack, ';');
		g_string_append(stack, label->name);
		if (label->kind != FRAME_NATIVE)
			g_string_append(stack, frame_kind_suffixes[label->kind]);
		length_at_depth[row->depth] = stack->len;

		uint64_t count = round_with_carry(row->self, &carry);
		if (count) {
			fwrite(stack->str, 1, stack->len, out);
			fprintf(out, " %" PRIu64 "\n", count);
		}
	}
}
