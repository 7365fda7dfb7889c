#include "flamegraph/folded.h"

#include "flamegraph/call_tree.h"
#include "flamegraph/printable.h"
#include "flamegraph/stack_batch.h"
#include "flamegraph/tree_layout.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REFUSE(error, ...)                                                                         \
	(g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, __VA_ARGS__), false)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	READ_AHEAD = 2048
};

struct span {
	const char *start, *end;
};

struct lines {
	struct span rest;
	const char *newline; /* the next one, or the end; NULL until it was looked for */
	size_t number;
};

/* A tree that is being filled, with caches that spare most frames a search by name. */
struct builder {
	struct call_tree *tree;
	GArray *frame_of_text; /* the frame of a name with its suffix; 0 until it is known */
	struct span previous;  /* the last stack, whose start the next one mostly shares */
	uint32_t *frames;      /* along it, from the root */
	size_t *starts;	       /* of each of those in its text, and of one more */
	uint32_t depth;
	double total;
	struct stack_batch *batch;
};

static size_t span_length(struct span span)
{
	return span.end - span.start;
}

static bool span_starts(struct span span, const char *prefix)
{
	return span_length(span) >= strlen(prefix) &&
	       memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static struct span trimmed(struct span span)
{
	while (span.start < span.end && is_blank(span.end[-1]))
		span.end--;
	while (span.start < span.end && is_blank(*span.start))
		span.start++;
	return span;
}

static struct span unquoted(struct span span)
{
	if (span_length(span) >= 2 && *span.start == '"' &&
	    memchr(span.start + 1, '"', span_length(span) - 1) == span.end - 1)
		return (struct span){ span.start + 1, span.end - 1 };
	return span;
}

/* LF, CRLF and CR each end a line. */
static struct span cut_line(struct lines *lines)
{
	struct span *rest = &lines->rest;
	if (!lines->newline || lines->newline < rest->start)
		lines->newline = memchr(rest->start, '\n', span_length(*rest)) ?: rest->end;
	struct span line = { rest->start, lines->newline };
	line.end = memchr(line.start, '\r', span_length(line)) ?: line.end;
	const char *last = lines->newline - line.end == 1 ? lines->newline : line.end;
	rest->start = last < rest->end ? last + 1 : rest->end;
	lines->number++;
	/* The processor's own prefetching stops at each page. */
	for (size_t at = READ_AHEAD; at < MIN(READ_AHEAD + span_length(line), span_length(*rest));
	     at += 64)
		__builtin_prefetch(rest->start + at);
	return line;
}

/* The next line that is not blank or a comment. */
static bool next_line(struct lines *lines, struct span *line)
{
	while (span_length(lines->rest)) {
		*line = cut_line(lines);
		/* Files that were concatenated have a byte order mark each. */
		if (span_starts(*line, BYTE_ORDER_MARK))
			line->start += strlen(BYTE_ORDER_MARK);
		*line = unquoted(trimmed(*line));
		if (span_length(*line) && !span_starts(*line, "# "))
			return true;
	}
	return false;
}

static struct span last_word(struct span line)
{
	struct span word = { line.end, line.end };
	while (word.start > line.start && !is_blank(word.start[-1]))
		word.start--;
	return word;
}

bool folded_parse_count(const char *start, size_t length, double *count)
{
	char text[64], *end;
	struct span word = unquoted((struct span){ start, start + length });
	length = span_length(word);
	if (!length || length >= sizeof(text))
		return false;
	memcpy(text, word.start, length);
	text[length] = 0;
	if (strspn(text, "0123456789.eE+-") != length || *text == '-')
		return false;
	*count = g_ascii_strtod(text, &end);
	return !*end;
}

/* Takes a count off the end of the line, if there is one. */
static bool take_count(struct span *line, double *count)
{
	struct span word = last_word(*line);
	if (!folded_parse_count(word.start, span_length(word), count))
		return false;
	*line = trimmed((struct span){ line->start, word.start });
	return true;
}

/* A title, or a tracer's greeting: nothing in it looks like a stack or like a count. */
static bool is_prose(struct span line)
{
	struct span word = last_word(line);
	for (const char *at = word.start; at < word.end; at++)
		if (g_ascii_isdigit(*at))
			return false;
	return !memchr(line.start, ';', span_length(line));
}

/* A number before the count is a second count only if every line has one: `worker 2 17` may name
 * `worker 2`. */
static bool has_two_columns(struct lines lines, GPtrArray *warnings)
{
	double count;
	bool any = false;
	for (struct span line; next_line(&lines, &line);) {
		if (!take_count(&line, &count))
			continue;
		if (!take_count(&line, &count) || !span_length(line)) {
			if (any)
				g_ptr_array_add(
					warnings,
					g_strdup_printf("line %zu has one count, so the file is "
							"not drawn as a difference: only the last "
							"number of each line is read as a count",
							lines.number));
			return false;
		}
		any = true;
	}
	return true;
}

static struct builder builder_for(struct call_tree *tree, struct span text)
{
	size_t most = MIN(span_length(text), FOLDED_MAX_DEPTH) + 1;
	return (struct builder){ tree, g_array_new(FALSE, TRUE, sizeof(uint32_t)),
				 .frames = g_new(uint32_t, most), .starts = g_new0(size_t, most),
				 .batch = stack_batch_new(tree) };
}

static void builder_clear(struct builder *builder)
{
	stack_batch_free(builder->batch);
	g_array_unref(builder->frame_of_text);
	g_free(builder->frames);
	g_free(builder->starts);
}

typedef struct builder Builder;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)

