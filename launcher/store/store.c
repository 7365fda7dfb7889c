#include "store/store.h"

#include "base/error.h"
#include "store/differential.h"
#include "store/environment.h"
#include "store/model_json.h"
#include "store/provenance.h"
#include "store/result.h"
#include "store/result_writer.h"

struct progress {
	struct result *result; /* in `results` once it has a run, and ours until then */
	bool listed;
	struct result_writer *writer;
	double seconds_spent;
};

struct store {
	const struct plan *plan;
	struct folder *folder;
	struct result_list results;
	GHashTable *progress; /* by configuration */
	GHashTable *writers;  /* by result, also for those that the plan leaves out */
	struct result
		*latest; /* it got the last run, and it alone keeps its call trees in memory */
	gint64 last_run_ended;
	bool failed;
};

static void progress_free(void *data)
{
	struct progress *progress = data;
	if (!progress->listed)
		model_free(result, progress->result);
	g_free(progress);
}

static struct progress *progress_of(const struct store *store,
				    const struct configuration *configuration)
{
	return g_hash_table_lookup(store->progress, configuration);
}

static char *why_not_resumable(const struct result *old, const struct result *planned)
{
	char *mismatch = provenance_mismatch(old, planned);
	if (mismatch)
		return mismatch;
	const struct stored_plan *a = &old->plan, *b = &planned->plan;
	if (a->rank != b->rank || a->rank_count != b->rank_count || a->shard != b->shard ||
	    a->shard_count != b->shard_count)
		return g_strdup("it is another shard or rank");
	if (old->parts.len)
		return g_strdup("it was merged from parts");
	g_autofree char *then = provenance_hardware(&old->env);
	g_autofree char *now = provenance_hardware(&planned->env);
	if (!g_str_equal(then, now))
		return g_strdup_printf("it ran on other hardware (%s)", then);
	return fabs(old->env.usable_cpus - planned->env.usable_cpus) > 0
		       ? g_strdup_printf("it could use %.3g CPUs, and now it can use %.3g",
					 old->env.usable_cpus, planned->env.usable_cpus)
		       : NULL;
}

static bool refuse_resume(const struct store *store, const struct result *old, const char *reason,
			  GError **error)
{
	return FAIL(error, "cannot resume %s in %s: %s; start anew with another --output",
		    result_name(old), folder_path(store->folder), reason);
}

static bool has_count(const struct stored_plan *plan, double threads)
{
	FOR_EACH(count, plan->threads) {
		if (count->value == threads || (isnan(count->value) && isnan(threads)))
			return true;
	}
	return false;
}

/* The stored plan must describe a command that makes all the runs, old and new. */
static void extend_plan(struct stored_plan *old, struct stored_plan *planned)
{
	old->repeat = planned->repeat;
	old->precision = planned->precision;
	__typeof__(old->arguments) arguments = old->arguments;
	old->arguments = planned->arguments;
	planned->arguments = arguments;
	FOR_EACH(count, planned->threads) {
		if (has_count(old, count->value))
			continue;
		numbers_add(&old->threads, count->value);
		while (old->selection.len)
			g_free(old->selection.items[--old->selection.len]);
	}
}

static bool resume_result(const struct store *store, struct progress *progress, struct result *old,
			  GError **error)
{
	g_autofree char *reason = why_not_resumable(old, progress->result);
	if (reason)
		return refuse_resume(store, old, reason, error);
	extend_plan(&old->plan, &progress->result->plan);
	cJSON_Delete(old->config);
	old->config = g_steal_pointer(&progress->result->config);
	model_free(result, progress->result);
	*progress = (struct progress){ old, true };
	return true;
}

static GHashTable *results_by_name(const struct result_list *results)
{
	GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH(result, *results)
		g_hash_table_insert(by_name, g_strdup(result_name(result)), result);
	return by_name;
}

static struct result_writer *add_writer(const struct store *store, struct result *result)
{
	struct result_writer *writer = result_writer_new(store->folder, result);
	g_hash_table_insert(store->writers, result, writer);
	return writer;
}

static bool add_planned(const struct store *store, GHashTable *earlier, GError **error)
{
	for (guint i = 0; i < store->plan->configurations->len; i++) {
		struct progress *progress = g_new0(struct progress, 1);
		progress->result = provenance_new_result(store->plan, i);
		g_hash_table_insert(store->progress, store->plan->configurations->pdata[i],
				    progress);
		struct result *old = g_hash_table_lookup(earlier, result_name(progress->result));
		if (old && !resume_result(store, progress, old, error))
			return false;
		progress->writer = add_writer(store, progress->result);
	}
	return true;
}

