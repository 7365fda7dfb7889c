#include "runner/paired_runs.h"

#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "runner/job.h"
#include "runner/profiled_runs.h"
#include "runner/server_blocks.h"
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
		struct configuration *configuration = contest_configuration(contest, side, pairing);
		int asked = configuration->settings.frequency;
		configuration->settings.frequency = (int)lround(asked * factor);
		sound = contest_run(contest, side, pairing, false, error);
		configuration->settings.frequency = asked;
	}
	return sound;
}

/* Both sides get as many, in turns, so that their profiles are of the same moments. */
static bool play_profiled(struct contest *contest, int most, GError **error)
{
	contest->profiling = true;
	for (guint i = 0; i < contest->pairings->len; i++) {
		const struct pairing *pairing =
			&g_array_index(contest->pairings, struct pairing, i);
		while (!interrupts_seen() &&
		       (contest_wants_profiled_run(contest, 0, pairing, most) ||
			contest_wants_profiled_run(contest, 1, pairing, most))) {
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
	if (contest->in_blocks)
		return server_blocks_play(contest, contest->budget / LEAST_PASSES, error);
	struct pairing *pairings = (struct pairing *)contest->pairings->data;
	for (guint i = 0; i < contest->pairings->len; i++) {
		guint drawn = g_random_int_range((int)i, (int)contest->pairings->len);
		struct pairing pairing = pairings[drawn];
		pairing.first = contest->pass % 2 ? g_random_boolean() : !pairing.first;
		pairings[drawn] = pairings[i];
		pairings[i] = pairing;
		for (int turn = 0; turn < 2 && !interrupts_seen(); turn++) {
			if (!contest_run(contest, pairing.first ^ turn, &pairing, contest->pass < 1,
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

static bool play_until_decided(struct contest *contest, struct comparison_rules *rules,
			       GError **error)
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
		    (contest->pass >= LEAST_PASSES && after_another > contest->budget))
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
			   GTimer *timer, GError **error)
{
	struct pairing pairing = { entry->pair->result[0]->plan.index, entry->threads };
	double budget = contest->budget;
	if (!contest_profiles_apart(contest, &pairing) ||
	    contest_configuration(contest, 0, &pairing)->settings.profile_runs >= 0)
		return true;
	int runs = runs_to_name_function(entry, budget - g_timer_elapsed(timer, NULL));
	if (contest->in_blocks)
		return server_blocks_profile(contest, &pairing, runs, error);
	contest->progress.due += contest->progress.due ? 2 * runs : 0;
	while (runs-- && !interrupts_seen() && g_timer_elapsed(timer, NULL) < budget) {
		if (!take_profiled_turns(contest, &pairing, error))
			return false;
	}
	return true;
}

/* A small change takes many samples to explain, so they are taken only once it has been found. */
static bool profile_changes(struct contest *contest, const struct comparison_rules *rules,
			    GError **error)
{
	if (interrupts_seen())
		return true;
	g_autoptr(Comparison) comparison = compare_so_far(contest, rules, error);
	if (!comparison)
		return false;
	g_autoptr(GTimer) timer = g_timer_new();
	contest->profiling = true;
	FOR_EACH(entry, comparison->points) {
		if (!profile_change(contest, entry, timer, error))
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

/* Lists the pairings, and takes from the configurations how long to play. */
static bool prepare(struct contest *contest, int *warm_ups, GError **error)
{
	const struct plan *plan = contest->sides[0].plan;
	contest->repeat = plan->characterize;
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
		*warm_ups = MAX(*warm_ups, settings->warmup);
		contest->repeat =
			MAX(contest->repeat, json_count(configuration->description, "repeat"));
		contest->budget += json_get(configuration->description, "budget") ? settings->budget
										  : DEFAULT_BUDGET;
	}
	return true;
}

static bool play(struct contest *contest, struct comparison_rules *rules, GError **error)
{
	int warm_ups = 0;
	if (!prepare(contest, &warm_ups, error))
		return false;
	int repeat = contest->repeat;
	bool in_blocks = contest->in_blocks = server_blocks_are_needed(contest);
	/* A block has its own warm-ups and profiled runs. */
	warm_ups = in_blocks ? 0 : warm_ups;
	contest->pass = 1 - warm_ups;
	if (!repeat)
		fprintf(stderr,
			"Running paired rounds until the verdict is clear, or for about %g s.\n",
			contest->budget);
	/* A line for each of thousands of runs would bury a CI log. */
	contest->progress =
		progress_start(isatty(STDERR_FILENO),
			       repeat ? 2 * (warm_ups + repeat) * (int)contest->pairings->len : 0);
	return play_up_to(contest, 0, error) &&
	       (in_blocks || play_profiled(contest, repeat ?: FIRST_LOOK, error)) &&
	       play_up_to(contest, in_blocks ? server_blocks_count(repeat) : repeat, error) &&
	       (repeat || play_until_decided(contest, rules, error)) &&
	       profile_changes(contest, rules, error);
}

int paired_runs_play(const struct contestant sides[2], struct comparison_rules *rules,
		     GError **error)
{
	g_autoptr(Runner) runner = runner_new();
	g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(struct pairing));
	struct contest contest = { sides, runner, .pairings = pairings };
	bool sound = play(&contest, rules, error);
	progress_erase(&contest.progress);
	sound = contest_stop_servers(&contest, sound ? error : NULL) && sound;
	for (int i = 0; i < 2; i++)
		sound = store_finish(sides[i].store, sound ? error : NULL) && sound;
	return sound ? contest.status : -1;
}
