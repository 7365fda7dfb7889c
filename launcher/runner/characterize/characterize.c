#include "runner/characterize/characterize.h"

#include "base/error.h"
#include "runner/characterize/description.h"
#include "runner/characterize/host.h"
#include "runner/characterize/valgrind.h"
#include "runner/characterize/verdict.h"
#include "store/environment.h"
#include "store/model_json.h"

bool characterize_check(const struct plan *plan, const struct configuration *configuration,
			GError **error)
{
	const struct settings *settings = &configuration->settings;
	if (!plan->characterize && !g_str_equal(settings->bandwidth, "simulate"))
		return true;
	if (settings->delay > 0 || settings->duration > 0) {
		(void)FAIL(error,
			   "under Valgrind a bound in time would select other work than it does "
			   "natively; use markers, --function, --start-at or --start-on");
		configuration_blame(configuration, settings->delay > 0 ? "delay" : "duration",
				    error);
		return false;
	}
	return valgrind_check(error);
}

static void withhold(cJSON *found, unsigned missing, cJSON *run)
{
	g_autofree char *reason = g_strdup_printf(
		"%u of the window's processes got SIGKILL, outlived the target, or could not run "
		"under Valgrind; incomplete_characterization in the result has the others' "
		"figures",
		missing);
	json_set(run, "incomplete_characterization", found);
	json_unavailable(run, "characterization", reason);
}

static void describe(const struct trial *trial, cJSON *run, struct run_profiles *profiles)
{
	const struct configuration *configuration = trial->request->configuration;
	const struct findings *findings = trial->server->findings;
	int threads_seen = json_count(run, "threads_seen");
	if (!threads_seen) {
		json_unavailable(run, "characterization",
				 "nothing that ran in the window was reported");
		return;
	}
	struct characterization *code = model_new(characterization);
	description_fill(findings, configuration->settings.ilp_windows, environment_machine(),
			 code);
	code->modelled_cache_bytes = (double)trial->server->settings.cache_lines * LINE_BYTES;
	bool has_roofs = host_roofs(
		trial->request->threads ? trial->request->threads : threads_seen, &code->peak);
	cJSON *found = model_to_json(characterization, code);
	model_free(characterization, code);
	if (trial->server->unreported) {
		withhold(found, trial->server->unreported, run);
		return;
	}
	json_set(run, "characterization", found);
	if (json_members(found, "sampling"))
		json_unavailable(
			run, "ilp",
			"samples give only a lower bound, ilp_at_least; --exact measures it");
	if (!has_roofs)
		json_unavailable(run, "roofline",
				 "this machine's bandwidth is not known yet; "
				 "`shumai-exec doctor --bandwidth` measures it");
	profiles->others = description_profiles(findings);
	if (!host_knows_caches())
		json_warn(run,
			  "the kernel does not describe this machine's caches; the DRAM bytes are "
			  "those of an assumed one");
	if (configuration->uses_time ||
	    g_str_equal(json_text(json_get(run, "window"), "kind"), "harness"))
		json_warn(run,
			  "a program that runs for a set time does less under Valgrind, and not "
			  "always the same: compare its counts per operation");
}

static bool deliver_notes(const struct trial *trial, GError **error)
{
	const struct session_request *request = trial->request;
	cJSON **notes = trial->server->findings->notes;
	for (size_t i = 0; request->deliver_notes && i < G_N_ELEMENTS(json_note_keys); i++)
		if (notes[i] && !request->deliver_notes(request->context, json_note_keys[i],
							g_steal_pointer(&notes[i]), error))
			return false;
	return true;
}

int characterize_run(struct runner *runner, const struct session_request *request, GError **error)
{
	g_auto(Trial) trial = { request, .input_fd = -1 };
	g_autoptr(GDateTime) start = g_date_time_new_now_utc();
	g_autoptr(GError) fault = NULL;
	const GPtrArray *notes = symbolizer_notes(runner_symbolizer(runner));
	guint notes_before = notes->len;
	if (!trial_run(&trial, runner, &fault) && !trial.has_run) {
		g_propagate_error(error, g_steal_pointer(&fault));
		return -1;
	}

	cJSON *run = cJSON_CreateObject();
	struct run_profiles profiles = { 0 };
	verdict_record(&trial, run, fault ? NULL : &fault);
	g_autofree char *started = g_date_time_format_iso8601(start);
	json_set_text(run, "started", started);
	describe(&trial, run, &profiles);
	for (guint i = notes_before; i < notes->len; i++)
		json_warn(run, "%s", (const char *)notes->pdata[i]);
	int status = (int)json_number(run, "status");
	if (request->deliver(request->context, request->threads, run, &profiles,
			     fault ? NULL : &fault))
		deliver_notes(&trial, fault ? NULL : &fault);
	run_profiles_clear(&profiles);
	if (!fault)
		return status;
	g_propagate_error(error, g_steal_pointer(&fault));
	return -1;
}