static uint32_t make_frame(struct call_tree *tree, struct span name)
{
	struct frame frame = { .kind = FRAME_NATIVE };
	g_autofree char *text = g_strndup(name.start, span_length(name));
	for (int kind = FRAME_INLINED; kind < FRAME_KIND_COUNT; kind++)
		if (g_str_has_suffix(text, frame_kind_suffixes[kind]))
			frame.kind = kind;
	if (frame.kind != FRAME_NATIVE || g_str_has_suffix(text, "_[w]"))
		*strrchr(text, '_') = 0;
	frame.name = text;
	return call_tree_frame(tree, &frame);
}

static uint32_t find_frame(struct builder *builder, struct span name)
{
	uint32_t text = tree_intern_text(builder->tree, name.start, span_length(name));
	if (text >= builder->frame_of_text->len)
		g_array_set_size(builder->frame_of_text, text + 1);
	uint32_t *frame = &g_array_index(builder->frame_of_text, uint32_t, text);
	if (!*frame)
		*frame = make_frame(builder->tree, trimmed(name));
	return *frame;
}

static size_t shared_length(struct span a, struct span b)
{
	size_t most = MIN(span_length(a), span_length(b)), length = 0;
	while (length + 8 <= most && memcmp(a.start + length, b.start + length, 8) == 0)
		length += 8;
	while (length < most && a.start[length] == b.start[length])
		length++;
	return length;
}

/* Drops the frames that this stack does not share with the previous one. */
static void back_up(struct builder *builder, struct span stack)
{
	size_t shared = shared_length(builder->previous, stack);
	while (builder->starts[builder->depth] > shared)
		builder->depth--;
	builder->previous = stack;
}

static bool add_stack(struct builder *builder, struct span stack, double count, GError **error)
{
	builder->total += count;
	if (!(builder->total <= MAX_TOTAL_WEIGHT))
		return REFUSE(error, "the counts add up to more than %g; use a larger unit",
			      MAX_TOTAL_WEIGHT);
	back_up(builder, stack);
	uint32_t shared = builder->depth;
	for (size_t start = builder->starts[shared]; start < span_length(stack);) {
		if (builder->depth == FOLDED_MAX_DEPTH)
			return REFUSE(error, "a stack may have at most %d frames",
				      FOLDED_MAX_DEPTH);
		struct span name = { stack.start + start, stack.end };
		name.end = memchr(name.start, ';', span_length(name)) ?: name.end;
		builder->frames[builder->depth] = find_frame(builder, name);
		start += span_length(name) + 1;
		builder->starts[++builder->depth] = start;
	}
	stack_batch_add(builder->batch, builder->frames, builder->depth, shared, count);
	return builder->tree->node_count <= FOLDED_MAX_NODES ||
	       REFUSE(error, "more than %d distinct call paths; draw a part of the file",
		      FOLDED_MAX_NODES);
}

