#include "plan/conflicts.h"

#include "plan/placeholders.h"

#include <string.h>

static struct origin origin_of(const struct benchmark *benchmark, const char *option)
{
	return benchmark_assignment(benchmark, option)->origin;
}

static bool refuse_pair(const struct benchmark *benchmark, const char *first, const char *second,
			const char *reason, GError **error)
{
	g_autofree char *other = origin_describe(origin_of(benchmark, second));
	return origin_fail(origin_of(benchmark, first), error, "it conflicts with %s; %s", other,
			   reason);
}

static bool check_one_window(const struct settings *settings, const struct benchmark *benchmark,
			     GError **error)
{
	const char *const kinds[] = {
		settings->window != WINDOW_AUTO ? "window" : NULL,
		settings->function ? "function" : NULL,
		settings->start_at  ? "start-at"
		: settings->stop_at ? "stop-at"
				    : NULL,
		settings->start_on  ? "start-on"
		: settings->stop_on ? "stop-on"
				    : NULL,
	};
	const char *chosen = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (kinds[i] && chosen)
			return refuse_pair(benchmark, chosen, kinds[i],
					   "a run has one kind of window, so keep one of them",
					   error);
		chosen = kinds[i] ? kinds[i] : chosen;
	}
	return true;
}

static bool check_pairs(const struct settings *settings, const struct benchmark *benchmark,
			const struct plan *plan, GError **error)
{
	static const char runs_once[] = "a running process is measured once, as it is";
	static const char no_output[] = "the output of a running process cannot be read";
	static const char own_cpus[] = "give a server its CPUs with --server-cpus";
	bool only_attaches = plan->pid && !settings->load;
	bool has_threads = benchmark_assignment(benchmark, "threads");
	const struct {
		bool occurs;
		const char *first, *second, *reason;
	} pairs[] = {
		{ settings->work && settings->work_per_thread, "work", "work-per-thread",
		  "keep one of them" },
		{ settings->sample_event && settings->sampler == SAMPLER_SIGNAL, "sample-event",
		  "sampler", "only perf can sample on an event" },
		{ settings->sample_event && !settings->frequency, "sample-event", "frequency",
		  "a frequency of 0 takes no samples" },
		{ settings->heap && !settings->frequency, "heap", "frequency",
		  "a frequency of 0 takes no samples" },
		{ settings->heap && !settings->profile_runs, "heap", "profile-runs",
		  "only profiled runs sample allocations" },
		{ settings->heap && plan->pid, "heap", "pid",
		  "a running process's allocator cannot be watched" },
		{ settings->timeout && settings->delay >= settings->timeout, "delay", "timeout",
		  "the run would end before its window opens" },
		{ has_threads && settings->clients->len, "clients", "threads",
		  "sweep one of them, and make the other a parameter of another name" },
		{ settings->load && settings->pin, "pin", "load", own_cpus },
		{ settings->load && settings->limit_cpus, "limit-cpus", "load", own_cpus },
		{ settings->load && strcmp(settings->bandwidth, "simulate") == 0, "bandwidth",
		  "load", "the simulation cannot run a server under load" },
		{ plan->pid && settings->server_cpus, "server-cpus", "pid", runs_once },
		{ only_attaches && settings->capture, "capture", "pid", no_output },
		{ plan->pid && has_threads, "threads", "pid", runs_once },
		{ only_attaches && settings->repeat > 1, "repeat", "pid", runs_once },
		{ only_attaches && settings->profile_runs >= 0, "profile-runs", "pid", runs_once },
		{ only_attaches && settings->warmup, "warmup", "pid", runs_once },
		{ only_attaches && settings->precision, "precision", "pid", runs_once },
		{ plan->pid && settings->pin, "pin", "pid", runs_once },
		{ plan->pid && settings->limit_cpus, "limit-cpus", "pid", runs_once },
		{ only_attaches && settings->timeout, "timeout", "pid",
		  "a running process is never ended; use --duration" },
		{ only_attaches && settings->start_on, "start-on", "pid", no_output },
		{ only_attaches && settings->stop_on, "stop-on", "pid", no_output },
		{ only_attaches && settings->score, "score", "pid", no_output },
		{ plan->pid && strcmp(settings->bandwidth, "simulate") == 0, "bandwidth", "pid",
		  "the simulation must start the program itself" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		if (pairs[i].occurs)
			return refuse_pair(benchmark, pairs[i].first, pairs[i].second,
					   pairs[i].reason, error);
	return true;
}

static bool check_needs(const struct settings *settings, const struct benchmark *benchmark,
			const struct plan *plan, GError **error)
{
	static const char needs_load[] = "it is for a server under --load; give that too, or put a "
					 "parameter of this name under [params]";
	const struct {
		bool unmet;
		const char *option, *message;
	} needs[] = {
		{ settings->start_nth > 1 && !settings->start_on, "start-nth",
		  "it counts the matches of --start-on; give that too" },
		{ settings->sample_period && !settings->sample_event, "sample-period",
		  "it is the period of --sample-event; give that too, or use --frequency" },
		{ settings->limit_cpus && !settings->threads->len, "limit-cpus",
		  "it needs thread counts; give --threads" },
		{ !settings->load && settings->clients->len, "clients", needs_load },
		{ !settings->load && settings->ready, "ready", needs_load },
		{ !settings->load && settings->server_cpus, "server-cpus", needs_load },
		{ !settings->load && settings->client_cpus, "client-cpus", needs_load },
		{ settings->clients->len && benchmark_parameter(benchmark, "clients"), "clients",
		  "a parameter has this name too; rename that" },
		{ settings->clients->len && !placeholders_use(benchmark, "clients"), "clients",
		  "every count would run the same load; put {clients} into --load" },
		{ settings->load && plan->characterize, "load",
		  "characterize cannot run a server under load" },
		{ plan->pid && plan->characterize, "pid",
		  "characterize must start the program itself; give its command" },
		{ settings->precision && plan->rank_count > 1, "precision",
		  "the MPI ranks would disagree on when to stop; use --repeat" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
		if (needs[i].unmet)
			return origin_fail(origin_of(benchmark, needs[i].option), error, "%s",
					   needs[i].message);
	return true;
}

bool conflicts_check(const struct settings *settings, const struct benchmark *benchmark,
		     const struct plan *plan, GError **error)
{
	return check_one_window(settings, benchmark, error) &&
	       check_pairs(settings, benchmark, plan, error) &&
	       check_needs(settings, benchmark, plan, error);
}
