#include "meters/sharing/objects.h"

#include "base/pattern.h"
#include "flamegraph/library_code.h"
#include "flamegraph/short_name.h"
#include "meters/sharing/notes.h"
#include "model/sharing.h"

enum {
	MOST_OWNERS = 3,
	MOST_ALLOCATION_FRAMES = 12,
};

/* The functions that implement locks, condition variables and barriers. */
static const char LOCK_FUNCTIONS[] =
	"(?i)pthread_(mutex|rwlock|spin|cond|barrier)|lll_|futex|(^|_)sem_(post|wait|trywait)|"
	"^(lib)?gomp|^__kmp|mutex[^:]*::|take_gil|drop_gil|"
	"(^|[_:.])(un|try|spin|rd|wr|rw)?lock(ed)?($|[:.]|_(?!free|less))";

/* Runtimes keep their threads' work near their locks, so a line with little of this is no lock's.
 */
static const double LOCK_SHARE = 0.2;
/* Below this share of the samples, an object is not worth a reader's time. */
static const double LEAST_SHARE = 0.005;

struct namer {
	struct symbolizer *symbolizer;
	const struct stacks *stacks;
	struct pattern *lock_functions;
};

static const struct frame *innermost_frame(const struct namer *namer, location_t location)
{
	size_t count;
	const struct frame *frames = symbolizer_resolve(namer->symbolizer, location, &count);
	return &frames[count - 1];
}

static const struct frame *own_frame(const struct namer *namer, const location_t *locations,
				     size_t depth)
{
	return symbolizer_own_frame(namer->symbolizer, locations, depth)
		       ?: innermost_frame(namer, locations[0]);
}

/* Looks from the instruction outwards, as far as the program's own frame. */
static bool is_in_lock(const struct namer *namer, const struct line_site *site)
{
	const struct frame *own = own_frame(namer, site->locations, site->depth);
	for (unsigned i = 0; i < site->depth; i++) {
		size_t count;
		const struct frame *frames =
			symbolizer_resolve(namer->symbolizer, site->locations[i], &count);
		while (count-- > 0) {
			g_autofree char *name = plain_name(frames[count].name);
			if (pattern_search(namer->lock_functions, name, -1))
				return true;
			if (&frames[count] == own)
				return false;
		}
	}
	return false;
}

static double noted_weight(const struct line_notes *notes)
{
	double weight = 0;
	for (unsigned i = 0; i < notes->site_count; i++)
		weight += notes->sites[i].weight;
	return weight;
}

/* Separate locks that lie in one line are false sharing like any other. */
static bool belongs_to_lock(const struct namer *namer, const struct tracked_line *line)
{
	const struct line_notes *notes = line->notes;
	if (line_kind(line) == SHARING_FALSE)
		return false;
	double in_locks = 0;
	for (unsigned i = 0; i < notes->site_count; i++)
		in_locks += is_in_lock(namer, &notes->sites[i]) ? notes->sites[i].weight : 0;
	return line->spinning_weight > LOCK_SHARE * line->weight ||
	       in_locks > LOCK_SHARE * noted_weight(notes);
}

static char *describe_frame(const struct frame *frame)
{
	g_autofree char *name = plain_name(frame->name);
	g_autofree char *file = frame->file ? g_path_get_basename(frame->file) : NULL;
	return file ? g_strdup_printf("%s (%s:%u)", name, file, frame->line) : g_strdup(name);
}

/* NULL if the stack is empty. Also sets the object's `allocation`, unless it has one. */
static char *describe_allocation(const struct namer *namer, uint32_t stack,
				 struct shared_object *object)
{
	g_autoptr(GArray) chain = stacks_locations(namer->stacks, stack);
	const location_t *locations = (location_t *)chain->data;
	bool is_first = !object->allocation.len;
	for (guint i = 0; is_first && i < chain->len; i++) {
		size_t count;
		const struct frame *frames =
			symbolizer_resolve(namer->symbolizer, locations[i], &count);
		while (count-- > 0 && object->allocation.len < MOST_ALLOCATION_FRAMES) {
			g_autofree char *text = describe_frame(&frames[count]);
			texts_add(&object->allocation, text);
		}
	}
	if (!chain->len)
		return NULL;
	guint first = 0;
	while (first + 1 < chain->len &&
	       name_is_allocators(own_frame(namer, locations + first, chain->len - first)->name))
		first++;
	g_autofree char *site =
		describe_frame(own_frame(namer, locations + first, chain->len - first));
	return g_strconcat("memory allocated in ", site, NULL);
}

