#include "runner/paired_runs.h"

#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "runner/job.h"
#include "runner/profiled_runs.h"
#include "runner/server.h"
#include "target/interrupts.h"

/*
 * Stopping as soon as a verdict appears would find one by chance. So the verdict is looked at only
 * after 10, 20, 40... passes, each time with a small share of alpha; the end gets what is left.
 */
enum {
	LEAST_PASSES = 6,
	FIRST_LOOK = 10,
	MOST_LOOKS = 8,
	MOST_PASSES = FIRST_LOOK << MOST_LOOKS,
};
static const double ALPHA_SHARE_OF_A_LOOK = 0.025;
static const double DEFAULT_BUDGET = 25;
/* With less of the samples that it needs, a change would hardly ever get its function. */
static const double LEAST_SHARE_OF_SAMPLES = 0.25;

/* One thread count of one configuration, on both sides. */
struct pairing {
	guint configuration;
	int threads;
	int first; /* the side that last went first */
};

struct contest {
	const struct contestant *sides;
	struct runner *runner;
	struct progress progress;
	GArray *pairings;
	int pass;	/* from 1; warm-up passes come before that */
	bool profiling; /* the profiled runs come between those */
	int runs;
	int failures;
	int status;
};

/* A command that fails at once is a mistake, and one that mostly fails has nothing to compare. */
static bool note_failure(struct contest *contest, const struct contestant *side, int status,
			 const struct job *job, GError **error)
{
	if (!contest->status)
		contest->status = status ? status : EXIT_OUR_ERROR;
	if (contest->pass > 1 && ++contest->failures < MAX(3, contest->runs / 4))
		return true;
	return FAIL(error, "`%s` %s: %s; its output is in %s/%s", side->label,
		    contest->pass > 1 ? "keeps failing" : "failed",
		    job->failure ? job->failure : "it ended badly", side->plan->output, job->log);
}

static bool profiles_apart(const struct plan *plan, const struct configuration *configuration)
{
	return !plan->characterize && configuration->settings.profile_runs != PROFILE_RUNS_ALL;
}

/* Only a run that failed keeps its output. */
static bool run_once(struct contest *contest, const struct pairing *pairing,
		     const struct contestant *side, bool is_warm_up, bool *again, GError **error)
{
	const struct configuration *configuration =
		side->plan->configurations->pdata[pairing->configuration];
	const struct folder *folder = store_folder(side->store);
	char *log = g_strdup_printf("%s.files/output-%d.log", configuration->file_name,
				    ++contest->runs);
	g_auto(Job) job = { { side->plan, configuration, pairing->threads,
			      folder_create_file(folder, log, error) },
			    side->store,
			    &contest->progress,
			    is_warm_up,
			    .log = log,
			    .logs_only_failures = true,
			    .may_run_again = true };
	if (profiles_apart(side->plan, configuration))
		job.request.purpose = contest->profiling ? RUN_PROFILED : RUN_TIMED;
	if (job.request.log_fd < 0)
		return false;
	progress_begin_run(&contest->progress, configuration, pairing->threads, job.request.purpose,
			   job.is_warm_up);
	int status = job_run(&job, contest->runner, error);
	*again = job.was_suspended;
	if (status >= 0 && !*again && (status || job.failure) && !interrupts_seen())
		return note_failure(contest, side, status, &job, error);
	if (!job.failure || *again)
		folder_remove(folder, log);
	return status >= 0;
}

/* Both sides' servers want the same socket, so each turn has a new one, with its own warm-ups. */
static bool take_turn(struct contest *contest, const struct pairing *pairing,
		      const struct contestant *side, GError **error)
{
	const struct configuration *configuration =
		side->plan->configurations->pdata[pairing->configuration];
	int warm_ups = configuration->settings.load ? configuration->settings.warmup : 0;
	bool sound = true;
	contest->progress.due += contest->progress.due ? warm_ups : 0;
	for (bool again = true; sound && (again || warm_ups >= 0) && !interrupts_seen(); warm_ups--)
		sound = run_once(contest, pairing, side, contest->pass < 1 || warm_ups > 0, &again,
				 error);
	return server_stop(contest->runner, sound ? error : NULL) && sound;
}

/*
 * A short program is sampled at the same moments of every run, so a function that grows by less
 * than a period would give its new samples to the next. Each turn therefore has its own frequency.
 */
