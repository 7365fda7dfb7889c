#include "runner/injection.h"

#include "base/clock.h"
#include "base/error.h"
#include "meters/ptrace_sampler.h"
#include "target/trace/agent_loader.h"
#include "target/trace/inject.h"

void injection_init(struct injection *injection, struct session *session, int channel_fd)
{
	*injection =
		(struct injection){ session, channel_fd, .programs = g_hash_table_new(NULL, NULL) };
}

void injection_clear(struct injection *injection)
{
	g_clear_pointer(&injection->sampler, ptrace_sampler_free);
	g_clear_pointer(&injection->programs, g_hash_table_unref);
}

char *injection_name_of(const char *path)
{
	g_autofree char *file =
		g_str_has_prefix(path, "/proc/") ? g_file_read_link(path, NULL) : NULL;
	return g_path_get_basename(file ? file : path);
}

static bool names_a_function(const struct settings *settings)
{
	return settings->function || settings->start_at || settings->stop_at;
}

bool injection_defines_window(const struct session *session, const char *program)
{
	bool has_markers = false;
	probes_inspect(session->cache->probes, program, &has_markers, NULL);
	return names_a_function(session->settings) ||
	       (has_markers && session->channel->shared->markers_mark);
}

bool injection_is_wanted(const struct session *session, struct process *process, bool *wanted,
			 GError **error)
{
	const struct settings *settings = session->settings;
	*wanted = false;
	if (!names_a_function(settings) && settings->window != WINDOW_AUTO &&
	    settings->window != WINDOW_MARKERS)
		return true;
	return probes_inspect_process(session->cache->probes, session->code, process, wanted,
				      error);
}

static void note_agents_code(struct session *session, struct process *process, pid_t tid)
{
	g_autoptr(GArray) mappings = proc_mappings(tid);
	const struct mapping *code = mappings ? agent_code_among(mappings) : NULL;
	if (!code)
		return;
	code_map(session->code, process, code);
	process->agent_module = code_module(session->code, process, code);
}

bool injection_start_agent(struct injection *injection, struct process *process,
			   struct ptrace_stop *stopped, GError **error)
{
	struct session *session = injection->session;
	/* The kernel's record of the exec, which says that the agent is gone, must come first. */
	window_poll(session->window, clock_now());
	meters_drain(session->meters);
	uint64_t table =
		injection->channel_fd < 0
			? inject_into_segment(stopped, session->channel, error)
			: inject_into_file(stopped, session->channel, injection->channel_fd, error);
	if (!table)
		return false;
	process->takes_snapshot_signal = false;
	session_agent_started(session,
			      tasks_add(session->tasks, process->pid, ptrace_stop_tid(stopped), 0,
					session->window->now),
			      table);
	note_agents_code(session, process, ptrace_stop_tid(stopped));
	return true;
}

struct holding {
	struct injection *injection;
	struct process *process;
	stopped_work work;
	void *context;
	GError **error;
	bool succeeded;
};

static void stop_and_work(void *context)
{
	struct holding *holding = context;
	struct injection *injection = holding->injection;
	struct ptrace_stop *stopped = ptrace_stop_running(holding->process, holding->error);
	if (!stopped)
		return;
	holding->succeeded = !holding->work || holding->work(holding->context, holding->process,
							     stopped, holding->error);
	if (!holding->succeeded)
		g_prefix_error(holding->error, "process %d: ", holding->process->pid);
	double pause = ptrace_stop_end(stopped);
	injection->longest_pause = MAX(injection->longest_pause, pause);
}

bool injection_stop_process(struct injection *injection, struct process *process, stopped_work work,
			    void *context, GError **error)
{
	struct holding holding = { injection, process, work, context, error };
	tracing_run(stop_and_work, &holding);
	return holding.succeeded;
}

void injection_start_sampler(struct injection *injection)
{
	struct session *session = injection->session;
	bool beside_perf = meters_use_perf(session->meters);
	/* Attaching with perf_event promises not to stop a thread for its samples. */
	if (!injection->sampler && session->settings->frequency &&
	    !(beside_perf && injection->channel_fd >= 0))
		injection->sampler =
			ptrace_sampler_new(meters_samples(session->meters), beside_perf);
}

static void sample(struct injection *injection)
{
	struct session *session = injection->session;
	const double soonest = 1e-5;
	uint64_t due = ptrace_sampler_tick(injection->sampler), now = clock_now();
	session->most_poll_seconds =
		due == UINT64_MAX
			? 0
			: MAX(soonest, due > now ? clock_seconds((double)(due - now)) : 0);
	if (ptrace_sampler_was_needed(injection->sampler))
		meters_sampled_by_ptrace(session->meters);
}

void injection_poll(struct injection *injection)
{
	if (injection->session->window->now >= injection->next_look)
		injection_look(injection);
	if (meters_samples(injection->session->meters)->lacks_deep_signal)
		injection_start_sampler(injection);
	if (injection->sampler)
		sample(injection);
}

void injection_finish(struct injection *injection)
{
	const GError *refusal =
		injection->sampler ? ptrace_sampler_refusal(injection->sampler) : NULL;
	if (!refusal)
		return;
	if (meters_use_perf(injection->session->meters)) {
		json_warn(injection->session->run,
			  "deep stacks are [truncated], since only ptrace could have copied them "
			  "whole: %s",
			  refusal->message);
		return;
	}
	GError *error = NULL;
	(void)FAIL(&error, "perf_event is not available, and sampling by ptrace failed: %s",
		   refusal->message);
	if (ptrace_sampler_has_sampled(injection->sampler)) {
		json_warn(injection->session->run, "%s", error->message);
		g_error_free(error);
	} else {
		session_fail(injection->session, error);
	}
}
