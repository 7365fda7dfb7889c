#include "store/store.h"

#include "base/error.h"
#include "store/environment.h"
#include "store/model_json.h"
#include "store/provenance.h"
#include "store/result.h"
#include "store/result_writer.h"

struct progress {
	cJSON *result; /* in `results` once it has a run, and ours until then */
	bool listed;
	struct result_writer *writer;
	double seconds_spent;
};

struct store {
	const struct plan *plan;
	struct folder *folder;
	cJSON *results;
	GHashTable *progress; /* by configuration */
	GPtrArray *writers;   /* also of results that the plan leaves out */
	gint64 last_run_ended;
	bool failed;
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
	char *mismatch = provenance_mismatch(old, planned);
	if (mismatch)
		return mismatch;
	static const char *const keys[] = { "rank", "rank_count", "shard", "shard_count" };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (!json_same(json_get(old, "plan"), json_get(planned, "plan"), keys[i]))
			return g_strdup("it is another shard or rank");
	}
	if (json_get(old, "parts"))
		return g_strdup("it was merged from parts");
	g_autofree char *then = provenance_hardware(json_get(old, "env"));
	g_autofree char *now = provenance_hardware(json_get(planned, "env"));
	return g_str_equal(then, now) ? NULL
				      : g_strdup_printf("it ran on other hardware (%s)", then);
}

static bool refuse_resume(const struct store *store, const cJSON *old, const char *reason,
			  GError **error)
{
	return FAIL(error, "cannot resume %s in %s: %s; start anew with another --output",
		    json_result_name(old), folder_path(store->folder), reason);
}

static bool resume_result(const struct store *store, struct progress *progress, cJSON *old,
			  GError **error)
{
	g_autofree char *reason = why_not_resumable(old, progress->result);
	if (reason)
		return refuse_resume(store, old, reason, error);
	json_copy(json_get(old, "plan"), json_get(progress->result, "plan"), "repeat");
	json_copy(json_get(old, "plan"), json_get(progress->result, "plan"), "precision");
	json_copy(old, progress->result, "config");
	cJSON_Delete(progress->result);
	*progress = (struct progress){ old, true };
	return true;
}

static GHashTable *results_by_name(const cJSON *results)
{
	GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	cJSON *result;
	cJSON_ArrayForEach(result, results)
		g_hash_table_insert(by_name, g_strdup(json_result_name(result)), result);
	return by_name;
}

static struct result_writer *add_writer(const struct store *store, cJSON *result)
{
	struct result_writer *writer = result_writer_new(store->folder, result);
	g_ptr_array_add(store->writers, writer);
	return writer;
}

/* Takes those that it resumes out of `earlier`. */
static bool add_planned(const struct store *store, GHashTable *earlier, GError **error)
{
	for (guint i = 0; i < store->plan->configurations->len; i++) {
		struct progress *progress = g_new0(struct progress, 1);
		progress->result = provenance_new_result(store->plan, i);
		g_hash_table_insert(store->progress, store->plan->configurations->pdata[i],
				    progress);
		cJSON *old = g_hash_table_lookup(earlier, json_result_name(progress->result));
		g_hash_table_remove(earlier, json_result_name(progress->result));
		if (old && !resume_result(store, progress, old, error))
			return false;
		progress->writer = add_writer(store, progress->result);
	}
	return true;
}

/* A result that this plan does not name may only be one of the same config that is filtered out. */
static bool add_unplanned(const struct store *store, GHashTable *earlier, GError **error)
{
	cJSON *old;
	cJSON_ArrayForEach(old, store->results) {
		if (!g_hash_table_contains(earlier, json_result_name(old)))
			continue;
		const char *config = json_text(json_get(old, "plan"), "config_sha256");
		if (!config || g_strcmp0(config, store->plan->config_sha256) != 0)
			return refuse_resume(store, old, "the config or command no longer names it",
					     error);
		add_writer(store, old);
	}
	return true;
}

static bool load_earlier_results(struct store *store, const struct plan *plan, GError **error)
{
	if (plan->resume && results_exist(store->folder))
		store->results = results_load(store->folder, error);
	else if (results_check_none(store->folder, ", or add to them with --resume", error))
		store->results = cJSON_CreateArray();
	return store->results != NULL;
}

