/*
 * A point's trees are read back from its files for each run, so memory holds one point at a time.
 * Each step writes new files, then the result that names them, and only then removes the old ones:
 * whenever we are killed, the result on disk agrees with its profiles.
 */
#include "results/store.h"

#include <math.h>

#include "plan/error.h"
#include "results/environment.h"
#include "results/measure.h"
#include "results/origin.h"
#include "results/point.h"
#include "results/result.h"
#include "results/scaling.h"

enum {
	/* Fewer runs than this have no interval that assumes nothing, and may agree by luck. */
	LEAST_RUNS_FOR_PRECISION = 6
};

struct progress {
	cJSON *result; /* in `results` once it has a run, and ours until then */
	bool listed;
	double seconds_spent;
};

/* The runs of one point that are not written yet. */
typedef struct {
	const struct configuration *configuration;
	int threads;
	cJSON *runs;
	struct profile_set *profiles;
} Held;

static void held_free(Held *held)
{
	cJSON_Delete(held->runs);
	profile_set_free(held->profiles);
	g_free(held);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Held, held_free)

struct store {
	const struct plan *plan;
	GQueue held;
	struct folder *folder;
	cJSON *results;
	GHashTable *progress;  /* by configuration */
	GHashTable *run_texts; /* for result_write */
	gint64 last_run_ended;
};

static void progress_free(void *data)
{
	struct progress *progress = data;
	if (!progress->listed)
		cJSON_Delete(progress->result);
	g_free(progress);
}

static struct progress *progress_of(const struct store *store,
				    const struct configuration *configuration)
{
	return g_hash_table_lookup(store->progress, configuration);
}

static char *why_not_resumable(const cJSON *old, const cJSON *planned)
{
	char *mismatch = origin_mismatch(old, planned);
	if (mismatch)
		return mismatch;
	static const char *const keys[] = { "rank", "rank_count", "shard", "shard_count" };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (!record_same(record_get(old, "plan"), record_get(planned, "plan"), keys[i]))
			return g_strdup("it is another shard or rank");
	}
	if (record_get(old, "parts"))
		return g_strdup("it was merged from parts");
	g_autofree char *then = origin_hardware(record_get(old, "env"));
	g_autofree char *now = origin_hardware(record_get(planned, "env"));
	return g_str_equal(then, now) ? NULL
				      : g_strdup_printf("it ran on other hardware (%s)", then);
}

static bool refuse_resume(const struct store *store, const cJSON *old, const char *reason,
			  GError **error)
{
	return FAIL(error, "cannot resume %s in %s: %s; start anew with another --output",
		    result_name(old), folder_path(store->folder), reason);
}

static bool resume_result(const struct store *store, struct progress *progress, GError **error)
{
	cJSON *old = results_find(store->results, result_name(progress->result));
	if (!old)
		return true;
	g_autofree char *reason = why_not_resumable(old, progress->result);
	if (reason)
		return refuse_resume(store, old, reason, error);
	record_copy(record_get(old, "plan"), record_get(progress->result, "plan"), "repeat");
	record_copy(record_get(old, "plan"), record_get(progress->result, "plan"), "precision");
	record_copy(old, progress->result, "config");
	cJSON_Delete(progress->result);
	*progress = (struct progress){ old, true };
	return true;
}

/* A result that this plan does not name may only be one of the same config that is filtered out. */
static bool check_unplanned(const struct store *store, const struct plan *plan, GError **error)
{
	g_autoptr(GHashTable) planned = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < plan->configurations->len; i++)
		g_hash_table_add(planned,
				 progress_of(store, plan->configurations->pdata[i])->result);
	const cJSON *old;
	cJSON_ArrayForEach(old, store->results) {
		const char *config = record_text(record_get(old, "plan"), "config_text");
		if (!g_hash_table_contains(planned, old) &&
		    (!config || g_strcmp0(config, plan->config_text) != 0))
			return refuse_resume(store, old, "the config or command no longer names it",
					     error);
	}
	return true;
}

