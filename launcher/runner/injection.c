#include "runner/injection.h"

#include "base/clock.h"
#include "base/error.h"
#include "meters/ptrace_sampler.h"
#include "meters/samples.h"
#include "target/trace/agent_loader.h"
#include "target/trace/inject.h"

void injection_init(struct injection *injection, struct inferior *inferior, int channel_fd)
{
	*injection = (struct injection){ inferior, channel_fd, .next_sample = UINT64_MAX,
					 .programs = g_hash_table_new(NULL, NULL) };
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

bool injection_defines_window(const struct inferior *inferior, const char *program)
{
	bool has_markers = false;
	probes_inspect(inferior->probes, program, &has_markers, NULL);
	return names_a_function(inferior->settings) ||
	       (has_markers && inferior->channel->shared->markers_mark);
}

bool injection_is_wanted(const struct inferior *inferior, struct process *process, bool *wanted,
			 GError **error)
{
	const struct settings *settings = inferior->settings;
	*wanted = false;
	if (!names_a_function(settings) && settings->window != WINDOW_AUTO &&
	    settings->window != WINDOW_MARKERS)
		return true;
	return probes_inspect_process(inferior->probes, inferior->code, process, wanted, error);
}

static void note_agents_code(struct inferior *inferior, struct process *process, pid_t tid)
{
	g_autoptr(GArray) mappings = proc_mappings(tid);
	const struct mapping *code = mappings ? agent_code_among(mappings) : NULL;
	if (!code)
		return;
	code_map(inferior->code, process, code);
	process->agent_module = code_module(inferior->code, process, code);
}

bool injection_start_agent(struct injection *injection, struct process *process,
			   struct ptrace_stop *stopped, GError **error)
{
	struct inferior *inferior = injection->inferior;
	/* The kernel's record of the exec, which says that the agent is gone, must come first. */
	window_poll(inferior->window, clock_now());
	meters_drain(inferior->meters);
	uint64_t table = injection->channel_fd < 0
				 ? inject_into_segment(stopped, inferior->channel, error)
				 : inject_into_file(stopped, inferior->channel,
						    injection->channel_fd, error);
	if (!table)
		return false;
	process->takes_snapshot_signal = false;
	inferior_agent_started(inferior,
			       tasks_add(inferior->tasks, process->pid, ptrace_stop_tid(stopped), 0,
					 inferior->window->now),
			       table);
	note_agents_code(inferior, process, ptrace_stop_tid(stopped));
	return true;
}

struct stop_request {
	struct injection *injection;
	struct process *process;
	stopped_work work;
	void *context;
	GError **error;
	bool succeeded;
};

static void stop_and_work(void *context)
{
	struct stop_request *request = context;
	struct injection *injection = request->injection;
	struct ptrace_stop *stopped = ptrace_stop_running(request->process, request->error);
	if (!stopped)
		return;
	request->succeeded = !request->work || request->work(request->context, request->process,
							     stopped, request->error);
	if (!request->succeeded)
		g_prefix_error(request->error, "process %d: ", request->process->pid);
	double pause = ptrace_stop_end(stopped);
	injection->longest_pause = MAX(injection->longest_pause, pause);
}

bool injection_stop_process(struct injection *injection, struct process *process, stopped_work work,
			    void *context, GError **error)
{
	struct stop_request request = { injection, process, work, context, error };
	tracing_run(stop_and_work, &request);
	return request.succeeded;
}

void injection_start_sampler(struct injection *injection)
{
	struct inferior *inferior = injection->inferior;
	bool beside_perf = meters_use_perf(inferior->meters);
	/* Attaching with perf_event promises not to stop a thread for its samples. */
	if (!injection->sampler && inferior->settings->frequency &&
	    session_is_profiled(inferior->session) && !(beside_perf && injection->channel_fd >= 0))
		injection->sampler =
			ptrace_sampler_new(meters_sampling(inferior->meters), beside_perf);
}

void injection_stop_sampler(struct injection *injection)
{
	g_clear_pointer(&injection->sampler, ptrace_sampler_free);
	injection->next_sample = UINT64_MAX;
}

static const char *explain_withdrawal(enum withdrawal reason)
{
	switch (reason) {
	case WITHDRAWN_FOR_SIGNAL_STACK:
		return "has a signal stack that is not safe for our signal, so it was sampled from "
		       "outside";
	case WITHDRAWN_FOR_HANDLER:
		return "replaced our handler of signal 33, so it was sampled from outside";
	case WITHDRAWN_FOR_FILTER:
		return "has a seccomp filter that forbids the agent's system calls, so it was "
		       "measured "
		       "from outside; its own markers count, but not those of programs that it "
		       "starts";
	default:
		return "has a seccomp filter that leaves the agent no clock, so it was measured "
		       "from "
		       "outside, and its markers did nothing from then on";
	}
}

void injection_take_over(struct injection *injection, struct process *process, uint64_t reason)
{
	struct inferior *inferior = injection->inferior;
	g_autofree char *program = g_strdup_printf("/proc/%d/exe", process_live_id(process));
	g_autofree char *name = injection_name_of(program);
	process->withdrawal = CLAMP(reason, WITHDRAWN_FOR_SIGNAL_STACK, WITHDRAWN_WITHOUT_CLOCK);
	injection->lacks_doorbell |= process->withdrawal == WITHDRAWN_FOR_FILTER;
	deep_stacks_stop_signals(process);
	injection_start_sampler(injection);
	warnings_add(&inferior->session->run->warnings, WARNING_AGENT_WITHDREW, "%s %s", name,
		     explain_withdrawal(process->withdrawal));
}

void injection_sample(struct injection *injection)
{
	const double least_rest = 1e-5, rest_without_doorbell = 0.005;
	struct meters *meters = injection->inferior->meters;
	if (meters_samples(meters)->deep.lacks_signal)
		injection_start_sampler(injection);
	injection->next_sample = injection->lacks_doorbell
					 ? clock_now() + clock_ticks(rest_without_doorbell)
					 : UINT64_MAX;
	if (!injection->sampler)
		return;
	uint64_t due = ptrace_sampler_tick(injection->sampler);
	due = MIN(due, injection->next_sample);
	injection->next_sample = MAX(due, clock_now() + clock_ticks(least_rest));
	if (ptrace_sampler_was_needed(injection->sampler))
		meters_sampled_by_ptrace(meters);
}

void injection_finish(struct injection *injection)
{
	const GError *refusal =
		injection->sampler ? ptrace_sampler_refusal(injection->sampler) : NULL;
	if (!refusal)
		return;
	if (meters_use_perf(injection->inferior->meters)) {
		warnings_add(
			&injection->inferior->session->run->warnings, WARNING_NOT_FOLLOWED,
			"deep stacks are [truncated], since only ptrace could have copied them "
			"whole: %s",
			refusal->message);
		return;
	}
	GError *error = NULL;
	(void)FAIL(&error, "perf_event is not available, and sampling by ptrace failed: %s",
		   refusal->message);
	if (ptrace_sampler_has_sampled(injection->sampler)) {
		warnings_add(&injection->inferior->session->run->warnings, WARNING_NOT_FOLLOWED,
			     "%s", error->message);
		g_error_free(error);
	} else {
		session_fail(injection->inferior->session, error);
	}
}
