/*
 * One result, as it grows in its folder. Each addition is on disk when its call returns: in
 * NAME.json while writing that whole is cheap, and otherwise in the journal.
 */
#ifndef STORE_RESULT_WRITER_H
#define STORE_RESULT_WRITER_H

#include "store/profiles.h"

struct ledger;

/* The folder and the result must outlive it. The result may have been read from that folder. */
struct ledger *ledger_new(const struct folder *folder, cJSON *result);
void ledger_free(struct ledger *ledger);

/* As point_run_count and point_finished_runs, but at no cost. */
int ledger_run_count(const struct ledger *ledger, int threads);
int ledger_finished_runs(const struct ledger *ledger, int threads);
/*
 * Of the median. INFINITY while the runs are too few to tell or some are only in the journal, and
 * NAN if more will not help.
 */
double ledger_precision(const struct ledger *ledger, int threads);

/*
 * These take the run or the notes. `last`: the thread count will get no more runs, so its files may
 * take their plain names. After a failure the result has the addition, the folder may lack it, and
 * the ledger must not be used to write again.
 */
bool ledger_add_run(struct ledger *ledger, int threads, cJSON *run,
		    const struct run_profiles *profiles, bool last, GError **error);
bool ledger_add_notes(struct ledger *ledger, const char *key, cJSON *notes, GError **error);

/* Brings the statistics and NAME.json up to date. */
bool ledger_flush(struct ledger *ledger, GError **error);
/* Also gives all files their plain names, and explains the scaling. */
bool ledger_finish(struct ledger *ledger, GError **error);

#endif
