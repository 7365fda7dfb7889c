/* Adding up contended objects: the lines of one run, and the runs of one point. */
#ifndef MODEL_SHARING_H
#define MODEL_SHARING_H

#include "model/model.h"

/* These copy what they keep, and merge it with an equal one. */
void shared_fields_add(struct text_list *fields, const char *field);
void shared_object_add_place(struct shared_object *object, const struct sharing_place *place);

enum sharing_origin {
	SHARING_OF_ONE_RUN, /* the object's lines are further ones */
	SHARING_OF_ANOTHER_RUN,
};

/* Shares add up. Objects that have only an address are the same if their main function is. */
void shared_objects_add(struct shared_object_list *objects, const struct shared_object *object,
			enum sharing_origin origin);
/* Sorts the objects and their places, and drops the small and the surplus ones. */
void shared_objects_finish(struct shared_object_list *objects, double least_share);

#endif
