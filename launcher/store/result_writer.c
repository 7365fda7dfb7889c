/*
 * To write a result whole is to write new profiles, then the JSON that names them, and only then to
 * remove the old ones: whenever we are killed, the result on disk agrees with its profiles.
 */
#include "store/result_writer.h"

#include <math.h>

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/scaling.h"
#include "store/journal.h"
#include "store/result.h"

enum {
	/*
	 * So many runs are always written whole. After them, that takes a bounded share of the
	 * time.
	 */
	RUNS_WRITTEN_WHOLE = 32,
	TIME_PER_TIME_WRITING = 20,
	/* Fewer runs than this have no interval that assumes nothing, and may agree by luck. */
	LEAST_RUNS_FOR_PRECISION = 6
};

/* One thread count. */
struct point_state {
	cJSON *point;
	int runs, finished;
	double precision;
	bool last;
	struct profile_set *added; /* NULL if its files are up to date */
	cJSON *old_profile;	   /* while new files are being written */
};

struct result_writer {
	const struct folder *folder;
	cJSON *result;
	struct journal *journal;
	GHashTable *states;    /* by thread count */
	GHashTable *run_texts; /* for result_write */
	int runs;
	bool on_disk, outdated;
	gint64 next_write;
};

static void state_free(void *data)
{
	struct point_state *state = data;
	g_clear_pointer(&state->added, profile_set_free);
	g_free(state);
}

static struct point_state *state_of(const struct result_writer *writer, int threads)
{
	return g_hash_table_lookup(writer->states, GINT_TO_POINTER(threads));
}

static struct point_state *add_state(const struct result_writer *writer, cJSON *point)
{
	struct point_state *state = g_new(struct point_state, 1);
	*state = (struct point_state){ point, .precision = INFINITY };
	g_hash_table_insert(writer->states, GINT_TO_POINTER(point_threads(point)), state);
	return state;
}

static void judge_precision(struct point_state *state)
{
	int results = json_count(json_get(state->point, "summary"), "count");
	/* More runs will not help a command that mostly fails, or that has no result. */
	if (state->finished && 2 * results <= state->finished)
		state->precision = NAN;
	else if (results < LEAST_RUNS_FOR_PRECISION)
		state->precision = INFINITY;
	else
		state->precision = estimate_precision(point_median(state->point));
}

static void outdate(struct result_writer *writer, struct point_state *state)
{
	if (!state->added)
		state->added = profile_set_new();
	writer->outdated = true;
}

struct result_writer *result_writer_new(const struct folder *folder, cJSON *result)
{
	struct result_writer *writer = g_new(struct result_writer, 1);
	*writer = (struct result_writer){ folder, result, journal_new(folder, result),
					  g_hash_table_new_full(NULL, NULL, NULL, state_free),
					  g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		struct point_state *state = add_state(writer, point);
		writer->runs += state->runs = point_run_count(point);
		state->finished = json_point_finished_runs(point);
		writer->on_disk = true;
		judge_precision(state);
		if (profile_is_held(point))
			outdate(writer, state);
	}
	writer->outdated |= writer->on_disk && journal_exists(writer->journal);
	return writer;
}

void result_writer_free(struct result_writer *writer)
{
	journal_free(writer->journal);
	g_hash_table_unref(writer->states);
	g_hash_table_unref(writer->run_texts);
	g_free(writer);
}

int result_writer_run_count(const struct result_writer *writer, int threads)
{
	const struct point_state *state = state_of(writer, threads);
	return state ? state->runs : 0;
}

int result_writer_finished_runs(const struct result_writer *writer, int threads)
{
	const struct point_state *state = state_of(writer, threads);
	return state ? state->finished : 0;
}

double result_writer_precision(const struct result_writer *writer, int threads)
{
	const struct point_state *state = state_of(writer, threads);
	return state && !state->added ? state->precision : INFINITY;
}

static bool write_profiles(const struct result_writer *writer, struct point_state *state,
			   GError **error)
{
	g_autoptr(ProfileSet) set = g_steal_pointer(&state->added);
	const cJSON *profile = json_get(state->point, "profile");
	g_autoptr(cJSON) old = profile ? cJSON_Duplicate(profile, true) : cJSON_CreateNull();
	bool plain_names_taken = profile && !json_flag(profile, "interim");
	if (!profile_set_add_stored(set, writer->folder, state->point, error) ||
	    !profile_set_write(set, writer->folder, writer->result, state->point,
			       !state->last || plain_names_taken, error))
		return false;
	state->old_profile = g_steal_pointer(&old);
	return true;
}