static bool load_earlier_results(struct store *store, const struct plan *plan, GError **error)
{
	if (!plan->resume &&
	    !results_check_none(store->folder, ", or add to them with --resume", error))
		return false;
	bool resuming = plan->resume && !results_check_none(store->folder, "", NULL);
	store->results = resuming ? results_load(store->folder, error) : cJSON_CreateArray();
	return store->results != NULL;
}

struct store *store_open(const struct plan *plan, GError **error)
{
	g_autoptr(Store) store = g_new0(struct store, 1);
	store->plan = plan;
	store->run_texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	store->progress = g_hash_table_new_full(NULL, NULL, NULL, progress_free);
	store->folder = folder_create(plan->output, error);
	if (!store->folder || !load_earlier_results(store, plan, error))
		return NULL;
	for (guint i = 0; i < plan->configurations->len; i++) {
		struct progress *progress = g_new0(struct progress, 1);
		progress->result = origin_new_result(plan, i);
		g_hash_table_insert(store->progress, plan->configurations->pdata[i], progress);
		if (!resume_result(store, progress, error))
			return NULL;
	}
	store->last_run_ended = g_get_monotonic_time();
	return check_unplanned(store, plan, error) ? g_steal_pointer(&store) : NULL;
}

void store_free(struct store *store)
{
	g_queue_clear_full(&store->held, (GDestroyNotify)held_free);
	g_hash_table_unref(store->progress);
	g_hash_table_unref(store->run_texts);
	cJSON_Delete(store->results);
	g_clear_pointer(&store->folder, folder_free);
	g_free(store);
}

int store_run_count(const struct store *store, const struct configuration *configuration,
		    int threads)
{
	const cJSON *point = result_point(progress_of(store, configuration)->result, threads);
	return point_run_count(point);
}

bool store_wants_run(const struct store *store, const struct configuration *configuration,
		     int threads)
{
	const struct settings *settings = &configuration->settings;
	const struct progress *progress = progress_of(store, configuration);
	int runs = store_run_count(store, configuration, threads);
	if (runs < settings->repeat)
		return true;
	if (!(settings->precision > 0) || progress->seconds_spent >= settings->budget)
		return false;

	g_autoptr(GArray) values = point_values(result_point(progress->result, threads));
	/* More runs will not help a command that mostly fails, or that has no result. */
	if (2 * (int)values->len <= runs)
		return false;
	return values->len < LEAST_RUNS_FOR_PRECISION ||
	       estimate_precision(sample_describe(values).median) > settings->precision;
}

int store_create_log(struct store *store, const struct configuration *configuration, int threads,
		     char **relative_path, GError **error)
{
	g_autofree char *path = point_log_path(progress_of(store, configuration)->result, threads,
					       store_run_count(store, configuration, threads) + 1);
	int fd = folder_create_file(store->folder, path, error);
	if (fd >= 0)
		*relative_path = g_steal_pointer(&path);
	return fd;
}

/* `last`: the point will get no more runs, so its files may take their plain names. */
static bool publish(const struct store *store, cJSON *result, cJSON *point,
		    struct profile_set *added, bool last, GError **error)
{
	if (!profile_set_add_stored(added, store->folder, point, error))
		return false;
	g_autoptr(cJSON) old = cJSON_Duplicate(record_get(point, "profile"), true);
	bool plain_names_taken = old && !record_flag(old, "interim");
	if (!profile_set_write(added, store->folder, result, point, !last || plain_names_taken,
			       error))
		return false;
	enum measure before = measure_of(result);
	result_derive(result, point);
	if (measure_of(result) != before)
		g_hash_table_remove_all(store->run_texts);
	if (!result_write(store->folder, result, store->run_texts, error)) {
		profile_remove_files(store->folder, record_get(point, "profile"));
		record_set(point, "profile", old ? g_steal_pointer(&old) : cJSON_CreateNull());
		return false;
	}
	profile_remove_files(store->folder, old);
	return true;
}

