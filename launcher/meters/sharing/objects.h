/* Names contended lines, and gathers those of one variable or allocation site. */
#ifndef METERS_SHARING_OBJECTS_H
#define METERS_SHARING_OBJECTS_H

#include "meters/samples.h"
#include "meters/sharing/lines.h"

/* The lines' notes are struct line_notes. `whole_weight` is that of all the window's samples. */
void shared_objects_describe(struct shared_object_list *into, const struct line_table *table,
			     const struct samples *samples, double whole_weight);

#endif
