/* Names the evidence's stacks, all in one call tree, since wrappers show only among many callers.
 */
#ifndef METERS_LOCKS_PLACES_H
#define METERS_LOCKS_PLACES_H

#include "meters/locks/evidence.h"

struct places;

struct places *places_new(const struct evidence *evidence);
void places_free(struct places *places);
typedef struct places Places;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Places, places_free)

/* These take a stack of the evidence. Nodes are the tree's, and CALL_TREE_ROOT stands for none. */
uint32_t places_node(struct places *places, uint32_t stack);
uint32_t places_own_node(struct places *places, uint32_t stack);
/* The same, but CALL_TREE_ROOT if no frame with a name is the user's. */
uint32_t places_named_node(struct places *places, uint32_t stack);
/* The own frame beyond the program's own wrappers of malloc. */
uint32_t places_allocating_node(struct places *places, uint32_t stack);

uint32_t places_caller(const struct places *places, uint32_t node);
/* Its texts are the tree's, which has each text once. */
struct frame places_frame(const struct places *places, uint32_t node);

void place_set(struct code_place *place, struct frame frame);

#endif
