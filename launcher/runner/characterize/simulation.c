#include "runner/characterize/simulation.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/format.h"
#include "flamegraph/printable.h"
#include "meters/bandwidth/peak.h"
#include "runner/characterize/host.h"
#include "runner/characterize/metrics.h"
#include "runner/characterize/verdict.h"
#include "target/input.h"
#include "target/interrupts.h"

static bool input_is_empty(void)
{
	struct stat input, null;
	return fstat(STDIN_FILENO, &input) != 0 ||
	       (stat("/dev/null", &null) == 0 && S_ISCHR(input.st_mode) &&
		input.st_rdev == null.st_rdev);
}

static bool missed_input(const struct trial *trial)
{
	const GPtrArray *processes = trial->server->findings->processes;
	if (trial->request->plan->sweep || trial->input_fd >= 0 || input_is_empty())
		return false;
	for (guint i = 0; i < processes->len; i++)
		if (((const struct found_process *)processes->pdata[i])->totals.read_empty_input)
			return true;
	return false;
}

static void record_traffic(const struct trial *trial, cJSON *simulation)
{
	g_autoptr(GPtrArray) threads = findings_threads(trial->server->findings);
	struct metrics metrics = metrics_of(threads->pdata, threads->len);
	const struct configuration *configuration = trial->request->configuration;
	double cache_bytes = (double)trial->server->settings.cache_lines * LINE_BYTES;
	json_set_number(simulation, "read", (double)metrics.counts[COUNT_DRAM_READ]);
	json_set_number(simulation, "write", (double)metrics.counts[COUNT_DRAM_WRITTEN]);
	json_set_number(simulation, "cache_bytes", cache_bytes);
	json_set_number(simulation, "cold_bytes",
			fmin((double)metrics.counts[COUNT_COLD_LINES] * LINE_BYTES, cache_bytes));
	json_set_number(simulation, "threads", trial->request->threads);
	json_set(simulation, "is_timed", cJSON_CreateBool(configuration->uses_time));
	json_set(simulation, "is_assumed", cJSON_CreateBool(!host_knows_caches(trial->machine)));
	if (missed_input(trial))
		json_set_text(simulation, "failure",
			      "it reads standard input, which can be read only once; redirect that "
			      "from a file");
	else if (trial->server->unreported && !json_text(simulation, "failure"))
		json_set_text(simulation, "failure",
			      "some of its processes were killed, outlived it, or could not run");
}

static cJSON *simulate(struct runner *runner, const struct session_request *request, int threads,
		       GError **error)
{
	struct session_request silent = *request;
	silent.threads = threads;
	silent.log_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	g_auto(Trial) trial = { &silent, true, input_reopen() };
	cJSON *simulation = NULL;
	if (trial_run(&trial, runner, error)) {
		simulation = cJSON_CreateObject();
		verdict_record(&trial, simulation, NULL);
		record_traffic(&trial, simulation);
	}
	close(silent.log_fd);
	if (trial.input_fd >= 0)
		close(trial.input_fd);
	return simulation;
}

cJSON *simulations_run(struct runner *runner, const struct session_request *request,
		       const struct store *store, GError **error)
{
	const struct configuration *configuration = request->configuration;
	g_autoptr(cJSON) simulations = cJSON_CreateArray();
	if (request->plan->characterize ||
	    !g_str_equal(configuration->settings.bandwidth, "simulate"))
		return g_steal_pointer(&simulations);
	for (guint i = 0; i < configuration->thread_counts->len && !interrupts_seen(); i++) {
		int threads = g_array_index(configuration->thread_counts, int, i);
		if (!store_wants_run(store, configuration, threads))
			continue;
		g_autofree char *name = printable(configuration->name);
		g_printerr("Simulating the memory traffic of %s (%u of %u)\n", name, i + 1,
			   configuration->thread_counts->len);
		if (!cJSON_AddItemToArray(simulations, simulate(runner, request, threads, error)))
			return NULL;
	}
	return g_steal_pointer(&simulations);
}

