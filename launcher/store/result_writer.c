/*
 * To write a result whole is to write new profiles, then the JSON that names them, and only then to
 * remove the old ones: whenever we are killed, the result on disk agrees with its profiles.
 */
#include "store/result_writer.h"

#include <math.h>

#include "store/journal.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "store/result.h"
#include "analysis/scaling.h"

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
struct tally {
	cJSON *point;
	int runs, finished;
	double precision;
	bool last;
	struct profile_set *added; /* NULL if its files are up to date */
	cJSON *old_profile;	   /* while new files are being written */
};

struct ledger {
	const struct folder *folder;
	cJSON *result;
	struct journal *journal;
	GHashTable *tallies;   /* by thread count */
	GHashTable *run_texts; /* for result_write */
	int runs;
	bool on_disk, outdated;
	gint64 next_write;
};

static void tally_free(void *data)
{
	struct tally *tally = data;
	g_clear_pointer(&tally->added, profile_set_free);
	g_free(tally);
}

static struct tally *tally_of(const struct ledger *ledger, int threads)
{
	return g_hash_table_lookup(ledger->tallies, GINT_TO_POINTER(threads));
}

static struct tally *add_tally(const struct ledger *ledger, cJSON *point)
{
	struct tally *tally = g_new(struct tally, 1);
	*tally = (struct tally){ point, .precision = INFINITY };
	g_hash_table_insert(ledger->tallies, GINT_TO_POINTER(point_threads(point)), tally);
	return tally;
}

static void judge_precision(struct tally *tally)
{
	int results = record_count(record_get(tally->point, "summary"), "count");
	/* More runs will not help a command that mostly fails, or that has no result. */
	if (tally->finished && 2 * results <= tally->finished)
		tally->precision = NAN;
	else if (results < LEAST_RUNS_FOR_PRECISION)
		tally->precision = INFINITY;
	else
		tally->precision = estimate_precision(point_median(tally->point));
}

static void outdate(struct ledger *ledger, struct tally *tally)
{
	if (!tally->added)
		tally->added = profile_set_new();
	ledger->outdated = true;
}

struct ledger *ledger_new(const struct folder *folder, cJSON *result)
{
	struct ledger *ledger = g_new(struct ledger, 1);
	*ledger = (struct ledger){ folder, result, journal_new(folder, result),
				   g_hash_table_new_full(NULL, NULL, NULL, tally_free),
				   g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	cJSON *point;
	cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
		struct tally *tally = add_tally(ledger, point);
		ledger->runs += tally->runs = point_run_count(point);
		tally->finished = point_finished_runs(point);
		ledger->on_disk = true;
		judge_precision(tally);
		if (profile_is_held(point))
			outdate(ledger, tally);
	}
	ledger->outdated |= ledger->on_disk && journal_exists(ledger->journal);
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	journal_free(ledger->journal);
	g_hash_table_unref(ledger->tallies);
	g_hash_table_unref(ledger->run_texts);
	g_free(ledger);
}

int ledger_run_count(const struct ledger *ledger, int threads)
{
	const struct tally *tally = tally_of(ledger, threads);
	return tally ? tally->runs : 0;
}

int ledger_finished_runs(const struct ledger *ledger, int threads)
{
	const struct tally *tally = tally_of(ledger, threads);
	return tally ? tally->finished : 0;
}

double ledger_precision(const struct ledger *ledger, int threads)
{
	const struct tally *tally = tally_of(ledger, threads);
	return tally && !tally->added ? tally->precision : INFINITY;
}

static bool write_profiles(const struct ledger *ledger, struct tally *tally, GError **error)
{
	g_autoptr(ProfileSet) set = g_steal_pointer(&tally->added);
	const cJSON *profile = record_get(tally->point, "profile");
	g_autoptr(cJSON) old = profile ? cJSON_Duplicate(profile, true) : cJSON_CreateNull();
	bool plain_names_taken = profile && !record_flag(profile, "interim");
	if (!profile_set_add_stored(set, ledger->folder, tally->point, error) ||
	    !profile_set_write(set, ledger->folder, ledger->result, tally->point,
			       !tally->last || plain_names_taken, error))
		return false;
	tally->old_profile = g_steal_pointer(&old);
	return true;
}

