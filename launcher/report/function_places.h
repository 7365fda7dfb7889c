/* Where in one function the weights of profiles lie. */
#ifndef REPORT_FUNCTION_PLACES_H
#define REPORT_FUNCTION_PLACES_H

#include "flamegraph/breakdown.h"

/* Shares of a profile. Code that was inlined into the function counts as its own. */
struct annotated_cost {
	double self, total;
};

/* A profile's weights times `factor` are added up. A difference has a term below 0. */
struct annotated_term {
	const struct call_tree *tree;
	double factor;
};

/* The change for the same work, in shares of `before`, whose weights `baseline_scale` converts. */
void annotated_difference(struct annotated_term terms[2], const struct call_tree *after,
			  const struct call_tree *before, double baseline_scale);

/* A line of a source file, or an address of a module. Its texts are a tree's. */
struct function_place {
	struct code_mapping file; /* of a source file, only the path */
	uint64_t position;
	struct annotated_cost cost;
};

struct function_places {
	struct annotated_cost cost; /* with what has no line or address */
	GArray *lines, *addresses;  /* of struct function_place, each once, by file and position */
};

/* A recursive stack counts once, at its innermost frame of the function. */
struct function_places function_places_find(const char *function,
					    const struct annotated_term *terms, size_t term_count);
void function_places_clear(struct function_places *places);
typedef struct function_places FunctionPlaces;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FunctionPlaces, function_places_clear)

bool function_places_share_file(const struct function_place *a, const struct function_place *b);

static inline void annotated_cost_add(struct annotated_cost *sum, struct annotated_cost cost)
{
	sum->self += cost.self;
	sum->total += cost.total;
}

#endif