static const char *window_kind(const cJSON *run)
{
	return json_text(json_get(run, "window"), "kind");
}

/* How many times the simulated work the native run did; NAN if that cannot be told. */
static double work_ratio(const cJSON *simulation, const cJSON *run)
{
	double ratio = json_number(run, "operations") / json_number(simulation, "operations");
	if (isfinite(ratio))
		return ratio;
	bool is_timed =
		json_flag(simulation, "is_timed") || g_strcmp0(window_kind(run), "harness") == 0;
	return is_timed ? NAN : 1;
}

static char *why_no_figure(const cJSON *simulation, const cJSON *run)
{
	if (json_text(simulation, "failure"))
		return g_strconcat("the simulated run failed: ", json_text(simulation, "failure"),
				   NULL);
	if (json_text(run, "failure") || json_flag(json_get(run, "window"), "cut") ||
	    !(json_number(json_get(run, "window"), "seconds") > 0))
		return g_strdup("the run did not complete the window that was simulated");
	if (g_strcmp0(window_kind(simulation), window_kind(run)) != 0)
		return g_strdup("the simulated run had another kind of window");
	if (isnan(work_ratio(simulation, run)))
		return g_strdup(
			"the run lasts a set time, so the simulated one did other work; count "
			"operations with shumai_add_ops or --function");
	return NULL;
}

/* What the cache held before the window, and holds after it, is not simulated. */
static void warn_of_edges(const cJSON *simulation, cJSON *run)
{
	double read = json_number(simulation, "read"), written = json_number(simulation, "write");
	double cold = json_number(simulation, "cold_bytes");
	double share = (fmin(cold, read) + fmin(cold, written)) / (read + written);
	if (share > 0.25)
		json_warn(run,
			  "up to %.0f%% of the simulated bandwidth only fills a cold cache and "
			  "empties it again, which the native run may not need to",
			  100 * share);
}

static void apply(const cJSON *simulation, cJSON *run)
{
	g_autofree char *reason = why_no_figure(simulation, run);
	if (reason) {
		json_set(run, "bandwidth", cJSON_CreateNull());
		json_unavailable(run, "bandwidth", reason);
		return;
	}
	double seconds = json_number(json_get(run, "window"), "seconds");
	double ratio = work_ratio(simulation, run);
	double read = json_number(simulation, "read"), written = json_number(simulation, "write");
	g_autofree char *bias =
		g_strdup_printf("simulated, with %s %s LRU cache that starts cold%s; no "
				"prefetching, and none of the "
				"kernel's traffic",
				json_flag(simulation, "is_assumed") ? "an assumed" : "a",
				format_bytes(json_number(simulation, "cache_bytes")).text,
				ratio != 1 ? ", and scaled by operations" : "");

	cJSON *bandwidth = cJSON_CreateObject();
	json_set_number(bandwidth, "read", read * ratio / seconds);
	json_set_number(bandwidth, "write", written * ratio / seconds);
	json_set_number(bandwidth, "total", (read + written) * ratio / seconds);
	json_set_number(bandwidth, "seconds", seconds);
	json_set_text(bandwidth, "source", "simulate");
	json_set_text(bandwidth, "scope", "process");
	json_set_text(bandwidth, "bias", bias);
	json_set(bandwidth, "estimated", cJSON_CreateTrue());
	int threads = json_count(simulation, "threads");
	bandwidth_add_peak(bandwidth, threads ? threads : json_count(run, "threads_seen"));
	json_set(run, "bandwidth", bandwidth);
	warn_of_edges(simulation, run);
}

void simulations_apply(const cJSON *simulations, int threads, cJSON *run)
{
	const cJSON *simulation;
	cJSON_ArrayForEach(simulation, simulations) {
		if (json_count(simulation, "threads") == threads)
			apply(simulation, run);
	}
}
