/* Reads and writes results: each configuration's is in DIR/NAME.json. */
#ifndef STORE_RESULT_H
#define STORE_RESULT_H

#include "base/json.h"
#include "model/result.h"
#include "store/folder.h"

/*
 * Fills an empty list with a folder's results, in plan order, with the runs of their journals. A
 * folder with none is an error. Each has a name and a plain `plan.file_name`; in a damaged file,
 * any other member may be unset.
 */
bool results_load(const struct folder *folder, struct result_list *results, GError **error);
bool results_exist(const struct folder *folder);
/*
 * Refuses a folder that holds results, with a message that ends in `other_remedy`, and one in which
 * a report would replace a file.
 */
bool results_check_none(const struct folder *folder, const char *other_remedy, GError **error);
void results_sort(struct result_list *results);

/*
 * A result is written again and again, and printing its runs is most of that work. `run_texts`, if
 * not NULL, keeps their text by address: empty it when a run changes or is freed.
 */
bool result_write(const struct folder *folder, const struct result *result, GHashTable *run_texts,
		  GError **error);

/* Prints a cJSON value as strict JSON. Fits folder_write. */
void json_print(FILE *file, const void *json);

#endif
