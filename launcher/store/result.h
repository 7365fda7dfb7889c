/* A result: all that is known of one configuration, as its NAME.json holds it. */
#ifndef STORE_RESULT_H
#define STORE_RESULT_H

#include "base/json.h"
#include "model/result.h"
#include "store/folder.h"

/*
 * A folder's results, as an array in plan order, with the runs of their journals. A folder with
 * none is an error.
 *
 * Each is known to be an object with a text config.name, a plain file name in plan.file_name and an
 * array of objects in bench_results, each with an array of objects in runs; all numbers are finite.
 * Anything else may be missing or of the wrong type.
 */
cJSON *results_load(const struct folder *folder, GError **error);
bool results_exist(const struct folder *folder);
/*
 * Refuses a folder that holds results, with a message that ends in `other_remedy`, and one in which
 * a report would replace a file.
 */
bool results_check_none(const struct folder *folder, const char *other_remedy, GError **error);
/* Takes a result, and keeps the array in plan order. */
void results_insert(cJSON *results, cJSON *result);

const char *json_result_name(const cJSON *result);
const char *json_result_file_name(const cJSON *result);

/* The point for a thread count (0: none was asked for), or NULL. */
cJSON *json_result_point(const cJSON *result, int threads);
/* Takes a point, and keeps the points in the order of their thread counts. */
void json_result_add_point(cJSON *result, cJSON *point);
/* Takes a run, and returns its point, which is made if it is new. */
cJSON *json_result_add_run(cJSON *result, int threads, cJSON *run);

/* Sets all that follows from the runs. Only `changed` has new ones; NULL if any point may. */
void result_derive(cJSON *result, const cJSON *changed);

/*
 * A result is written again and again, and printing its runs is most of that work. `run_texts`, if
 * not NULL, keeps their text by address: empty it when a run changes or is freed.
 */
bool result_write(const struct folder *folder, const cJSON *result, GHashTable *run_texts,
		  GError **error);

/* Prints a cJSON value as strict JSON. Fits folder_write. */
void json_print(FILE *file, const void *json);

#endif
