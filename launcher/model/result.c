#include "model/result.h"

void results_clear(struct result_list *results)
{
	model_truncate(result, results, 0);
}

const char *result_name(const struct result *result)
{
	return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(result->config, "name"));
}

struct point *result_point(const struct result *result, int threads)
{
	FOR_EACH(point, result->points) {
		if (point->threads == threads)
			return point;
	}
	return NULL;
}

static int by_threads(const struct point *a, const struct point *b)
{
	return a->threads - b->threads;
}

/* Takes a point, and keeps the points in the order of their thread counts. */
static struct point *result_add_point(struct result *result, struct point *point)
{
	list_add(&result->points, point);
	list_sort(&result->points, by_threads);
	return point;
}

struct point *result_ensure_point(struct result *result, int threads)
{
	struct point *point = result_point(result, threads);
	if (point)
		return point;
	point = model_new(point);
	point->threads = threads;
	return result_add_point(result, point);
}

static void replace_notes(struct named_number_list *old, const struct named_number_list *notes)
{
	if (notes->len)
		model_truncate(named_number, old, 0);
	FOR_EACH(note, *notes)
		list_add(old, model_copy(named_number, note));
}

void result_add_notes(struct result *result, const struct notes *notes)
{
	replace_notes(&result->notes.load_results, &notes->load_results);
	replace_notes(&result->notes.cleanup_results, &notes->cleanup_results);
}

char *point_label(const struct result *result, const struct point *point)
{
	if (!point->threads)
		return g_strdup(result_name(result));
	return g_strdup_printf("%s, %d %s%s", result_name(result), point->threads,
			       point_noun(point), point->threads == 1 ? "" : "s");
}

int point_finished_runs(const struct point *point)
{
	int finished = 0;
	for (unsigned i = 0; point && i < point->runs.len; i++)
		finished += run_is_timed(point->runs.items[i]) &&
			    point->runs.items[i]->failure_code != FAILURE_INTERRUPTED;
	return finished;
}

int point_timed_runs(const struct point *point)
{
	int count = 0;
	FOR_EACH_TIMED_RUN(run, point)
		count++;
	return count;
}

int point_counted_runs(const struct point *point)
{
	return point_finished_runs(point) ?: point_timed_runs(point);
}

int point_failed_runs(const struct point *point)
{
	int succeeded = 0;
	FOR_EACH_TIMED_RUN(run, point)
		succeeded += run_succeeded(run);
	return point_counted_runs(point) - succeeded;
}

bool point_includes_sampling(const struct point *point)
{
	FOR_EACH_TIMED_RUN(run, point) {
		if (run->profile.sampler)
			return true;
	}
	return false;
}

bool point_was_profiled(const struct point *point)
{
	FOR_EACH_PROFILED_RUN(run, point)
		return true;
	return false;
}

const struct run *point_origin_run(const struct point *point)
{
	FOR_EACH(run, point->runs) {
		if (run->origins && run->failure_code != FAILURE_INTERRUPTED)
			return run;
	}
	return NULL;
}

static bool misses_shared_lines(const struct point *point, const struct run *run)
{
	bool found = false;
	FOR_EACH_PROFILED_RUN(other, point)
		found |= other->sharing.len > 0;
	return found && !run->sharing.len;
}

bool point_takes_contention_from(const struct point *point, const struct run *run)
{
	if (!run->profiled)
		return false;
	const struct run *origins = point_origin_run(point);
	bool stands_alone =
		origins && isfinite(origins->result) && !misses_shared_lines(point, origins);
	return stands_alone ? run == origins : !run->origins;
}

static int by_result(const void *a, const void *b)
{
	double left = (*(struct run *const *)a)->result, right = (*(struct run *const *)b)->result;
	return (left > right) - (left < right);
}

const struct run *point_typical_run(const struct point *point)
{
	bool any_profiled = point_was_profiled(point);
	g_autoptr(GPtrArray) runs = g_ptr_array_new();
	FOR_EACH(run, point->runs) {
		if (isfinite(run->result) &&
		    (!any_profiled || point_takes_contention_from(point, run)))
			g_ptr_array_add(runs, run);
	}
	g_ptr_array_sort(runs, by_result);
	if (!runs->len)
		return NULL;
	/* Of the two middle runs of an even number, the one that is more like the timed runs. */
	const struct run *lower = runs->pdata[(runs->len - 1) / 2],
			 *upper = runs->pdata[runs->len / 2];
	double timed = point->summary.median;
	return fabs(upper->result - timed) < fabs(lower->result - timed) ? upper : lower;
}

double point_workers(const struct result *result, const struct point *point)
{
	return (double)point->threads * MAX(1, result->plan.merged_ranks);
}

double point_usable_cpus(const struct result *result, const struct point *point)
{
	/* A merged point keeps the number of its own shard's machine. */
	double machine = isnan(point->usable_cpus) ? result->env.usable_cpus : point->usable_cpus;
	return fmin(point->runs.len ? point->runs.items[0]->usable_cpus : NAN, machine);
}

struct profile *point_unnamed_profile(const struct point *point, enum profile_kind kind)
{
	struct point_profiles *all = (struct point_profiles *)&point->profile;
	struct profile *const unnamed[] = {
		[PROFILE_CPU] = &all->cpu,
		[PROFILE_WAIT] = &all->wait,
		[PROFILE_IDLE] = &all->idle,
		[PROFILE_HEAP] = &all->heap,
		[PROFILE_HEAP_CALLS] = &all->heap_calls,
		[PROFILE_HEAP_PEAK] = &all->heap_peak,
		[PROFILE_BLAME] = &all->blame,
		[PROFILE_ALONE] = &all->alone,
	};
	return kind < G_N_ELEMENTS(unnamed) ? unnamed[kind] : NULL;
}

struct profile *point_profile(const struct point *point, enum profile_kind kind, const char *name)
{
	const struct point_profiles *all = &point->profile;
	const struct profile *profile =
		point_unnamed_profile(point, kind)
			?: map_find(kind == PROFILE_REGION ? &all->regions : &all->others, name);
	return profile && (profile->stacks || profile->tree) ? (struct profile *)profile : NULL;
}