/* Removes the old files or the new, whichever the result on disk does not name. */
static void settle_profiles(const struct result_writer *writer, struct point_state *state,
			    bool written)
{
	g_autoptr(cJSON) old = g_steal_pointer(&state->old_profile);
	if (!old)
		return;
	profile_remove_files(writer->folder, written ? old : json_get(state->point, "profile"));
	if (!written)
		json_set(state->point, "profile", g_steal_pointer(&old));
}

static void derive(const struct result_writer *writer, const GPtrArray *changed)
{
	enum measure_kind before = measure_of(writer->result);
	result_derive(writer->result,
		      changed->len == 1 ? ((struct point_state *)changed->pdata[0])->point : NULL);
	if (measure_of(writer->result) != before)
		g_hash_table_remove_all(writer->run_texts);
}

static bool write_whole(struct result_writer *writer, GError **error)
{
	gint64 start = g_get_monotonic_time();
	g_autoptr(GList) states = g_hash_table_get_values(writer->states);
	g_autoptr(GPtrArray) changed = g_ptr_array_new();
	bool written = true;
	for (const GList *item = states; item; item = item->next) {
		struct point_state *state = item->data;
		if (!state->added)
			continue;
		g_ptr_array_add(changed, state);
		written = written && write_profiles(writer, state, error);
	}
	derive(writer, changed);
	/* One that was left by a result of the same name must not pass for ours. */
	if (!writer->on_disk)
		journal_empty(writer->journal);
	written = written && result_write(writer->folder, writer->result, writer->run_texts, error);
	for (const GList *item = states; item; item = item->next) {
		settle_profiles(writer, item->data, written);
		judge_precision(item->data);
	}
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

bool result_writer_add_run(struct result_writer *writer, int threads, cJSON *run,
			   const struct run_profiles *profiles, bool last, GError **error)
{
	cJSON *point = json_result_add_run(writer->result, threads, run);
	struct point_state *state = state_of(writer, threads) ?: add_state(writer, point);
	writer->runs++;
	state->runs++;
	state->finished += !run_was_interrupted(run);
	state->last = last;
	outdate(writer, state);
	profile_set_add_run(state->added, profiles);
	if (!is_time_to_write(writer) &&
	    journal_add_run(writer->journal, threads, state->runs, run, profiles))
		return true;
	if (write_whole(writer, error))
		return true;
	/* A disk that has no room for the whole result may have some for one run. */
	if (writer->on_disk)
		journal_add_run(writer->journal, threads, state->runs, run, profiles);
	return false;
}

bool result_writer_add_notes(struct result_writer *writer, const char *key, cJSON *notes,
			     GError **error)
{
	json_set(writer->result, key, notes);
	if (!writer->on_disk)
		return true;
	writer->outdated = true;
	return (!is_time_to_write(writer) && journal_add_notes(writer->journal, key, notes)) ||
	       write_whole(writer, error);
}

bool result_writer_flush(struct result_writer *writer, GError **error)
{
	bool written = !writer->outdated || write_whole(writer, error);
	/* This result rests now, perhaps for good. */
	g_hash_table_remove_all(writer->run_texts);
	return written;
}

bool result_writer_finish(struct result_writer *writer, GError **error)
{
	if (writer->outdated && !write_whole(writer, error))
		return false;
	g_autoptr(GList) states = g_hash_table_get_values(writer->states);
	for (const GList *item = states; item; item = item->next) {
		struct point_state *state = item->data;
		state->last = true;
		if (json_flag(json_get(state->point, "profile"), "interim"))
			outdate(writer, state);
	}
	if (writer->outdated && !write_whole(writer, error))
		return false;
	if (g_hash_table_size(writer->states) > 1 &&
	    !(scaling_explain(writer->folder, writer->result, error) &&
	      result_write(writer->folder, writer->result, writer->run_texts, error)))
		return false;
	return result_writer_flush(writer, error);
}