/* A result that this plan does not name may only be one of the same config that is filtered out. */
static bool add_unplanned(const struct store *store, GError **error)
{
	FOR_EACH(old, store->results) {
		if (g_hash_table_contains(store->writers, old))
			continue;
		const char *config = old->plan.config_sha256;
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
		return results_load(store->folder, &store->results, error);
	return results_check_none(store->folder, ", or add to them with --resume", error);
}

struct store *store_open(const struct plan *plan, GError **error)
{
	g_autoptr(Store) store = g_new0(struct store, 1);
	store->plan = plan;
	store->progress = g_hash_table_new_full(NULL, NULL, NULL, progress_free);
	store->writers =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)result_writer_free);
	store->folder = folder_create(plan->output, error);
	if (!store->folder || !load_earlier_results(store, plan, error))
		return NULL;
	g_autoptr(GHashTable) earlier = results_by_name(&store->results);
	/* The flush writes a killed sweep's journals into the results, before new ones start. */
	if (!add_planned(store, earlier, error) || !add_unplanned(store, error) ||
	    !store_flush(store, NULL, error))
		return NULL;
	store->last_run_ended = g_get_monotonic_time();
	return g_steal_pointer(&store);
}

void store_free(struct store *store)
{
	g_hash_table_unref(store->writers);
	g_hash_table_unref(store->progress);
	results_clear(&store->results);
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

const struct result *store_result(const struct store *store,
				  const struct configuration *configuration)
{
	return progress_of(store, configuration)->result;
}

int store_create_log(struct store *store, const struct configuration *configuration, int threads,
		     char **relative_path, GError **error)
{
	const struct progress *progress = progress_of(store, configuration);
	const struct point *point = result_point(progress->result, threads);
	g_autofree char *path =
		point_log_path(progress->result, threads, point ? (int)point->runs.len + 1 : 1);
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
		   struct run *run, const struct run_profiles *profiles, GError **error)
{
	const struct settings *settings = &configuration->settings;
	struct progress *progress = progress_of(store, configuration);
	gint64 now = g_get_monotonic_time();
	progress->seconds_spent += (double)(now - store->last_run_ended) / G_USEC_PER_SEC;
	store->last_run_ended = now;
	if (settings->setup) {
		/* The setup command may have built the binary. */
		g_autoptr(Environment) env = environment_describe(store->plan, configuration);
		model_assign(binary_facts, &progress->result->env.binary, &env->binary);
	}
	if (store->latest && store->latest != progress->result)
		profiles_drop(store->latest);
	store->latest = progress->result;
	if (!progress->listed) {
		list_add(&store->results, progress->result);
		results_sort(&store->results);
	}
	progress->listed = true;
	bool last =
		run_is_timed(run) &&
		result_writer_finished_runs(progress->writer, threads) + 1 >= settings->repeat &&
		!(settings->precision > 0);
	return note_outcome(store, result_writer_add_run(progress->writer, threads, run, profiles,
							 last, error));
}

bool store_add_notes(struct store *store, const struct configuration *configuration,
		     const struct notes *notes, GError **error)
{
	struct result_writer *writer = progress_of(store, configuration)->writer;
	return store->failed || !model_is_set(notes, notes) ||
	       note_outcome(store, result_writer_add_notes(writer, notes, error));
}

double store_budget_left(const struct store *store, const struct configuration *configuration)
{
	const struct settings *settings = &configuration->settings;
	return settings->budget -
	       (settings->precision > 0 ? progress_of(store, configuration)->seconds_spent : 0);
}

bool store_explain(struct store *store, const struct configuration *configuration, GError **error)
{
	struct result *result = progress_of(store, configuration)->result;
	bool explained = differential_explain(store->folder, result, error);
	if (result != store->latest)
		profiles_drop(result);
	return explained;
}

bool store_set_controls(struct store *store, const struct configuration *configuration, int threads,
			const struct control_runs *controls, GError **error)
{
	struct result_writer *writer = progress_of(store, configuration)->writer;
	/* The control runs are not charged to the next configuration's budget. */
	store->last_run_ended = g_get_monotonic_time();
	return note_outcome(store, result_writer_set_controls(writer, threads, controls, error)) &&
	       store_explain(store, configuration, error);
}

/* Applies `write` to one result, or with NULL to all. */
static bool write_results(struct store *store, const struct result *only,
			  bool (*write)(struct result_writer *, GError **), GError **error)
{
	FOR_EACH(result, store->results) {
		if (only && result != only)
			continue;
		if (!note_outcome(store, write(g_hash_table_lookup(store->writers, result), error)))
			return false;
		if (result != store->latest)
			profiles_drop(result);
	}
	return true;
}

bool store_flush(struct store *store, const struct configuration *only, GError **error)
{
	return write_results(store, only ? progress_of(store, only)->result : NULL,
			     result_writer_flush, error);
}

bool store_finish(struct store *store, GError **error)
{
	return !store->failed && write_results(store, NULL, result_writer_finish, error);
}

const struct result_list *store_results(const struct store *store)
{
	return &store->results;
}

const struct folder *store_folder(const struct store *store)
{
	return store->folder;
}
