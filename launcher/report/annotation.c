#include "report/annotation.h"

#include "flamegraph/printable.h"
#include "flamegraph/short_name.h"
#include "symbolizer/disassembly.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
	CONTEXT_LINES = 3,
	CONTEXT_INSTRUCTIONS = 6,
	INLINED_NAME_CHARACTERS = 32,
	TAB_WIDTH = 4,
};

struct annotator {
	struct symbolizer *symbolizer;
	GHashTable *listings; /* arrays of struct instruction_text, by their first location */
	gint64 first_run;     /* its start, in microseconds since 1970; cut to the second */
	bool trusts_source;
};

/* An annotation in the making. */
struct draft {
	struct annotator *annotator;
	struct annotation *annotation;
	gint64 built; /* a source file that is newer than this may not be the one compiled */
};

/* Places in one file, or in one function of a module. */
struct stretch {
	const struct function_place *first, *end;
};

static gint64 first_start(const struct result_list *results)
{
	gint64 first = G_MAXINT64 / 2;
	FOR_EACH(result, *results) {
		FOR_EACH(point, result->points) {
			FOR_EACH(run, point->runs) {
				g_autoptr(GDateTime) time =
					g_date_time_new_from_iso8601(run->started ?: "", NULL);
				if (time)
					first = MIN(first,
						    g_date_time_to_unix(time) * G_USEC_PER_SEC);
			}
		}
	}
	return first;
}

struct annotator *annotator_new(const struct result_list *results, bool trusts_source)
{
	struct annotator annotator = {
		symbolizer_new(),
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
				      (GDestroyNotify)g_array_unref),
		first_start(results),
		trusts_source,
	};
	return g_memdup2(&annotator, sizeof(annotator));
}

void annotator_free(struct annotator *annotator)
{
	g_hash_table_unref(annotator->listings);
	symbolizer_free(annotator->symbolizer);
	g_free(annotator);
}

G_GNUC_PRINTF(2, 3) static void note(const struct draft *draft, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *bytes = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *text = printable(bytes);
	GPtrArray *notes = draft->annotation->notes;
	if (!g_ptr_array_find_with_equal_func(notes, text, g_str_equal, NULL))
		g_ptr_array_add(notes, g_steal_pointer(&text));
}

static struct annotated_row *add_row(GArray *rows, const char *format, uint64_t position)
{
	struct annotated_row row = { .label = g_strdup_printf(format, position) };
	g_array_append_val(rows, row);
	return &g_array_index(rows, struct annotated_row, rows->len - 1);
}

static void charge(struct annotated_row *row, const struct function_place *place)
{
	row->is_sampled = true;
	annotated_cost_add(&row->cost, place->cost);
}

static void set_heading(GArray *rows, guint index, const char *bytes)
{
	struct annotated_row *row = &g_array_index(rows, struct annotated_row, index);
	row->heading = printable(bytes);
	row->follows_gap = false;
}

static struct stretch stretch_of_file(const GArray *places, guint index)
{
	const struct function_place *all = (const struct function_place *)places->data;
	struct stretch stretch = { all + index, all + index + 1 };
	while (stretch.end < all + places->len &&
	       function_places_share_file(stretch.first, stretch.end))
		stretch.end++;
	return stretch;
}

/* "file.c:12", and for inlined code the innermost function and its line. */
static char *origin_of(const struct draft *draft, struct module *module, uint64_t address)
{
	size_t count;
	const struct frame *frames = symbolizer_resolve(draft->annotator->symbolizer,
							module_locate(module, address), &count);
	const struct frame *inner = &frames[count - 1];
	if (!inner->file)
		return NULL;
	g_autofree char *file = g_path_get_basename(inner->file);
	g_autofree char *name = short_name(inner->name, INLINED_NAME_CHARACTERS);
	g_autofree char *origin =
		g_strdup_printf("%s:%u%s%s", file, inner->line, count > 1 ? ", inlined " : "",
				count > 1 ? name : "");
	return printable(origin);
}

