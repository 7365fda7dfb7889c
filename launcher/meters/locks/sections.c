#include "meters/locks/sections.h"

static void note_frame(struct id_set *sections, struct frame frame, bool takes)
{
	struct section first = { frame.name, frame.line, frame.line };
	struct section *section = id_set_at(sections, id_set_intern(sections, &first));
	if (frame.line <= section->first_line)
		section->first_takes =
			takes || (frame.line == section->first_line && section->first_takes);
	if (frame.line >= section->last_line)
		section->last_releases =
			!takes || (frame.line == section->last_line && section->last_releases);
	section->first_line = MIN(section->first_line, frame.line);
	section->last_line = MAX(section->last_line, frame.line);
}

void sections_note(struct id_set *sections, struct places *places, uint32_t stack, bool takes)
{
	for (uint32_t node = places_node(places, stack); node != CALL_TREE_ROOT;
	     node = places_caller(places, node)) {
		if (places_frame(places, node).line)
			note_frame(sections, places_frame(places, node), takes);
	}
}

/* A loop that releases the lock in its middle and takes it at its end holds it on either side. */
bool sections_exclude(struct id_set *sections, struct frame frame)
{
	uint32_t id = id_set_find(sections, &(struct section){ frame.name });
	const struct section *section = id ? id_set_at(sections, id) : NULL;
	return section && frame.line && section->first_takes && section->last_releases &&
	       section->first_line < section->last_line &&
	       (frame.line < section->first_line || frame.line > section->last_line);
}
