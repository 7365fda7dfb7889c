#include "runner/job.h"

#include <unistd.h>

#include "runner/attach.h"
#include "runner/characterize/characterize.h"
#include "runner/characterize/simulation.h"
#include "runner/launch.h"
#include "runner/load.h"
#include "runner/profiled_runs.h"
#include "runner/server.h"
#include "target/cpus.h"
#include "target/interrupts.h"

bool job_check(const struct plan *plan, const struct configuration *configuration, GError **error)
{
	const struct settings *settings = &configuration->settings;
	uint64_t period;
	g_autoptr(GArray) cpus = settings->pin ? cpus_in_order(settings->pin, error) : NULL;
	if (settings->pin && !cpus) {
		configuration_blame(configuration, "pin", error);
		return false;
	}
	g_autoptr(GArray) attrs =
		settings->sample_event
			? event_sampling_attrs(settings->sample_event, &period, error)
			: NULL;
	if (settings->sample_event && !attrs) {
		configuration_blame(configuration, "sample_event", error);
		return false;
	}
	return server_check(configuration, error) && characterize_check(plan, configuration, error);
}

/* Something that stops us in every run, as cpulimit does, must not keep the sweep from ending. */
static bool is_to_run_again(const struct job *job, const struct run *run)
{
	const int most_in_a_row = 3;
	struct progress *progress = job->progress;
	bool is_spoilt =
		run->suspended || (run->first_to_read && run->failure_code != FAILURE_NOT_MEASURED);
	progress->spoilt_runs = is_spoilt ? progress->spoilt_runs + 1 : 0;
	if (!is_spoilt || !job->may_run_again || job->is_warm_up ||
	    progress->spoilt_runs > most_in_a_row || run->failure_code == FAILURE_INTERRUPTED)
		return false;
	progress_announce(run->suspended ? "this run was suspended, so it is run again"
					 : "this run recorded the standard input, so it is run "
					   "again from the record");
	progress->due += progress->due > 0;
	return true;
}

static bool deliver(void *context, int threads, struct run *run,
		    const struct run_profiles *profiles, GError **error)
{
	struct job *job = context;
	text_set(&job->failure, run->failure);
	job->was_dropped = is_to_run_again(job, run);
	if (job->is_warm_up || job->was_dropped) {
		run_free(run);
		return true;
	}
	if (run->failure || !job->logs_only_failures)
		text_set(&run->log, job->log);
	run->block = job->block;
	simulations_apply(job->simulations, threads, run);
	/* Watching the allocator distorts a profile. */
	return store_add_run(job->store, job->request.configuration, threads, run,
			     run->origins ? &(struct run_profiles){ 0 } : profiles, error);
}

static void heartbeat(void *context)
{
	progress_refresh(((struct job *)context)->progress);
}

int job_run(struct job *job, struct runner *runner, GError **error)
{
	struct session_request *request = &job->request;
	request->deliver = deliver;
	request->heartbeat = heartbeat;
	request->context = job;
	if (request->purpose == RUN_TIMED)
		request->agent_need = profiled_runs_agent_need(result_point(
			store_result(job->store, request->configuration), request->threads));
	if (request->plan->characterize)
		return characterize_run(runner, request, error);
	if (request->configuration->settings.load) {
		if (!server_ensure(runner, request, store_folder(job->store), error))
			return -1;
		return interrupts_seen() ? 0 : load_run(runner, request, error);
	}
	return (request->plan->pid ? attach_run : launch_run)(runner, request, error);
}

void job_clear(struct job *job)
{
	if (job->request.log_fd >= 0)
		close(job->request.log_fd);
	g_free(job->log);
	g_free(job->failure);
}