static bool refuse_count(struct span line, GError **error)
{
	struct span word = last_word(line);
	g_autofree char *text = g_strndup(word.start, MIN(span_length(word), 40));
	g_autofree char *shown = printable(text);
	return REFUSE(error,
		      "\"%s\" is not a count; a line is a stack, a space and a number that has no "
		      "sign or comma, as in \"main;work 1200\"",
		      shown);
}

static bool add_line(struct builder *after, struct builder *before, struct span line,
		     GError **error)
{
	double count, count_before;
	if (!take_count(&line, &count))
		return refuse_count(line, error);
	if (before->tree && take_count(&line, &count_before) &&
	    !add_stack(before, unquoted(line), count_before, error))
		return false;
	return add_stack(after, unquoted(line), count, error);
}

static bool add_lines(struct folded *folded, struct lines lines, GError **error)
{
	g_auto(Builder) after = builder_for(folded->tree, lines.rest);
	g_auto(Builder) before = builder_for(folded->before, lines.rest);
	size_t skipped = 0, first_skipped = 0;
	for (struct span line; next_line(&lines, &line);) {
		if (is_prose(line)) {
			first_skipped = skipped++ ? first_skipped : lines.number;
		} else if (!add_line(&after, &before, line, error)) {
			g_prefix_error(error, "line %zu: ", lines.number);
			return false;
		}
	}
	if (skipped)
		g_ptr_array_add(folded->warnings,
				g_strdup_printf("skipped %zu line%s without a stack or a count, "
						"starting with line %zu",
						skipped, skipped == 1 ? "" : "s", first_skipped));
	return true;
}

static bool parse_into(struct folded *folded, const char *text, size_t size, GError **error)
{
	if (size > FOLDED_MAX_BYTES)
		return REFUSE(error, "larger than the limit of %zu GiB; draw a part of it",
			      FOLDED_MAX_BYTES >> 30);
	if (memchr(text, 0, MIN(size, 4096)))
		return REFUSE(error, "this is binary, compressed or UTF-16; folded stacks are text "
				     "in UTF-8");
	struct lines lines = { { text, text + size } };
	if (has_two_columns(lines, folded->warnings))
		folded->before = call_tree_new();
	if (!add_lines(folded, lines, error))
		return false;
	return folded->tree->node_count > 1 ||
	       REFUSE(error, "no stacks; each line should be like \"main;work 1200\"");
}

struct folded *folded_parse(const char *text, size_t size, GError **error)
{
	g_autoptr(Folded) folded = g_new0(struct folded, 1);
	folded->tree = call_tree_new();
	folded->warnings = g_ptr_array_new_with_free_func(g_free);
	return parse_into(folded, text, size, error) ? g_steal_pointer(&folded) : NULL;
}

/* Stops early where the rest cannot change the parser's refusal. */
static bool read_stream(int descriptor, GString *text, GError **error)
{
	char chunk[65536];
	while (text->len <= FOLDED_MAX_BYTES && !memchr(text->str, 0, MIN(text->len, 4096))) {
		ssize_t size = read(descriptor, chunk, sizeof(chunk));
		if (size == 0)
			break;
		if (size > 0)
			g_string_append_len(text, chunk, size);
		else if (errno != EINTR)
			return REFUSE(error, "%s", g_strerror(errno));
	}
	return true;
}

struct folded *folded_read(int descriptor, GError **error)
{
	struct stat status;
	if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
	    lseek(descriptor, 0, SEEK_CUR) == 0) {
		g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, FALSE, error);
		return file ? folded_parse(g_mapped_file_get_contents(file),
					   g_mapped_file_get_length(file), error)
			    : NULL;
	}
	g_autoptr(GString) text = g_string_new(NULL);
	return read_stream(descriptor, text, error) ? folded_parse(text->str, text->len, error)
						    : NULL;
}

void folded_free(struct folded *folded)
{
	call_tree_free(folded->tree);
	call_tree_free(folded->before);
	g_ptr_array_unref(folded->warnings);
	g_free(folded);
}
