/*
 * To write a result whole is to write new profiles, then the JSON that names them, and only then to
 * remove the old ones: whenever we are killed, the result on disk agrees with its profiles.
 */
#include "store/result_writer.h"

#include "analysis/derive.h"
#include "analysis/point.h"
#include "store/differential.h"
#include "store/journal.h"
#include "store/result.h"

enum {
	/* After so many runs, whole writes are spaced to take a bounded share of the time. */
	RUNS_WRITTEN_WHOLE = 32,
	TIME_PER_TIME_WRITING = 20,
	/* Fewer runs than this have no interval that assumes nothing, and may agree by luck. */
	LEAST_RUNS_FOR_PRECISION = 6
};

struct result_writer {
	const struct folder *folder;
	struct result *result;
	struct journal *journal;
	GHashTable *finished;  /* by point: its finished runs */
	GHashTable *complete;  /* the points that will get no more runs */
	GHashTable *run_texts; /* for result_write */
	int runs;
	bool on_disk, outdated;
	gint64 next_write;
};

struct result_writer *result_writer_new(const struct folder *folder, struct result *result)
{
	struct result_writer *writer = g_new(struct result_writer, 1);
	*writer = (struct result_writer){ folder,
					  result,
					  journal_new(folder, result),
					  g_hash_table_new(NULL, NULL),
					  g_hash_table_new(NULL, NULL),
					  g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	FOR_EACH(point, result->points) {
		g_hash_table_insert(writer->finished, point,
				    GINT_TO_POINTER(point_finished_runs(point)));
		writer->runs += (int)point->runs.len;
	}
	writer->on_disk = result->points.len > 0;
	writer->outdated = writer->on_disk && journal_exists(writer->journal);
	return writer;
}

void result_writer_free(struct result_writer *writer)
{
	journal_free(writer->journal);
	g_hash_table_unref(writer->finished);
	g_hash_table_unref(writer->complete);
	g_hash_table_unref(writer->run_texts);
	g_free(writer);
}

int result_writer_finished_runs(const struct result_writer *writer, int threads)
{
	return GPOINTER_TO_INT(
		g_hash_table_lookup(writer->finished, result_point(writer->result, threads)));
}

double result_writer_precision(const struct result_writer *writer, int threads)
{
	const struct point *point = result_point(writer->result, threads);
	if (!point || point->profile.held)
		return INFINITY;
	int finished = result_writer_finished_runs(writer, threads);
	/* More runs will not help a command that mostly fails, or that has no result. */
	if (finished && point->summary.count <= finished / 2)
		return NAN;
	return point->summary.count < LEAST_RUNS_FOR_PRECISION
		       ? INFINITY
		       : estimate_precision(point_median(point));
}

static void derive(const struct result_writer *writer)
{
	const struct point *changed = NULL;
	int changes = 0;
	FOR_EACH(point, writer->result->points) {
		changed = point->profile.held ? point : changed;
		changes += point->profile.held;
	}
	enum measure_kind before = writer->result->measure.kind;
	result_derive(writer->result, changes == 1 ? changed : NULL);
	if (writer->result->measure.kind != before)
		g_hash_table_remove_all(writer->run_texts);
}

static bool write_whole(struct result_writer *writer, GError **error)
{
	gint64 start = g_get_monotonic_time();
	derive(writer);
	g_autoptr(GArray) replaced = g_array_new(false, false, sizeof(struct replaced_path));
	bool written = true;
	FOR_EACH(point, writer->result->points) {
		if (!written || !point->profile.held)
			continue;
		bool interim = !g_hash_table_contains(writer->complete, point) ||
			       profiles_are_final(point);
		written = profiles_write(writer->folder, writer->result, point, interim, replaced,
					 error);
	}
	/* A journal that an earlier result of this name left must not be replayed onto ours. */
	if (!writer->on_disk)
		journal_empty(writer->journal);
	written = written && result_write(writer->folder, writer->result, writer->run_texts, error);
	profiles_settle(writer->folder, replaced, written);
	if (!written)
		return false;
	journal_empty(writer->journal);
	writer->on_disk = true;
	writer->outdated = false;
	writer->next_write = start + TIME_PER_TIME_WRITING * (g_get_monotonic_time() - start);
	return true;
}

static bool is_time_to_write(const struct result_writer *writer)
{
	return writer->runs <= RUNS_WRITTEN_WHOLE || g_get_monotonic_time() >= writer->next_write;
}

bool result_writer_add_run(struct result_writer *writer, int threads, struct run *run,
			   const struct run_profiles *profiles, bool last, GError **error)
{
	struct point *point = result_ensure_point(writer->result, threads);
	list_add(&point->runs, run);
	int number = (int)point->runs.len;
	int finished = result_writer_finished_runs(writer, threads) +
		       (run_is_timed(run) && run->failure_code != FAILURE_INTERRUPTED);
	g_hash_table_insert(writer->finished, point, GINT_TO_POINTER(finished));
	if (last)
		g_hash_table_add(writer->complete, point);
	writer->runs++;
	writer->outdated = true;
	if (!profiles_add_run(writer->folder, point, profiles, error)) {
		derive(writer);
		return false;
	}
	if (!is_time_to_write(writer) &&
	    journal_add_run(writer->journal, threads, number, run, profiles))
		return true;
	if (write_whole(writer, error))
		return true;
	/* A disk that has no room for the whole result may have some for one run. */
	if (writer->on_disk)
		journal_add_run(writer->journal, threads, number, run, profiles);
	return false;
}

bool result_writer_add_notes(struct result_writer *writer, const struct notes *notes,
			     GError **error)
{
	result_add_notes(writer->result, notes);
	if (!writer->on_disk)
		return true;
	writer->outdated = true;
	return (!is_time_to_write(writer) && journal_add_notes(writer->journal, notes)) ||
	       write_whole(writer, error);
}

bool result_writer_set_controls(struct result_writer *writer, int threads,
				const struct control_runs *controls, GError **error)
{
	model_assign(control_runs, &result_point(writer->result, threads)->controls, controls);
	return write_whole(writer, error);
}

bool result_writer_flush(struct result_writer *writer, GError **error)
{
	bool written = !writer->outdated || write_whole(writer, error);
	/* The result may get no more runs, so the cache would only take memory. */
	g_hash_table_remove_all(writer->run_texts);
	return written;
}

bool result_writer_finish(struct result_writer *writer, GError **error)
{
	if (writer->outdated && !write_whole(writer, error))
		return false;
	FOR_EACH(point, writer->result->points) {
		g_hash_table_add(writer->complete, point);
		point->profile.held = point->profile.interim;
		writer->outdated |= point->profile.interim;
	}
	if (writer->outdated && !write_whole(writer, error))
		return false;
	profiles_remove_interim(writer->folder, writer->result);
	if (writer->result->points.len > 1 &&
	    !(differential_of_scaling(writer->folder, writer->result, error) &&
	      result_write(writer->folder, writer->result, writer->run_texts, error)))
		return false;
	return result_writer_flush(writer, error);
}
