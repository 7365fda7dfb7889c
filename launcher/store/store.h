/* The result folder of a sweep in progress. Every run is on disk before the next one starts. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "plan/plan.h"
#include "store/profiles.h"

struct store;

/*
 * Makes and locks the folder. Refuses one that holds results, unless the plan resumes them. The
 * plan must outlive the store.
 */
struct store *store_open(const struct plan *plan, GError **error);
void store_free(struct store *store);
typedef struct store Store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/*
 * Whether this thread count needs another timed run: it has fewer than `repeat`, failed and resumed
 * ones included, or --precision is not reached and its budget not spent.
 */
bool store_wants_run(const struct store *store, const struct configuration *configuration,
		     int threads);
/* Interrupted runs do not count, here or above. */
int store_run_count(const struct store *store, const struct configuration *configuration,
		    int threads);

/* The configuration's result so far. Its statistics may lag behind its runs. */
const struct result *store_result(const struct store *store,
				  const struct configuration *configuration);

/* The seconds of --budget that --precision has left for control runs. */
double store_budget_left(const struct store *store, const struct configuration *configuration);
/* Explains the scaling of a flushed result ahead of `store_finish`, in memory. */
bool store_explain(struct store *store, const struct configuration *configuration, GError **error);
/* Copies them into the point, writes the result, and explains it again. */
bool store_set_controls(struct store *store, const struct configuration *configuration, int threads,
			const struct control_runs *controls, GError **error);

/* Creates the log of the next run. Returns its descriptor, and its path within the folder. */
int store_create_log(struct store *store, const struct configuration *configuration, int threads,
		     char **relative_path, GError **error);

/*
 * Takes the run, and puts it and the profiles on disk. After a failure of this or of the calls
 * below, the results still have all runs, but no more can be added.
 */
bool store_add_run(struct store *store, const struct configuration *configuration, int threads,
		   struct run *run, const struct run_profiles *profiles, GError **error);

/*
 * Among many short runs, the statistics and NAME.json follow at intervals. This brings those of one
 * configuration up to date, or with NULL those of all.
 */
bool store_flush(struct store *store, const struct configuration *only, GError **error);

/* Copies the notes that a target left, as result_add_notes does, and writes them. */
bool store_add_notes(struct store *store, const struct configuration *configuration,
		     const struct notes *notes, GError **error);

/*
 * Writes what needs all runs (the scaling breakdown). Also called after an interruption. After an
 * earlier failure to write it returns false, and sets no error.
 */
bool store_finish(struct store *store, GError **error);

/* The results as of the last flush, in plan order. */
const struct result_list *store_results(const struct store *store);
const struct folder *store_folder(const struct store *store);

#endif
