/* The call trees of a point, and their files: DIR/NAME.files/t2-cpu.stacks, .folded and .svg. */
#ifndef STORE_PROFILES_H
#define STORE_PROFILES_H

#include "base/json.h"
#include "model/profiles.h"
#include "store/folder.h"

bool profile_exists(const cJSON *point, enum profile_kind kind, const char *name);
struct call_tree *profile_load(const struct folder *folder, const cJSON *point,
			       enum profile_kind kind, const char *name, GError **error);

/* The path of one of a point's files, such as "difference.svg". */
char *point_file_path(const cJSON *result, int threads, const char *name);
/* Runs are numbered from 1. */
char *point_log_path(const cJSON *result, int threads, int run);

/* All the trees of a point, summed over whatever is added. */
struct profile_set;

struct profile_set *profile_set_new(void);
void profile_set_free(struct profile_set *set);
typedef struct profile_set ProfileSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileSet, profile_set_free)

void profile_set_add_run(struct profile_set *set, const struct run_profiles *profiles);
bool profile_set_add_stored(struct profile_set *set, const struct folder *folder,
			    const cJSON *point, GError **error);

/*
 * Writes the files, and replaces the point's "profile" by one with their paths and the hottest
 * functions; after a failure the point is as it was. The files of an `interim` write have the
 * number of runs in their names, so that they replace none that a result on disk refers to.
 */
bool profile_set_write(const struct profile_set *set, const struct folder *folder,
		       const cJSON *result, cJSON *point, bool interim, GError **error);

/*
 * Writes nothing, but makes the point's trees, as they are loaded through this folder, those of the
 * set. Its drawings and folded files stay as they were.
 */
void profile_set_hold(const struct profile_set *set, const struct folder *folder,
		      const cJSON *result, cJSON *point);
bool profile_is_held(const cJSON *point);

/* The set as bytes, which it describes in the array `index`; and back, unless they are damaged. */
GBytes *profile_set_pack(const struct profile_set *set, cJSON *index);
bool profile_set_add_packed(struct profile_set *set, const cJSON *index, const char *bytes,
			    size_t size);

/* Removes the files that a "profile" object refers to. */
void profile_remove_files(const struct folder *folder, const cJSON *profile);

#endif
