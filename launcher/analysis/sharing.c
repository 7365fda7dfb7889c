#include "analysis/sharing.h"

#include "model/sharing.h"

static bool has_grown(const struct point *point, const struct shared_object *object)
{
	FOR_EACH(place, object->places) {
		FOR_EACH(moved, point->scaling.change.functions) {
			if (g_strcmp0(moved->place.name, place->function) == 0)
				return true;
		}
	}
	return false;
}

void sharing_derive(struct point *point)
{
	int runs = 0;
	model_truncate(shared_object, &point->sharing, 0);
	FOR_EACH(run, point->runs) {
		if (!point_takes_contention_from(point, run))
			continue;
		runs++;
		FOR_EACH(object, run->sharing) {
			if (object->certain || has_grown(point, object))
				shared_objects_add(&point->sharing, object, SHARING_OF_ANOTHER_RUN);
		}
	}
	FOR_EACH(object, point->sharing) {
		object->share /= runs;
		FOR_EACH(place, object->places)
			place->share /= runs;
	}
	shared_objects_finish(&point->sharing, 0);
}
