#include "runner/characterize/characterize.h"

#include "base/error.h"
#include "runner/characterize/description.h"
#include "runner/characterize/host.h"
#include "runner/characterize/trial.h"
#include "runner/characterize/valgrind.h"
#include "store/environment.h"

bool characterize_check(const struct plan *plan, const struct configuration *configuration,
			GError **error)
{
	const struct settings *settings = &configuration->settings;
	if (!plan->characterize && !g_str_equal(settings->bandwidth, "simulate"))
		return true;
	if (settings->delay > 0 || settings->duration > 0) {
		(void)FAIL(error, "the program runs far more slowly under Valgrind, so a bound in "
				  "time would select other work than in a native run; use markers, "
				  "--function, --start-at or --start-on");
		configuration_blame(configuration, settings->delay > 0 ? "delay" : "duration",
				    error);
		return false;
	}
	return valgrind_check(error);
}

static void add_caveats(const struct trial *trial, bool has_roofs, struct run *run)
{
	struct reason_list *reasons = &run->metrics.unavailable;
	if (model_is_set(burst_sampling, &run->metrics.characterization.sampling))
		reason_set(reasons, "ilp", REASON_SWITCHED_OFF,
			   "samples give only a lower bound, ilp_at_least; --exact measures it");
	if (!has_roofs)
		reason_set(reasons, "roofline", REASON_SWITCHED_OFF,
			   "this machine's bandwidth is not known yet; "
			   "`shumai-exec doctor --bandwidth` measures it");
	if (!host_knows_caches())
		warnings_add(&run->warnings, WARNING_ASSUMED_CACHE,
			     "the kernel does not describe this machine's caches; the DRAM bytes "
			     "are for a cache of an assumed size");
	if (trial->request->configuration->uses_time ||
	    run->metrics.window.kind == WINDOW_KIND_HARNESS)
		warnings_add(&run->warnings, WARNING_TIMED_UNDER_VALGRIND,
			     "a program that runs for a set time does less under Valgrind, and not "
			     "always the same: compare its counts per operation");
}

static void describe(const struct trial *trial, struct run *run, struct run_profiles *profiles)
{
	const struct server *server = trial->server;
	const struct session_request *request = trial->request;
	struct reason_list *reasons = &run->metrics.unavailable;
	if (!(run->threads_seen > 0)) {
		reason_set(reasons, "characterization", REASON_NO_WINDOW,
			   "no process that ran in the window reported its counts");
		return;
	}
	struct characterization *code = server->unreported ? &run->incomplete_characterization
							   : &run->metrics.characterization;
	description_fill(server->findings, request->configuration->settings.ilp_windows,
			 environment_machine(), code);
	code->modelled_cache_bytes = (double)server->settings.cache_lines * LINE_BYTES;
	bool has_roofs = host_roofs(request->threads ? request->threads : (int)run->threads_seen,
				    &code->peak);
	if (!server->unreported) {
		profiles->others = description_profiles(server->findings);
		add_caveats(trial, has_roofs, run);
		return;
	}
	g_autofree char *reason = g_strdup_printf(
		"%u of the window's processes got SIGKILL, outlived the target, or could not run "
		"under Valgrind; incomplete_characterization in the result has the others' "
		"figures",
		server->unreported);
	reason_set(reasons, "characterization", REASON_FAILED, reason);
}

int characterize_run(struct runner *runner, const struct session_request *request, GError **error)
{
	g_auto(Trial) trial = { request, .input_fd = -1, .describe = describe };
	return trial_run(&trial, runner, error);
}
