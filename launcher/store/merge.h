/* Joins the folders of a sweep's shards, or of an MPI job's ranks, into one. */
#ifndef STORE_MERGE_H
#define STORE_MERGE_H

#include "model/result.h"
#include "store/folder.h"

/*
 * Writes the merged results into `output`, and fills the empty list with them. A path may also be a
 * folder of rank-N folders. Parts that do not belong together are refused before anything is
 * written.
 */
bool merge_folders(const char *const *paths, const struct folder *output,
		   struct result_list *results, GError **error);

#endif