/* Adds the field to the object, and returns the name of what it is part of, or NULL. */
static char *name_field(const struct namer *namer, const struct line_field *field,
			struct shared_object *object)
{
	struct data_name name;
	bool named = field->location.module
			     ? data_name_at(field->location, field->size, DATA_PLAIN, &name)
			     : field->values && data_name_in_frames(field->values, field->address,
								    field->size, DATA_PLAIN, &name);
	uint64_t offset = field->origin.size ? field->address - field->origin.start
					     : field->address % CACHE_LINE_BYTES;
	g_autofree char *bytes = g_strdup_printf(
		"bytes %" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT " of the %s", offset,
		offset + field->size - 1, field->origin.size ? "block" : "line");
	object->dynamic |= !field->location.module;
	shared_fields_add(&object->fields, named ? name.text : bytes);
	char *site =
		field->origin.size ? describe_allocation(namer, field->origin.stack, object) : NULL;
	return site || !named ? site : g_strdup(name.variable);
}

static int by_address(const void *first, const void *second)
{
	uint64_t a = ((const struct line_field *)first)->address % CACHE_LINE_BYTES;
	uint64_t b = ((const struct line_field *)second)->address % CACHE_LINE_BYTES;
	return (a > b) - (a < b);
}

static void name_object(const struct namer *namer, struct line_notes *notes,
			struct shared_object *object)
{
	g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func(g_free);
	qsort(notes->fields, notes->field_count, sizeof *notes->fields, by_address);
	for (unsigned i = 0; i < notes->field_count; i++) {
		g_autofree char *owner = name_field(namer, &notes->fields[i], object);
		if (owner && owners->len < MOST_OWNERS &&
		    !g_ptr_array_find_with_equal_func(owners, owner, g_str_equal, NULL))
			g_ptr_array_add(owners, g_steal_pointer(&owner));
	}
	uint64_t start = notes->fields[0].address / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
	if (!owners->len)
		g_ptr_array_add(owners, g_strdup_printf("0x%" G_GINT64_MODIFIER "x", start));
	g_ptr_array_add(owners, NULL);
	text_take(&object->object, g_strjoinv(" and ", (char **)owners->pdata));
}

static void describe_line(const struct namer *namer, const struct tracked_line *line,
			  double whole_weight, struct shared_object *object)
{
	struct line_notes *notes = line->notes;
	object->kind = line_kind(line);
	object->certain = line_is_surely_used_at_once(line);
	object->samples = round(line->weight);
	object->share = fmin(line->weight / whole_weight, 1);
	object->lines = line->spread ? 0 : 1;
	object->threads = (int)line_threads(line);
	name_object(namer, notes, object);
	for (const struct line_site *site = notes->sites; site < notes->sites + notes->site_count;
	     site++) {
		const struct frame *frame = own_frame(namer, site->locations, site->depth);
		struct sharing_place place = { (char *)frame->name, (char *)frame->file,
					       (int)MIN(frame->line, G_MAXINT), site->writes,
					       object->share * site->weight / noted_weight(notes) };
		shared_object_add_place(object, &place);
	}
}

void shared_objects_describe(struct shared_object_list *into, const struct line_table *table,
			     const struct samples *samples, double whole_weight)
{
	g_autoptr(GPtrArray) lines = line_table_contended(table);
	g_autoptr(Pattern) lock_functions =
		lines->len ? pattern_compile(LOCK_FUNCTIONS, NULL) : NULL;
	const struct namer namer = { samples->window->tasks->symbolizer, samples->stacks,
				     lock_functions };
	for (guint i = 0; i < lines->len; i++) {
		const struct tracked_line *line = lines->pdata[i];
		if (!line->notes || belongs_to_lock(&namer, line))
			continue;
		struct shared_object *object = model_new(shared_object);
		describe_line(&namer, line, whole_weight, object);
		shared_objects_add(into, object, SHARING_OF_ONE_RUN);
		model_free(shared_object, object);
	}
	shared_objects_finish(into, LEAST_SHARE);
}
