#include "runner/sweep.h"

#include "base/error.h"
#include "report/html.h"
#include "report/summary.h"
#include "runner/characterize/simulation.h"
#include "runner/controls.h"
#include "runner/job.h"
#include "runner/log_tail.h"
#include "runner/schedule.h"
#include "runner/server.h"
#include "target/interrupts.h"

struct sweep {
	struct job job; /* in progress; first, so that its callbacks' context is the sweep too */
	const struct plan *plan;
	struct runner *runner;
	struct store *store;
	struct schedule schedule;
	struct progress progress;
	GPtrArray *simulations; /* of the configuration in progress */
	int status;
};

static bool advance(struct sweep *sweep, bool (*next)(struct schedule *))
{
	struct schedule *schedule = &sweep->schedule;
	if (interrupts_seen() || !next(schedule))
		return false;
	sweep->progress.due += schedule_is_extra_run(schedule);
	progress_begin_run(&sweep->progress, schedule->configuration, schedule->threads,
			   schedule->purpose, schedule->is_warm_up);
	return true;
}

static bool next_round(void *context, int *threads)
{
	struct sweep *sweep = context;
	bool more = advance(sweep, schedule_next_round);
	*threads = sweep->schedule.threads;
	sweep->job.is_warm_up = sweep->schedule.is_warm_up;
	if (more)
		sweep->job.request.purpose = sweep->schedule.purpose;
	return more;
}

static bool deliver_notes(void *context, const struct notes *notes, GError **error)
{
	const struct job *job = context;
	return store_add_notes(job->store, job->request.configuration, notes, error);
}

/* Many programs have a -t or an -o of their own, so the hint comes only after a failure. */
static void hint_at_late_options(const struct configuration *configuration)
{
	static const char *const ours[] = { "-t", "--threads", "-r", "--repeat",
					    "-o", "--output",  NULL };
	for (char **word = configuration->command; word && *word; word++) {
		if (!g_strv_contains(ours, *word))
			continue;
		fprintf(stderr,
			"shumai-exec: %s went to the target; our options go before the command\n",
			*word);
		return;
	}
}

static void report_failure(struct sweep *sweep, int status, int log_fd)
{
	progress_erase(&sweep->progress);
	if (status >= 0 && sweep->job.failure)
		fprintf(stderr, "shumai-exec: %s: %s\n", sweep->progress.label, sweep->job.failure);
	else if (status >= 0)
		fprintf(stderr, "shumai-exec: %s: ended with status %d after its last round\n",
			sweep->progress.label, status);
	if (status > 0 && status < EXIT_TIMED_OUT && !sweep->plan->sweep &&
	    !sweep->plan->config_path)
		hint_at_late_options(sweep->schedule.configuration);
	if (log_fd >= 0 && !interrupts_seen())
		log_tail_print(log_fd, sweep->plan->output, sweep->job.log);
	if (!sweep->status && status >= 0)
		sweep->status = status ? status : interrupts_seen() ? 0 : EXIT_OUR_ERROR;
}

/* The results are complete without that run, whose library may be what the target failed on. */
static void excuse_origin_run(struct sweep *sweep, GError **error)
{
	g_clear_error(error);
	g_autofree char *notice = g_strdup_printf(
		"the extra run for allocation sites failed, so contended heap blocks have no "
		"names: %s (%s/%s)",
		sweep->job.failure, sweep->plan->output, sweep->job.log);
	progress_announce(notice);
}

static bool run_session(struct sweep *sweep, GError **error)
{
	const struct schedule *schedule = &sweep->schedule;
	struct job *job = &sweep->job;
	*job = (struct job){ { sweep->plan, schedule->configuration, schedule->threads, -1,
			       .next_round = next_round, .deliver_notes = deliver_notes,
			       .purpose = schedule->purpose, .origins = schedule->origins },
			     sweep->store,
			     &sweep->progress,
			     schedule->is_warm_up,
			     sweep->simulations,
			     .may_run_again = sweep->plan->sweep && sweep->plan->rank_count <= 1 };
	if (sweep->plan->sweep)
		job->request.log_fd = store_create_log(sweep->store, schedule->configuration,
						       schedule->threads, &job->log, error);
	int status = *error ? -1 : job_run(job, sweep->runner, error);
	if (schedule->origins && job->failure && !interrupts_seen()) {
		excuse_origin_run(sweep, error);
		status = 0;
	} else if (status < 0 || (!job->was_dropped && (status || job->failure))) {
		report_failure(sweep, status, job->request.log_fd);
	}
	job_clear(job);
	return status >= 0;
}