static const GArray *listing_of(const struct draft *draft, struct module *module, const char *path,
				const struct function *function)
{
	location_t start = module_locate(module, function->address);
	GArray *listing = g_hash_table_lookup(draft->annotator->listings, &start);
	g_autoptr(GError) error = NULL;
	if (!listing && (listing = module_disassemble(module, function, &error)))
		g_hash_table_insert(draft->annotator->listings, g_memdup2(&start, sizeof(start)),
				    listing);
	if (error)
		note(draft, "The instructions of %s need objdump, from binutils: %s.", path,
		     error->message);
	return listing && listing->len ? listing : NULL;
}

/* A place belongs to the last instruction that starts at or before it. */
static void add_listing(const struct draft *draft, struct module *module, const GArray *listing,
			struct stretch stretch)
{
	const struct instruction_text *all = (const struct instruction_text *)listing->data;
	const struct function_place *next = stretch.first;
	guint shown_until = 0, context_until = 0;
	for (guint i = 0; i < listing->len; i++) {
		guint ahead = i + CONTEXT_INSTRUCTIONS + 1;
		bool nears = next < stretch.end &&
			     (ahead >= listing->len || next->position < all[ahead].address);
		if (!nears && i >= context_until)
			continue;
		struct annotated_row *row =
			add_row(draft->annotation->instructions, "%" PRIx64, all[i].address);
		row->text = printable(all[i].text);
		row->origin = origin_of(draft, module, all[i].address);
		row->follows_gap = i > shown_until;
		shown_until = i + 1;
		for (; next < stretch.end &&
		       (i + 1 == listing->len || next->position < all[i + 1].address);
		     next++) {
			charge(row, next);
			context_until = ahead;
		}
	}
}

/* Adds the rows of the symbol that holds the stretch's first place. Returns the place after it. */
static const struct function_place *add_symbol(const struct draft *draft, struct module *module,
					       struct stretch stretch)
{
	GArray *rows = draft->annotation->instructions;
	const struct function_place *first = stretch.first, *end = first + 1;
	struct function function = { 0 };
	const GArray *listing = module && module_function_at(module, first->position, &function)
					? listing_of(draft, module, first->file.path, &function)
					: NULL;
	while (end < stretch.end && (!module || end->position - function.address < function.size))
		end++;
	guint first_row = rows->len;
	if (listing)
		add_listing(draft, module, listing, (struct stretch){ first, end });
	for (const struct function_place *place = first; !listing && place < end; place++)
		charge(add_row(rows, "%" PRIx64, place->position), place);
	g_autofree char *name =
		function.linkage_name ? symbolizer_demangle(function.linkage_name) : NULL;
	g_autofree char *heading = g_strjoin(": ", first->file.path, name, NULL);
	set_heading(rows, first_row, heading);
	return end;
}

/* Without the measured binary, only the start of the runs bounds when it was built. */
static void add_instructions(struct draft *draft, const GArray *addresses)
{
	gint64 first_run = draft->annotator->first_run;
	draft->built = first_run + (addresses->len ? G_USEC_PER_SEC : 0);
	for (guint i = 0; i < addresses->len;) {
		struct stretch stretch = stretch_of_file(addresses, i);
		i += stretch.end - stretch.first;
		const char *reason;
		struct module *module = symbolizer_open_measured(draft->annotator->symbolizer,
								 &stretch.first->file, &reason);
		if (!module)
			note(draft, "%s %s, so its instructions are left out.",
			     stretch.first->file.path, reason);
		draft->built = MIN(draft->built, module ? module_modified(module) : first_run);
		while (stretch.first < stretch.end)
			stretch.first = add_symbol(draft, module, stretch);
	}
}

