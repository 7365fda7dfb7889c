#include "runner/contest.h"

#include "base/error.h"
#include "runner/job.h"
#include "runner/profiled_runs.h"
#include "runner/server.h"
#include "target/interrupts.h"

struct configuration *contest_configuration(const struct contest *contest, int side,
					    const struct pairing *pairing)
{
	return contest->sides[side].plan->configurations->pdata[pairing->configuration];
}

bool contest_profiles_apart(const struct contest *contest, const struct pairing *pairing)
{
	return !contest->sides[0].plan->characterize &&
	       contest_configuration(contest, 0, pairing)->settings.profile_runs !=
		       PROFILE_RUNS_ALL;
}

bool contest_wants_profiled_run(const struct contest *contest, int side,
				const struct pairing *pairing, int most)
{
	const struct configuration *configuration = contest_configuration(contest, side, pairing);
	const struct point *point = result_point(
		store_result(contest->sides[side].store, configuration), pairing->threads);
	return contest_profiles_apart(contest, pairing) &&
	       profiled_runs_want_more(point, &configuration->settings, most);
}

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

/* Only a run that failed keeps its output. */
static bool run_once(struct contest *contest, const struct contestant *side,
		     const struct pairing *pairing, bool is_warm_up, bool *again, GError **error)
{
	const struct configuration *configuration =
		side->plan->configurations->pdata[pairing->configuration];
	const struct folder *folder = store_folder(side->store);
	char *log = g_strdup_printf("%s.files/output-%d.log", configuration->file_name,
				    ++contest->runs);
	g_auto(Job) job = {
		{ side->plan, configuration, pairing->threads,
		  folder_create_file(folder, log, error), .side = side != contest->sides },
		side->store,
		&contest->progress,
		is_warm_up,
		.log = log,
		.logs_only_failures = true,
		.may_run_again = true,
		.block = contest->in_blocks && !contest->profiling ? contest->pass : 0
	};
	if (contest_profiles_apart(contest, pairing))
		job.request.purpose = contest->profiling ? RUN_PROFILED : RUN_TIMED;
	if (job.request.log_fd < 0)
		return false;
	progress_begin_run(&contest->progress, configuration, pairing->threads, job.request.purpose,
			   job.is_warm_up);
	int status = job_run(&job, contest->runner, error);
	*again = job.was_dropped;
	if (status >= 0 && !*again && (status || job.failure) && !interrupts_seen())
		return note_failure(contest, side, status, &job, error);
	if (!job.failure || *again)
		folder_remove(folder, log);
	return status >= 0;
}

bool contest_run(struct contest *contest, int side, const struct pairing *pairing, bool is_warm_up,
		 GError **error)
{
	bool sound = true;
	if (!contest->servers[side])
		contest->newest_server = side;
	contest->runner->server = contest->servers[side];
	for (bool again = true; sound && again && !interrupts_seen();)
		sound = run_once(contest, &contest->sides[side], pairing, is_warm_up, &again,
				 error);
	contest->servers[side] = g_steal_pointer(&contest->runner->server);
	return sound;
}

/* The older server's brood includes the newer server, so that one is stopped first. */
bool contest_stop_servers(struct contest *contest, GError **error)
{
	bool sound = true;
	for (int turn = 0; turn < 2; turn++) {
		contest->runner->server =
			g_steal_pointer(&contest->servers[contest->newest_server ^ turn]);
		sound = server_stop(contest->runner, sound ? error : NULL) && sound;
	}
	return sound;
}