static bool take_profiled_turns(struct contest *contest, const struct pairing *pairing,
				GError **error)
{
	double factor = g_random_double_range(2.0 / 3, 4.0 / 3);
	bool sound = true;
	for (int side = 0; side < 2 && sound; side++) {
		struct configuration *configuration =
			contest->sides[side].plan->configurations->pdata[pairing->configuration];
		int asked = configuration->settings.frequency;
		configuration->settings.frequency = (int)lround(asked * factor);
		sound = take_turn(contest, pairing, &contest->sides[side], error);
		configuration->settings.frequency = asked;
	}
	return sound;
}

static bool wants_profiled_run(const struct contestant *side, const struct pairing *pairing,
			       int most)
{
	const struct configuration *configuration =
		side->plan->configurations->pdata[pairing->configuration];
	const struct point *point =
		result_point(store_result(side->store, configuration), pairing->threads);
	return profiles_apart(side->plan, configuration) &&
	       profiled_runs_want_more(point, &configuration->settings, most);
}

/* Both sides get as many, in turns, so that their profiles are of the same moments. */
static bool play_profiled(struct contest *contest, int most, GError **error)
{
	const struct contestant *sides = contest->sides;
	contest->profiling = true;
	for (guint i = 0; i < contest->pairings->len; i++) {
		const struct pairing *pairing =
			&g_array_index(contest->pairings, struct pairing, i);
		while (!interrupts_seen() && (wants_profiled_run(&sides[0], pairing, most) ||
					      wants_profiled_run(&sides[1], pairing, most))) {
			contest->progress.due += contest->progress.due ? 2 : 0;
			if (!take_profiled_turns(contest, pairing, error))
				return false;
		}
	}
	contest->profiling = false;
	return true;
}

/* Each side goes first once in every two passes, so an effect of the order cancels. */
static bool play_pass(struct contest *contest, GError **error)
{
	struct pairing *pairings = (struct pairing *)contest->pairings->data;
	for (guint i = 0; i < contest->pairings->len; i++) {
		guint drawn = g_random_int_range((int)i, (int)contest->pairings->len);
		struct pairing pairing = pairings[drawn];
		pairing.first = contest->pass % 2 ? g_random_boolean() : !pairing.first;
		pairings[drawn] = pairings[i];
		pairings[i] = pairing;
		for (int turn = 0; turn < 2 && !interrupts_seen(); turn++) {
			if (!take_turn(contest, &pairing, &contest->sides[pairing.first ^ turn],
				       error))
				return false;
		}
	}
	return true;
}

static struct comparison *compare_so_far(const struct contest *contest,
					 const struct comparison_rules *rules, GError **error)
{
	struct comparison_side sides[2];
	for (int i = 0; i < 2; i++) {
		if (!store_flush(contest->sides[i].store, NULL, error))
			return NULL;
		sides[i] = (struct comparison_side){ contest->sides[i].label,
						     store_results(contest->sides[i].store) };
	}
	return comparison_derive(&sides[0], &sides[1], rules, error);
}

static bool look(const struct contest *contest, const struct comparison_rules *rules, bool *decided,
		 GError **error)
{
	g_autoptr(Comparison) comparison = compare_so_far(contest, rules, error);
	*decided = comparison &&
		   (comparison_is_decided(comparison) || !comparison_is_complete(comparison));
	return comparison != NULL;
}

static bool play_until_decided(struct contest *contest, double budget,
			       struct comparison_rules *rules, GError **error)
{
	struct comparison_rules strict = *rules;
	strict.alpha *= ALPHA_SHARE_OF_A_LOOK;
	g_autoptr(GTimer) timer = g_timer_new();
	for (int next_look = FIRST_LOOK; !interrupts_seen(); contest->pass++) {
		if (!play_pass(contest, error))
			return false;
		double after_another =
			g_timer_elapsed(timer, NULL) * (contest->pass + 1) / contest->pass;
		if (contest->pass == MOST_PASSES ||
		    (contest->pass >= LEAST_PASSES && after_another > budget))
			break;
		if (contest->pass < next_look || interrupts_seen())
			continue;
		bool decided = false;
		if (!look(contest, &strict, &decided, error))
			return false;
		if (decided) {
			*rules = strict;
			break;
		}
		rules->alpha -= strict.alpha;
		next_look *= 2;
	}
	return true;
}

