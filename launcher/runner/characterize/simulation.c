#include "runner/characterize/simulation.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/format.h"
#include "base/json.h"
#include "flamegraph/printable.h"
#include "meters/bandwidth/peak.h"
#include "runner/characterize/host.h"
#include "runner/characterize/metrics.h"
#include "runner/characterize/trial.h"
#include "runner/characterize/valgrind.h"
#include "target/input.h"
#include "target/interrupts.h"

/* One run under Valgrind, and the DRAM traffic of its window in bytes. */
struct simulation {
	int threads;
	struct run *run;
	bool is_timed; /* the program runs for a set time */
	double read, written;
	double cache_bytes;
	double cold_bytes; /* read only to fill the cache at first */
};

static void free_simulation(void *simulation)
{
	model_free(run, ((struct simulation *)simulation)->run);
	g_free(simulation);
}

static bool missed_input(const struct trial *trial)
{
	const GPtrArray *processes = trial->server->findings->processes;
	if (trial->request->plan->sweep || !input_is_read_once())
		return false;
	for (guint i = 0; i < processes->len; i++)
		if (((const struct found_process *)processes->pdata[i])->totals.read_empty_input)
			return true;
	return false;
}

static struct simulation *simulation_of(const struct trial *trial, struct run *run)
{
	if (missed_input(trial))
		text_set(&run->failure, "it reads standard input, which can be read only once; "
					"redirect that from a file");
	else if (trial->server->unreported && !run->failure)
		text_set(&run->failure,
			 "some of its processes were killed, outlived it, or could not run");
	g_autoptr(GPtrArray) threads = findings_threads(trial->server->findings);
	struct thread_totals totals = thread_totals_of(threads->pdata, threads->len);
	double cache_bytes = (double)trial->server->settings.cache_lines * LINE_BYTES;
	struct simulation *simulation = g_new(struct simulation, 1);
	*simulation = (struct simulation){
		.threads = trial->request->threads,
		.run = run,
		.is_timed = trial->request->configuration->uses_time,
		.read = (double)totals.counts[COUNT_DRAM_READ],
		.written = (double)totals.counts[COUNT_DRAM_WRITTEN],
		.cache_bytes = cache_bytes,
		.cold_bytes =
			fmin((double)totals.counts[COUNT_COLD_LINES] * LINE_BYTES, cache_bytes),
	};
	return simulation;
}

static bool keep_run(void *context, int threads, struct run *run,
		     const struct run_profiles *profiles, GError **error)
{
	(void)threads, (void)profiles, (void)error;
	*(struct run **)context = run;
	return true;
}

static struct simulation *simulate(struct runner *runner, const struct session_request *request,
				   int threads, double timeout, GError **error)
{
	struct run *run = NULL;
	struct session_request silent = { request->plan, request->configuration,
					  threads,	 open("/dev/null", O_WRONLY | O_CLOEXEC),
					  keep_run,	 .context = &run };
	/* A single run gets our input itself, so nothing may be taken from that. */
	int input_fd = request->plan->sweep ? -1 : input_open_anew();
	g_auto(Trial) trial = { &silent, true, input_fd, .timeout = timeout };
	struct simulation *simulation = NULL;
	/* An error that is the trial's failure costs only the bandwidth, so the sweep goes on. */
	if (trial_run(&trial, runner, error) >= 0 ||
	    (run && run->failure_code == FAILURE_NOT_MEASURED)) {
		g_clear_error(error);
		simulation = simulation_of(&trial, g_steal_pointer(&run));
	}
	g_clear_pointer(&run, run_free);
	close(silent.log_fd);
	if (trial.input_fd >= 0)
		close(trial.input_fd);
	return simulation;
}

GPtrArray *simulations_run(struct runner *runner, const struct session_request *request,
			   const struct store *store, GError **error)
{
	const struct configuration *configuration = request->configuration;
	g_autoptr(GPtrArray) simulations = g_ptr_array_new_with_free_func(free_simulation);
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
		struct simulation *simulation = simulate(runner, request, threads, 0, error);
		if (!simulation)
			return NULL;
		g_ptr_array_add(simulations, simulation);
	}
	return g_steal_pointer(&simulations);
}

