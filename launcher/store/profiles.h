/*
 * The call trees of a point, and their files: DIR/NAME.files/t2-cpu.stacks, .folded and .svg. A
 * profile's `tree` is loaded when it is first needed, and stays until it is dropped.
 */
#ifndef STORE_PROFILES_H
#define STORE_PROFILES_H

#include "model/result.h"
#include "store/folder.h"

/* The path of one of a point's files, such as "difference.svg". */
char *point_file_path(const struct result *result, int threads, const char *name);
/* Runs are numbered from 1. */
char *point_log_path(const struct result *result, int threads, int run);

/* Loads the tree into the profile, unless it is there or has no file. `profile` may be NULL. */
bool profile_fetch(const struct folder *folder, struct profile *profile, GError **error);
/* A tree of the caller's own, which it may change. */
struct call_tree *profile_load(const struct folder *folder, const struct profile *profile,
			       GError **error);
/* Frees the trees that can be loaded again. */
void profiles_drop(struct result *result);

/* These add to the trees of a point in `folder`, which are `held` until they are written. */
bool profiles_add_run(const struct folder *folder, struct point *point,
		      const struct run_profiles *profiles, GError **error);
/* `packed` is what profiles_pack made. If it is damaged, no error is set. */
bool profiles_add_packed(const struct folder *folder, struct point *point, const cJSON *index,
			 GBytes *packed, GError **error);
/* Here `from` is the point in `folder`, and `into` has no files yet. */
bool profiles_add_point(struct point *into, const struct folder *folder, const struct point *from,
			GError **error);

/* A run's trees as bytes, which it describes in the array `index`. */
GBytes *profiles_pack(const struct run_profiles *profiles, cJSON *index);

void profiles_list_hottest(struct point *point);

/* A path in the model that now names a new file. */
struct replaced_path {
	char **path;
	char *old;
};

/*
 * Writes the files, and appends to `replaced`, an array of the above. The files of an `interim`
 * write have the number of runs in their names, so they replace none that a result on disk names.
 */
bool profiles_write(const struct folder *folder, const struct result *result, struct point *point,
		    bool interim, GArray *replaced, GError **error);
/* Removes the old files if the result was `written`; else removes the new, and names the old again.
 */
void profiles_settle(const struct folder *folder, GArray *replaced, bool written);
/* Whether the point has files, and they have their plain names. */
bool profiles_are_final(const struct point *point);
/* For a result whose profiles are all final: a sweep that was killed may have left interim ones. */
void profiles_remove_interim(const struct folder *folder, const struct result *result);

#endif
