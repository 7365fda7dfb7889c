/*
 * One result, as it grows in its folder. Each addition is on disk when its call returns: in
 * NAME.json while writing that whole is cheap, and otherwise in the journal.
 */
#ifndef STORE_RESULT_WRITER_H
#define STORE_RESULT_WRITER_H

#include "store/profiles.h"

struct result_writer;

/* The folder and the result must outlive it. The result may have been read from that folder. */
struct result_writer *result_writer_new(const struct folder *folder, struct result *result);
void result_writer_free(struct result_writer *writer);

/* As point_finished_runs, but in constant time. */
int result_writer_finished_runs(const struct result_writer *writer, int threads);
/*
 * Of the median. INFINITY while the runs are too few to tell or some are only in the journal, and
 * NAN if more will not help.
 */
double result_writer_precision(const struct result_writer *writer, int threads);

/*
 * The first takes the run. `last`: the thread count will get no more runs, so its files may
 * take their plain names. After a failure the result has the addition, the folder may lack it, and
 * the writer must not be used to write again.
 */
bool result_writer_add_run(struct result_writer *writer, int threads, struct run *run,
			   const struct run_profiles *profiles, bool last, GError **error);
bool result_writer_add_notes(struct result_writer *writer, const struct notes *notes,
			     GError **error);
bool result_writer_set_controls(struct result_writer *writer, int threads,
				const struct control_runs *controls, GError **error);

/* Brings the statistics and NAME.json up to date. */
bool result_writer_flush(struct result_writer *writer, GError **error);
/* Also gives all files their plain names, and explains the scaling. */
bool result_writer_finish(struct result_writer *writer, GError **error);

#endif