/* Removes the old files or the new, whichever the result on disk does not name. */
static void settle_profiles(const struct ledger *ledger, struct tally *tally, bool written)
{
	g_autoptr(cJSON) old = g_steal_pointer(&tally->old_profile);
	if (!old)
		return;
	profile_remove_files(ledger->folder, written ? old : record_get(tally->point, "profile"));
	if (!written)
		record_set(tally->point, "profile", g_steal_pointer(&old));
}

static void derive(const struct ledger *ledger, const GPtrArray *changed)
{
	enum measure before = measure_of(ledger->result);
	result_derive(ledger->result,
		      changed->len == 1 ? ((struct tally *)changed->pdata[0])->point : NULL);
	if (measure_of(ledger->result) != before)
		g_hash_table_remove_all(ledger->run_texts);
}

static bool write_whole(struct ledger *ledger, GError **error)
{
	gint64 start = g_get_monotonic_time();
	g_autoptr(GList) tallies = g_hash_table_get_values(ledger->tallies);
	g_autoptr(GPtrArray) changed = g_ptr_array_new();
	bool written = true;
	for (const GList *item = tallies; item; item = item->next) {
		struct tally *tally = item->data;
		if (!tally->added)
			continue;
		g_ptr_array_add(changed, tally);
		written = written && write_profiles(ledger, tally, error);
	}
	derive(ledger, changed);
	/* One that was left by a result of the same name must not pass for ours. */
	if (!ledger->on_disk)
		journal_empty(ledger->journal);
	written = written && result_write(ledger->folder, ledger->result, ledger->run_texts, error);
	for (const GList *item = tallies; item; item = item->next) {
		settle_profiles(ledger, item->data, written);
		judge_precision(item->data);
	}
	if (!written)
		return false;
	journal_empty(ledger->journal);
	ledger->on_disk = true;
	ledger->outdated = false;
	ledger->next_write = start + TIME_PER_TIME_WRITING * (g_get_monotonic_time() - start);
	return true;
}

static bool is_time_to_write(const struct ledger *ledger)
{
	return ledger->runs <= RUNS_WRITTEN_WHOLE || g_get_monotonic_time() >= ledger->next_write;
}

bool ledger_add_run(struct ledger *ledger, int threads, cJSON *run,
		    const struct run_profiles *profiles, bool last, GError **error)
{
	cJSON *point = result_add_run(ledger->result, threads, run);
	struct tally *tally = tally_of(ledger, threads) ?: add_tally(ledger, point);
	ledger->runs++;
	tally->runs++;
	tally->finished += !run_was_interrupted(run);
	tally->last = last;
	outdate(ledger, tally);
	profile_set_add_run(tally->added, profiles);
	if (!is_time_to_write(ledger) &&
	    journal_add_run(ledger->journal, threads, tally->runs, run, profiles))
		return true;
	if (write_whole(ledger, error))
		return true;
	/* A disk that has no room for the whole result may have some for one run. */
	if (ledger->on_disk)
		journal_add_run(ledger->journal, threads, tally->runs, run, profiles);
	return false;
}

bool ledger_add_notes(struct ledger *ledger, const char *key, cJSON *notes, GError **error)
{
	record_set(ledger->result, key, notes);
	if (!ledger->on_disk)
		return true;
	ledger->outdated = true;
	return (!is_time_to_write(ledger) && journal_add_notes(ledger->journal, key, notes)) ||
	       write_whole(ledger, error);
}

bool ledger_flush(struct ledger *ledger, GError **error)
{
	bool written = !ledger->outdated || write_whole(ledger, error);
	/* This result rests now, perhaps for good. */
	g_hash_table_remove_all(ledger->run_texts);
	return written;
}

bool ledger_finish(struct ledger *ledger, GError **error)
{
	if (ledger->outdated && !write_whole(ledger, error))
		return false;
	g_autoptr(GList) tallies = g_hash_table_get_values(ledger->tallies);
	for (const GList *item = tallies; item; item = item->next) {
		struct tally *tally = item->data;
		tally->last = true;
		if (record_flag(record_get(tally->point, "profile"), "interim"))
			outdate(ledger, tally);
	}
	if (ledger->outdated && !write_whole(ledger, error))
		return false;
	if (g_hash_table_size(ledger->tallies) > 1 &&
	    !(scaling_explain(ledger->folder, ledger->result, error) &&
	      result_write(ledger->folder, ledger->result, ledger->run_texts, error)))
		return false;
	return ledger_flush(ledger, error);
}