struct store *store_open(const struct plan *plan, GError **error)
{
	g_autoptr(Store) store = g_new0(struct store, 1);
	store->plan = plan;
	store->progress = g_hash_table_new_full(NULL, NULL, NULL, progress_free);
	store->writers = g_ptr_array_new_with_free_func((GDestroyNotify)result_writer_free);
	store->folder = folder_create(plan->output, error);
	if (!store->folder || !load_earlier_results(store, plan, error))
		return NULL;
	g_autoptr(GHashTable) earlier = results_by_name(store->results);
	/*
	 * The flush takes in the journals of a sweep that was killed, before new ones replace
	 * them.
	 */
	if (!add_planned(store, earlier, error) || !add_unplanned(store, earlier, error) ||
	    !store_flush(store, NULL, error))
		return NULL;
	store->last_run_ended = g_get_monotonic_time();
	return g_steal_pointer(&store);
}

void store_free(struct store *store)
{
	g_ptr_array_unref(store->writers);
	g_hash_table_unref(store->progress);
	cJSON_Delete(store->results);
	g_clear_pointer(&store->folder, folder_free);
	g_free(store);
}

int store_run_count(const struct store *store, const struct configuration *configuration,
		    int threads)
{
	return result_writer_finished_runs(progress_of(store, configuration)->writer, threads);
}

bool store_wants_run(const struct store *store, const struct configuration *configuration,
		     int threads)
{
	const struct settings *settings = &configuration->settings;
	const struct progress *progress = progress_of(store, configuration);
	return result_writer_finished_runs(progress->writer, threads) < settings->repeat ||
	       (settings->precision > 0 && progress->seconds_spent < settings->budget &&
		result_writer_precision(progress->writer, threads) > settings->precision);
}

int store_create_log(struct store *store, const struct configuration *configuration, int threads,
		     char **relative_path, GError **error)
{
	const struct progress *progress = progress_of(store, configuration);
	g_autofree char *path = point_log_path(
		progress->result, threads, result_writer_run_count(progress->writer, threads) + 1);
	int fd = folder_create_file(store->folder, path, error);
	if (fd >= 0)
		*relative_path = g_steal_pointer(&path);
	return fd;
}

static bool note_outcome(struct store *store, bool written)
{
	store->failed |= !written;
	return written;
}

bool store_add_run(struct store *store, const struct configuration *configuration, int threads,
		   cJSON *run, const struct run_profiles *profiles, GError **error)
{
	const struct settings *settings = &configuration->settings;
	struct progress *progress = progress_of(store, configuration);
	gint64 now = g_get_monotonic_time();
	progress->seconds_spent += (double)(now - store->last_run_ended) / G_USEC_PER_SEC;
	store->last_run_ended = now;
	if (settings->setup) {
		/* The setup command may have built the binary. */
		g_autoptr(Environment) facts = environment_describe(store->plan, configuration);
		g_autoptr(cJSON) env = model_to_json(environment, facts);
		json_copy(json_object(progress->result, "env"), env, "binary");
	}
	if (!progress->listed)
		results_insert(store->results, progress->result);
	progress->listed = true;
	bool last =
		result_writer_finished_runs(progress->writer, threads) + 1 >= settings->repeat &&
		!(settings->precision > 0);
	return note_outcome(store, result_writer_add_run(progress->writer, threads, run, profiles,
							 last, error));
}

bool store_add_notes(struct store *store, const struct configuration *configuration,
		     const char *key, cJSON *notes, GError **error)
{
	if (!store->failed)
		return note_outcome(
			store, result_writer_add_notes(progress_of(store, configuration)->writer,
						       key, notes, error));
	cJSON_Delete(notes);
	return true;
}

static bool for_each_writer(struct store *store, bool (*write)(struct result_writer *, GError **),
			    GError **error)
{
	for (guint i = 0; i < store->writers->len; i++) {
		if (!note_outcome(store, write(store->writers->pdata[i], error)))
			return false;
	}
	return true;
}

bool store_flush(struct store *store, const struct configuration *only, GError **error)
{
	if (!only)
		return for_each_writer(store, result_writer_flush, error);
	return note_outcome(store, result_writer_flush(progress_of(store, only)->writer, error));
}

bool store_finish(struct store *store, GError **error)
{
	return !store->failed && for_each_writer(store, result_writer_finish, error);
}

const cJSON *store_results(const struct store *store)
{
	return store->results;
}

const struct folder *store_folder(const struct store *store)
{
	return store->folder;
}