/* The native run's work over the simulated run's; NAN if that cannot be told. */
static double work_ratio(const struct simulation *simulation, const struct metrics *native)
{
	double ratio = native->operations / simulation->run->metrics.operations;
	if (isfinite(ratio))
		return ratio;
	return simulation->is_timed || native->window.kind == WINDOW_KIND_HARNESS ? NAN : 1;
}

/* Why a simulation that succeeded does not hold for a native run; NULL if it does. */
static const char *why_not_comparable(const struct simulation *simulation, const struct run *run)
{
	const struct window_metrics *window = &run->metrics.window;
	if (run->failure || window->cut || !(window->seconds > 0))
		return "the run did not complete the window that was simulated";
	if (simulation->run->metrics.window.kind != window->kind)
		return "the simulated run had another kind of window";
	if (isnan(work_ratio(simulation, &run->metrics)))
		return "the run lasts a set time, so the simulated one did other work; count "
		       "operations with shumai_add_ops or --function";
	return NULL;
}

/* The simulated cache is empty when the window opens, and is written back when it closes. */
static void warn_of_cold_cache(const struct simulation *simulation, struct run *run)
{
	double read = simulation->read, written = simulation->written;
	double cold = simulation->cold_bytes;
	double share = (fmin(cold, read) + fmin(cold, written)) / (read + written);
	if (share > 0.25)
		warnings_add(&run->warnings, WARNING_COLD_CACHE,
			     "up to %.0f%% of the simulated bandwidth only fills a cold cache and "
			     "empties it again; the native run may find that data in its cache, "
			     "and use less",
			     100 * share);
}

static void set_bandwidth(const struct simulation *simulation, struct run *run)
{
	struct bandwidth_metrics *bandwidth = &run->metrics.bandwidth;
	double seconds = run->metrics.window.seconds, ratio = work_ratio(simulation, &run->metrics);
	double read = simulation->read * ratio / seconds;
	double write = simulation->written * ratio / seconds;
	bandwidth->rates = (struct traffic_rates){ read, write, read + write, seconds };
	bandwidth->source = BANDWIDTH_SIMULATE;
	bandwidth->scope = SCOPE_PROCESS;
	bandwidth->estimated = true;
	bandwidth->bias = g_strdup_printf("simulated, with %s %s LRU cache that starts cold%s; no "
					  "prefetching, and none of the kernel's traffic",
					  host_knows_caches() ? "a" : "an assumed",
					  format_bytes(simulation->cache_bytes).text,
					  ratio != 1 ? ", and scaled by operations" : "");
	bandwidth_add_peak(bandwidth, simulation->threads ? simulation->threads
							  : (int)fmax(run->threads_seen, 0));
	warn_of_cold_cache(simulation, run);
}

static void apply(const struct simulation *simulation, struct run *run)
{
	struct reason_list *reasons = &run->metrics.unavailable;
	const char *obstacle = why_not_comparable(simulation, run);
	model_clear(bandwidth_metrics, &run->metrics.bandwidth);
	if (simulation->run->failure) {
		g_autofree char *text =
			g_strconcat("the simulated run failed: ", simulation->run->failure, NULL);
		reason_set(reasons, "bandwidth", REASON_FAILED, text);
	} else if (obstacle) {
		reason_set(reasons, "bandwidth", REASON_NOT_APPLICABLE, obstacle);
	} else {
		set_bandwidth(simulation, run);
	}
}

void simulations_apply(const GPtrArray *simulations, int threads, struct run *run)
{
	for (guint i = 0; simulations && i < simulations->len; i++) {
		const struct simulation *simulation = simulations->pdata[i];
		if (simulation->threads == threads)
			apply(simulation, run);
	}
}

double simulation_bandwidth(struct runner *runner, const struct session_request *request,
			    const struct run *native, double timeout)
{
	const struct settings *settings = &request->configuration->settings;
	g_autoptr(GError) error = NULL;
	if (settings->delay > 0 || settings->duration > 0 || !valgrind_check(&error))
		return NAN;
	struct simulation *simulation =
		simulate(runner, request, request->threads, timeout, &error);
	if (!simulation)
		return NAN;
	g_autoptr(Run) run = model_copy(run, native);
	apply(simulation, run);
	free_simulation(simulation);
	return run->metrics.bandwidth.rates.total;
}
