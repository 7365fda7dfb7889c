/* What analysis, the store and every report read from a result in the same way. */
#ifndef MODEL_RESULT_H
#define MODEL_RESULT_H

#include "model/model.h"
#include "model/profiles.h"

enum {
	RESULT_FORMAT = 1
};

/* A folder's results, in plan order: `g_auto(Results) results = { 0 };` */
typedef struct result_list Results;
void results_clear(struct result_list *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Results, results_clear)

const char *result_name(const struct result *result);
/* The point of a thread count (0: none was asked for), or NULL. */
struct point *result_point(const struct result *result, int threads);
/* The same as result_point, but a point that is missing is added. */
struct point *result_ensure_point(struct result *result, int threads);

/* Replaces each of the result's two lists of notes by that of `notes`, unless that is empty. */
void result_add_notes(struct result *result, const struct notes *notes);

/* "NAME, 2 threads", or the name alone. */
char *point_label(const struct result *result, const struct point *point);
/* The runs that count towards --repeat: all timed ones that were not interrupted. 0 for a NULL
 * point. */
int point_finished_runs(const struct point *point);
/* Whether the point's result includes the cost of sampling: a timed run was profiled too. */
bool point_includes_sampling(const struct point *point);
/* Its run that recorded where heap blocks were made, or NULL. */
const struct run *point_origin_run(const struct point *point);
/*
 * Whether the run's locks and shared lines count for the point. A run with origins calls them by
 * other names than the rest do, so it counts alone; or not at all, if it has missed the lines that
 * they found.
 */
bool point_takes_contention_from(const struct point *point, const struct run *run);
/* Of those runs, or of all if none was profiled: the one nearest their median result, or NULL. */
const struct run *point_typical_run(const struct point *point);
int point_timed_runs(const struct point *point);
/* The timed runs, but those that the user interrupted only if there is no other. */
int point_counted_runs(const struct point *point);
int point_failed_runs(const struct point *point); /* of those */
/* Whether any of its runs was profiled. */
bool point_was_profiled(const struct point *point);
/* The threads that were asked for, over all merged ranks. */
double point_workers(const struct result *result, const struct point *point);
/* How many CPUs the point's runs could use, by affinity and quota; NAN if that is not known. */
double point_usable_cpus(const struct result *result, const struct point *point);

/* One of a point's call trees, or NULL. Only regions and "others" have a name. */
struct profile *point_profile(const struct point *point, enum profile_kind kind, const char *name);
/* The place of a profile that has no name, filled or not; NULL for the kinds that have names. */
struct profile *point_unnamed_profile(const struct point *point, enum profile_kind kind);

/* What a point's `threads` counts, and the option that gives it. */
static inline const char *point_noun(const struct point *point)
{
	return point->counts_clients ? "client" : "thread";
}

static inline const char *point_option(const struct point *point)
{
	return point->counts_clients ? "--clients" : "-t";
}

static inline bool run_succeeded(const struct run *run)
{
	return run->status == 0 && !run->failure && !run->failure_code;
}

/*
 * Timed runs give the result and the counters; profiled runs give the profiles and the threads. A
 * run is both where the target runs once, under --profile-runs all, and in older results.
 */
static inline bool run_is_timed(const struct run *run)
{
	return !run->profile_only;
}

#define FOR_EACH_TIMED_RUN(run, point)                                                             \
	FOR_EACH(run, (point)->runs)                                                               \
		if (run_is_timed(run))
/* Without the run with origins, which gives nothing but the names of contended objects. */
#define FOR_EACH_PROFILED_RUN(run, point)                                                          \
	FOR_EACH(run, (point)->runs)                                                               \
		if ((run)->profiled && !(run)->origins)

/* What every report calls "blocked": threads that slept through the whole window are left out. */
static inline double blocked_without_idle(const struct thread_time *time)
{
	return time->blocked - fmax(0, time->idle);
}

/* The peak to hold a bandwidth against: the best rate, or the read rate if only reads were counted.
 */
static inline double comparable_peak(const struct bandwidth_metrics *bandwidth)
{
	const struct bandwidth_peak *peak = &bandwidth->peak;
	return isnan(bandwidth->rates.total) ? peak->read
					     : fmax(peak->read, fmax(peak->write, peak->triad));
}

#endif
