/* The folders that are to be merged, and whether they make one whole. */
#ifndef STORE_MERGE_INPUTS_H
#define STORE_MERGE_INPUTS_H

#include <glib.h>

enum part_kind {
	PART_RANK,
	PART_SHARD,
	PART_PLAIN, /* split by hand, with SHUMAI_THREAD or SHUMAI_FILTER */
};

struct part {
	char *path;
	enum part_kind kind;
	int number; /* of the rank or shard */
	int count;  /* how many there are; 0 if that is not known */
};

/*
 * A list of struct part, by number. They are of one kind, config and binary, each has finished, and
 * no number is missing or doubled.
 */
GPtrArray *parts_survey(const char *const *paths, GError **error);

#endif
