/* The result folder of a sweep in progress. Every run is on disk before the next one starts. */
#ifndef RESULTS_STORE_H
#define RESULTS_STORE_H

#include "plan/plan.h"
#include "results/profiles.h"
#include "results/record.h"

struct store;

/* Makes and locks the folder. Refuses one that holds results, unless the plan resumes them.
 * The plan must outlive the store. */
struct store *store_open(const struct plan *plan, GError **error);
void store_free(struct store *store);
typedef struct store Store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/*
 * Whether this thread count needs another run: it has fewer than `repeat`, failed and resumed
 * ones included, or --precision is not reached and its budget not spent.
 */
bool store_wants_run(const struct store *store, const struct configuration *configuration,
		     int threads);
int store_run_count(const struct store *store, const struct configuration *configuration,
		    int threads);

/* Creates the log of the next run. Returns its descriptor, and its path within the folder. */
int store_create_log(struct store *store, const struct configuration *configuration, int threads,
		     char **relative_path, GError **error);

/*
 * Takes the record, adds the profiles to the thread count's, derives the run's result and the
 * statistics, and writes the configuration's files atomically.
 */
bool store_add_run(struct store *store, const struct configuration *configuration, int threads,
		   cJSON *run, const struct run_profiles *profiles, GError **error);

/*
 * The two halves of that, for many short runs whose files would take longer than they do: the
 * first only takes the run, which counts for nothing until the second has written it.
 */
void store_hold_run(struct store *store, const struct configuration *configuration, int threads,
		    cJSON *run, const struct run_profiles *profiles);
bool store_flush(struct store *store, GError **error);

/* Takes the notes that a target left, for "load_results" or "cleanup_results", and writes them. */
bool store_add_notes(struct store *store, const struct configuration *configuration,
		     const char *key, cJSON *notes, GError **error);

/* Writes what needs all runs (the scaling breakdown). Also called after an interruption. */
bool store_finish(struct store *store, GError **error);

/* The results so far, in plan order: an array of what each NAME.json holds. */
const cJSON *store_results(const struct store *store);
const struct folder *store_folder(const struct store *store);

#endif