/* How many more profiled runs of each side would name the function behind an entry's change. */
static int runs_to_name_function(const struct compared_point *entry, double seconds_left)
{
	double needed = compared_samples_needed(entry), seconds[2];
	const struct point *const *points = entry->pair->point;
	double samples = fmin(profiled_runs_samples(points[0], &seconds[0]),
			      profiled_runs_samples(points[1], &seconds[1]));
	double affordable = samples * (1 + seconds_left / (seconds[0] + seconds[1]));
	if (!(samples > 0 && samples < needed && affordable >= LEAST_SHARE_OF_SAMPLES * needed))
		return 0;
	double runs = points[0]->runs.len - point_timed_runs(points[0]);
	return (int)fmin(floor(runs * (fmin(needed, affordable) / samples - 1)), MOST_PASSES);
}

static bool profile_change(struct contest *contest, const struct compared_point *entry,
			   GTimer *timer, double budget, GError **error)
{
	const struct contestant *sides = contest->sides;
	struct pairing pairing = { entry->pair->result[0]->plan.index, entry->threads };
	const struct configuration *configuration =
		sides[0].plan->configurations->pdata[pairing.configuration];
	if (!profiles_apart(sides[0].plan, configuration) ||
	    configuration->settings.profile_runs >= 0)
		return true;
	int runs = runs_to_name_function(entry, budget - g_timer_elapsed(timer, NULL));
	contest->progress.due += contest->progress.due ? 2 * runs : 0;
	while (runs-- && !interrupts_seen() && g_timer_elapsed(timer, NULL) < budget) {
		if (!take_profiled_turns(contest, &pairing, error))
			return false;
	}
	return true;
}

/* A small change takes many samples to explain, so they are taken only once it has been found. */
static bool profile_changes(struct contest *contest, double budget,
			    const struct comparison_rules *rules, GError **error)
{
	if (interrupts_seen())
		return true;
	g_autoptr(Comparison) comparison = compare_so_far(contest, rules, error);
	if (!comparison)
		return false;
	g_autoptr(GTimer) timer = g_timer_new();
	contest->profiling = true;
	FOR_EACH(entry, comparison->points) {
		if (!profile_change(contest, entry, timer, budget, error))
			return false;
	}
	return true;
}

static bool play_up_to(struct contest *contest, int last_pass, GError **error)
{
	for (; contest->pass <= last_pass && !interrupts_seen(); contest->pass++) {
		if (!play_pass(contest, error))
			return false;
	}
	return true;
}

static bool play(struct contest *contest, struct comparison_rules *rules, GError **error)
{
	const struct plan *plan = contest->sides[0].plan;
	int warm_ups = 0;
	int passes = plan->characterize;
	double budget = 0;
	for (guint i = 0; i < plan->configurations->len; i++) {
		const struct configuration *configuration = plan->configurations->pdata[i];
		const struct settings *settings = &configuration->settings;
		if (!plan->characterize && g_str_equal(settings->bandwidth, "simulate"))
			return FAIL(
				error,
				"--bandwidth simulate does not apply to rounds of two commands; "
				"measure each into a folder, and compare the folders");
		if (!job_check(plan, configuration, error))
			return false;
		for (guint t = 0; t < configuration->thread_counts->len; t++) {
			struct pairing pairing = { i, g_array_index(configuration->thread_counts,
								    int, t) };
			g_array_append_val(contest->pairings, pairing);
		}
		warm_ups = MAX(warm_ups, settings->load ? 0 : settings->warmup);
		passes = MAX(passes, json_count(configuration->description, "repeat"));
		budget += json_get(configuration->description, "budget") ? settings->budget
									 : DEFAULT_BUDGET;
	}
	contest->pass = 1 - warm_ups;
	if (!passes)
		fprintf(stderr,
			"Running paired rounds until the verdict is clear, or for about %g s.\n",
			budget);
	/* A line for each of thousands of runs would bury a CI log. */
	contest->progress =
		progress_start(isatty(STDERR_FILENO),
			       passes ? 2 * (warm_ups + passes) * (int)contest->pairings->len : 0);
	return play_up_to(contest, 0, error) &&
	       play_profiled(contest, passes ?: FIRST_LOOK, error) &&
	       play_up_to(contest, passes, error) &&
	       (passes || play_until_decided(contest, budget, rules, error)) &&
	       profile_changes(contest, budget, rules, error);
}

int paired_runs_play(const struct contestant sides[2], struct comparison_rules *rules,
		     GError **error)
{
	g_autoptr(Runner) runner = runner_new();
	g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(struct pairing));
	struct contest contest = { sides, runner, .pairings = pairings };
	bool sound = play(&contest, rules, error);
	progress_erase(&contest.progress);
	for (int i = 0; i < 2; i++)
		sound = store_finish(sides[i].store, sound ? error : NULL) && sound;
	return sound ? contest.status : -1;
}