/* The file's lines, or NULL with a note. */
static GStrv read_source(const struct draft *draft, const char *path, uint64_t last_line)
{
	struct stat status;
	g_autofree char *contents = NULL;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    !g_file_get_contents(path, &contents, NULL, NULL)) {
		note(draft, "%s cannot be read, so its text is left out.", path);
		return NULL;
	}
	if (status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 > draft->built) {
		bool trusted = draft->annotator->trusts_source;
		note(draft, "%s is newer than the measured binary and may have changed, so %s.",
		     path,
		     trusted ? "its text may not match the figures"
			     : "its text is left out; --trust-source shows it");
		if (!trusted)
			return NULL;
	}
	const char *text = contents + (g_str_has_prefix(contents, "\xef\xbb\xbf") ? 3 : 0);
	if (g_str_has_suffix(contents, "\n"))
		*strrchr(contents, '\n') = '\0';
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	if (g_strv_length(lines) >= last_line)
		return g_steal_pointer(&lines);
	note(draft, "%s has no line %" PRIu64 ", so it is not the file that was compiled.", path,
	     last_line);
	return NULL;
}

static char *shown_line(const char *bytes)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (const char *at = bytes; *at; at++) {
		if (*at == '\t')
			g_string_append_printf(text, "%*s",
					       TAB_WIDTH - (int)(text->len % TAB_WIDTH), "");
		else
			g_string_append_c(text, *at);
	}
	return printable(g_strchomp(text->str));
}

static void add_source_file(const struct draft *draft, struct stretch stretch)
{
	GArray *rows = draft->annotation->lines;
	guint first_row = rows->len;
	g_auto(GStrv) source =
		read_source(draft, stretch.first->file.path, stretch.end[-1].position);
	uint64_t context = source ? CONTEXT_LINES : 0, shown = 0;
	uint64_t last_line = source ? g_strv_length(source) : UINT32_MAX;
	for (const struct function_place *place = stretch.first; place < stretch.end; place++) {
		uint64_t from = MAX(shown + 1 + context, place->position) - context;
		uint64_t limit = place + 1 < stretch.end ? place[1].position - 1 : last_line;
		for (uint64_t line = from; line <= MIN(place->position + context, limit); line++) {
			struct annotated_row *row = add_row(rows, "%" PRIu64, line);
			row->text = source ? shown_line(source[line - 1]) : NULL;
			row->follows_gap = source && line > shown + 1;
			if (line == place->position)
				charge(row, place);
			shown = line;
		}
	}
	set_heading(rows, first_row, stretch.first->file.path);
}

static void clear_row(void *data)
{
	struct annotated_row *row = data;
	g_free(row->heading);
	g_free(row->label);
	g_free(row->text);
	g_free(row->origin);
}

static GArray *new_rows(void)
{
	GArray *rows = g_array_new(false, false, sizeof(struct annotated_row));
	g_array_set_clear_func(rows, clear_row);
	return rows;
}

struct annotation *annotation_new(struct annotator *annotator, const char *function,
				  const struct annotated_term *terms, size_t term_count)
{
	g_auto(FunctionPlaces) places = function_places_find(function, terms, term_count);
	struct annotation *annotation = g_new(struct annotation, 1);
	*annotation = (struct annotation){ places.cost, new_rows(), new_rows(),
					   g_ptr_array_new_with_free_func(g_free) };
	struct draft draft = { annotator, annotation };
	add_instructions(&draft, places.addresses);
	for (guint i = 0; i < places.lines->len;) {
		struct stretch stretch = stretch_of_file(places.lines, i);
		add_source_file(&draft, stretch);
		i += stretch.end - stretch.first;
	}
	if (!places.lines->len)
		note(&draft, "The profile has no lines for it; they need a build with -g.");
	if (!places.addresses->len)
		note(&draft, "The profile has no addresses for it, so there are no instructions.");
	return annotation;
}

void annotation_free(struct annotation *annotation)
{
	g_array_unref(annotation->lines);
	g_array_unref(annotation->instructions);
	g_ptr_array_unref(annotation->notes);
	g_free(annotation);
}
