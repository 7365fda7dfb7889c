#include "meters/sharing/notes.h"

#include "meters/sharing/lines.h"

static struct line_field *find_field(struct line_notes *notes, const struct noted_access *noted)
{
	uint64_t address = noted->access.address;
	for (unsigned i = 0; i < notes->field_count; i++) {
		if (notes->fields[i].address % CACHE_LINE_BYTES == address % CACHE_LINE_BYTES)
			return &notes->fields[i];
	}
	if (notes->field_count == MOST_LINE_FIELDS)
		return NULL;
	struct line_field *field = &notes->fields[notes->field_count++];
	*field = (struct line_field){ address, noted->access.size };
	if (address_space_locate_data(noted->process->space, address, &field->location))
		return field;
	if (!heap_origin_find(noted->process, address, noted->sample->time, &field->origin))
		field->origin.size = 0;
	return field;
}

static void add_field(struct line_notes *notes, const struct noted_access *noted)
{
	/* A copy of the stack is kept only for a field that keeps being used. */
	const unsigned uses_before_capture = 3;
	struct line_field *field = find_field(notes, noted);
	if (field && ++field->uses >= uses_before_capture && !field->values &&
	    !field->location.module && field->address == noted->access.address)
		field->values =
			frame_values_capture(noted->process->space, noted->sample->snapshot);
}

static void add_site(struct line_notes *notes, struct samples *samples,
		     const struct noted_access *noted)
{
	samples_unwind(samples, noted->process, noted->sample->snapshot);
	const GArray *chain = samples->chain.locations;
	struct line_site site = { .depth = CLAMP(chain->len, 1, SITE_DEPTH),
				  .writes = noted->access.writes };
	site.locations[0] = address_space_locate(noted->process->space, noted->pc, false);
	for (unsigned i = 1; i < site.depth; i++)
		site.locations[i] = g_array_index(chain, location_t, i);
	unsigned place = 0;
	while (place < notes->site_count &&
	       memcmp(notes->sites[place].locations, site.locations, sizeof site.locations) != 0)
		place++;
	if (place == MOST_LINE_SITES)
		return;
	if (place == notes->site_count)
		notes->sites[notes->site_count++] = site;
	notes->sites[place].weight += noted->sample->weight;
}

void line_notes_add(struct line_notes *notes, struct samples *samples,
		    const struct noted_access *noted)
{
	add_field(notes, noted);
	add_site(notes, samples, noted);
}

void line_notes_free(void *notes)
{
	struct line_notes *own = notes;
	for (unsigned i = 0; i < own->field_count; i++)
		g_clear_pointer(&own->fields[i].values, frame_values_free);
	g_free(own);
}