static Held *held_for(struct store *store, const struct configuration *configuration, int threads)
{
	for (const GList *item = store->held.head; item; item = item->next) {
		Held *held = item->data;
		if (held->configuration == configuration && held->threads == threads)
			return held;
	}
	Held *held = g_new(Held, 1);
	*held = (Held){ configuration, threads, cJSON_CreateArray(), profile_set_new() };
	g_queue_push_tail(&store->held, held);
	return held;
}

void store_hold_run(struct store *store, const struct configuration *configuration, int threads,
		    cJSON *run, const struct run_profiles *profiles)
{
	gint64 now = g_get_monotonic_time();
	progress_of(store, configuration)->seconds_spent +=
		(double)(now - store->last_run_ended) / G_USEC_PER_SEC;
	store->last_run_ended = now;
	Held *held = held_for(store, configuration, threads);
	cJSON_AddItemToArray(held->runs, run);
	profile_set_add_run(held->profiles, profiles);
}

/* Returns the result to what the folder holds, after a write has failed. */
static void take_back(const struct store *store, cJSON *result, cJSON *point, int runs_kept)
{
	g_hash_table_remove_all(store->run_texts);
	record_truncate(record_items(point, "runs"), runs_kept);
	if (!runs_kept)
		cJSON_Delete(
			cJSON_DetachItemViaPointer(record_items(result, "bench_results"), point));
	result_derive(result, NULL);
}

static bool write_held(struct store *store, const Held *held, GError **error)
{
	const struct settings *settings = &held->configuration->settings;
	struct progress *progress = progress_of(store, held->configuration);
	cJSON *result = progress->result;
	if (settings->setup) {
		/* The setup command may have built the binary. */
		g_autoptr(cJSON) env = environment_describe(store->plan, held->configuration);
		record_copy(record_object(result, "env"), env, "binary");
	}
	cJSON *point = result_point(result, held->threads);
	int written = point_run_count(point);
	while (held->runs->child)
		point = result_add_run(result, held->threads,
				       cJSON_DetachItemFromArray(held->runs, 0));
	bool last = point_run_count(point) >= settings->repeat && !(settings->precision > 0);
	if (!publish(store, result, point, held->profiles, last, error)) {
		take_back(store, result, point, written);
		return false;
	}
	if (!progress->listed) {
		progress->listed = true;
		cJSON_AddItemToArray(store->results, progress->result);
		results_sort(store->results);
	}
	return true;
}

bool store_flush(struct store *store, GError **error)
{
	while (store->held.head) {
		g_autoptr(Held) held = g_queue_pop_head(&store->held);
		if (!write_held(store, held, error))
			return false;
	}
	return true;
}

bool store_add_run(struct store *store, const struct configuration *configuration, int threads,
		   cJSON *run, const struct run_profiles *profiles, GError **error)
{
	store_hold_run(store, configuration, threads, run, profiles);
	return store_flush(store, error);
}

bool store_add_notes(struct store *store, const struct configuration *configuration,
		     const char *key, cJSON *notes, GError **error)
{
	struct progress *progress = progress_of(store, configuration);
	record_set(progress->result, key, notes);
	return !progress->listed ||
	       result_write(store->folder, progress->result, store->run_texts, error);
}

static bool finish_result(const struct store *store, cJSON *result, GError **error)
{
	cJSON *point;
	cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
		g_autoptr(ProfileSet) nothing = profile_set_new();
		if (record_flag(record_get(point, "profile"), "interim") &&
		    !publish(store, result, point, nothing, true, error))
			return false;
	}
	if (cJSON_GetArraySize(record_items(result, "bench_results")) < 2)
		return true;
	return scaling_explain(store->folder, result, error) &&
	       result_write(store->folder, result, store->run_texts, error);
}

bool store_finish(struct store *store, GError **error)
{
	if (!store_flush(store, error))
		return false;
	cJSON *result;
	cJSON_ArrayForEach(result, store->results) {
		if (!finish_result(store, result, error))
			return false;
	}
	return true;
}

const cJSON *store_results(const struct store *store)
{
	return store->results;
}

const struct folder *store_folder(const struct store *store)
{
	return store->folder;
}
