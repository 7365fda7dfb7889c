/*
 * What a result has gained since it was last written whole: DIR/NAME.files/journal. To append a run
 * costs the same however many came before it.
 */
#ifndef STORE_JOURNAL_H
#define STORE_JOURNAL_H

#include "store/profiles.h"

struct journal;

/* Makes no file yet. The folder and the result must outlive it. */
struct journal *journal_new(const struct folder *folder, const struct result *result);
/* Leaves the file. */
void journal_free(struct journal *journal);
bool journal_exists(const struct journal *journal);
/* Removes the file, whoever wrote it. */
void journal_empty(struct journal *journal);

/*
 * `number` counts the runs of that thread count from 1. After a failure, which these two return,
 * the journal takes nothing until it is emptied.
 */
bool journal_add_run(struct journal *journal, int threads, int number, const struct run *run,
		     const struct run_profiles *profiles);
bool journal_add_notes(struct journal *journal, const struct notes *notes);

/*
 * Adds to a result that was just read what its journal holds, if it has one. Nothing is written:
 * the trees of the points that gain runs are `held`.
 */
bool journal_replay(const struct folder *folder, struct result *result, GError **error);

#endif