static bool simulate(struct sweep *sweep, GError **error)
{
	struct session_request request = { sweep->plan, sweep->schedule.configuration };
	progress_erase(&sweep->progress);
	g_clear_pointer(&sweep->simulations, g_ptr_array_unref);
	sweep->simulations = simulations_run(sweep->runner, &request, sweep->store, error);
	return sweep->simulations;
}

/* Runs what the schedule holds, and then stops the server, if there is one. */
static bool run_schedule(struct sweep *sweep, GError **error)
{
	bool sound = true;
	while (sound && advance(sweep, schedule_next))
		sound = run_session(sweep, error);
	progress_erase(&sweep->progress);
	return server_stop(sweep->runner, sound ? error : NULL) && sound;
}

/* Ranks must all make the same runs, and the samples of --heap have their origins already. */
static bool run_for_origins(struct sweep *sweep, GError **error)
{
	const struct plan *plan = sweep->plan;
	const struct settings *settings = &sweep->schedule.configuration->settings;
	if (!plan->sweep || plan->pid || plan->rank_count > 1 || settings->load || settings->heap ||
	    !settings->frequency || settings->no_explain)
		return true;
	schedule_start_origins(&sweep->schedule);
	return run_schedule(sweep, error);
}

static bool run_all(struct sweep *sweep, GError **error)
{
	const GPtrArray *configurations = sweep->plan->configurations;
	int due = 0;
	for (guint i = 0; i < configurations->len; i++)
		due += schedule_runs_due(sweep->store, configurations->pdata[i]);
	sweep->progress = progress_start(sweep->plan->sweep, due);
	for (guint i = 0; i < configurations->len; i++) {
		sweep->schedule = schedule_start(sweep->store, configurations->pdata[i]);
		if (!simulate(sweep, error))
			return false;
		do {
			if (!run_schedule(sweep, error))
				return false;
		} while (schedule_next_server(&sweep->schedule));
		if (!run_for_origins(sweep, error) ||
		    !store_flush(sweep->store, configurations->pdata[i], error) ||
		    !controls_run(sweep->runner, sweep->plan, configurations->pdata[i],
				  sweep->store, &sweep->progress, error))
			return false;
	}
	return true;
}

/* Writes the results. That follows an error too, since the runs before it still hold. */
static bool finish(struct sweep *sweep, bool with_summary, GError **error)
{
	const char *folder = sweep->plan->output;
	progress_erase(&sweep->progress);
	const struct result_list *results = store_results(sweep->store);
	if (!results->len)
		return true;
	bool written = store_finish(sweep->store, error);
	written = written && html_report_write(store_folder(sweep->store), results, error);
	/* Where the folder has failed us, the summary is all that is left of the last run. */
	if (with_summary || !written)
		summary_print(stderr, written ? folder : NULL, results);
	return written;
}

int sweep_run(const struct plan *plan, GError **error)
{
	g_autoptr(Runner) runner = runner_new();
	for (guint i = 0; i < plan->configurations->len; i++) {
		if (!job_check(plan, plan->configurations->pdata[i], error))
			return EXIT_OUR_ERROR;
	}
	g_autoptr(Store) store = store_open(plan, error);
	if (!store)
		return EXIT_OUR_ERROR;
	struct sweep sweep = { .plan = plan, .runner = runner, .store = store };
	bool ran = run_all(&sweep, error);
	bool finished = finish(&sweep, ran || sweep.progress.begun > 1, ran ? error : NULL);
	g_clear_pointer(&sweep.simulations, g_ptr_array_unref);
	if (!ran || !finished)
		return error_exit_status(*error);
	bool target_decides = !plan->sweep && store_results(store)->len;
	return !target_decides && interrupts_seen() ? 128 + interrupts_seen() : sweep.status;
}
