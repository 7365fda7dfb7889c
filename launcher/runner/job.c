#include "runner/job.h"

#include <unistd.h>

#include "runner/attach.h"
#include "runner/characterize/characterize.h"
#include "runner/characterize/simulation.h"
#include "runner/launch.h"
#include "target/cpus.h"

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
	return characterize_check(plan, configuration, error);
}

static bool deliver(void *context, int threads, struct run *run,
		    const struct run_profiles *profiles, GError **error)
{
	struct job *job = context;
	text_set(&job->failure, run->failure);
	if (job->is_warm_up) {
		run_free(run);
		return true;
	}
	if (run->failure || !job->logs_only_failures)
		text_set(&run->log, job->log);
	simulations_apply(job->simulations, threads, run);
	return store_add_run(job->store, job->request.configuration, threads, run, profiles, error);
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
	if (request->plan->characterize)
		return characterize_run(runner, request, error);
	return (request->plan->pid ? attach_run : launch_run)(runner, request, error);
}

void job_clear(struct job *job)
{
	if (job->request.log_fd >= 0)
		close(job->request.log_fd);
	g_free(job->log);
	g_free(job->failure);
}
