/* The part of a result folder that a user asks for. */
#ifndef REPORT_SELECTION_H
#define REPORT_SELECTION_H

#include "report/profile_list.h"
#include "store/folder.h"

/*
 * Removes the other configurations and thread counts; NULL and 0 keep all. None left is an error.
 */
bool select_points(struct result_list *results, const char *name, int threads, GError **error);

struct profile_choice {
	const char *key;    /* as in struct listed_profile */
	const char *region; /* with the key "region" */
};

/* The sum of one kind of profile over points. */
struct selected_profile {
	struct call_tree *tree;
	struct profile_meaning meaning; /* its texts live as long as this and the results */
	char *title;
	int point_count;
};

struct selected_profile *select_profile(const struct folder *folder,
					const struct result_list *results,
					struct profile_choice choice, GError **error);
void selected_profile_free(struct selected_profile *profile);
typedef struct selected_profile SelectedProfile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SelectedProfile, selected_profile_free)

#endif
