#include "runner/inferior.h"

#include "hooks/probes_install.h"
#include "meters/samples.h"

static void on_started(void *context, struct thread *thread)
{
	struct inferior *inferior = context;
	if (thread->process->threads.length == 1 && thread->process->agent_table)
		probes_inherit(inferior->probes, thread->process);
	meters_thread_started(inferior->meters, thread);
}

static void on_ended(void *context, struct thread *thread)
{
	struct inferior *inferior = context;
	meters_thread_ended(inferior->meters, thread);
	placement_release(&inferior->placement, thread);
}

static void on_retiring(void *context, struct thread *thread)
{
	meters_thread_retiring(((struct inferior *)context)->meters, thread);
}

bool inferior_is_attached(const struct inferior *inferior)
{
	return inferior->session->request->plan->pid || inferior->settings->load;
}

bool inferior_is_bare(const struct inferior *inferior)
{
	return inferior->session->request->agent_need != AGENT_NEEDED;
}

bool inferior_prepare(struct inferior *inferior, const struct event_list *events, GError **error)
{
	struct symbolizer *symbolizer = inferior->session->runner->symbolizer;
	inferior->tasks =
		tasks_new(symbolizer, inferior->pid,
			  &(struct tasks_listener){ on_started, on_ended, on_retiring, inferior });
	inferior->code = code_new(symbolizer);
	inferior->window = window_new(inferior->settings, inferior->channel, inferior->tasks);
	struct meters_setup setup = { inferior->window,
				      inferior->code,
				      events,
				      inferior_is_attached(inferior),
				      inferior->session->threads,
				      .profiled = session_is_profiled(inferior->session),
				      .agent_need = inferior->session->request->agent_need,
				      .client = inferior->session->client };
	inferior->meters = meters_new(&setup, error);
	return inferior->meters;
}

void inferior_clear(struct inferior *inferior)
{
	g_clear_pointer(&inferior->meters, meters_free);
	g_clear_pointer(&inferior->window, window_free);
	g_clear_pointer(&inferior->tasks, tasks_free);
	g_clear_pointer(&inferior->code, code_free);
	g_clear_pointer(&inferior->channel, channel_free);
}

bool inferior_start(struct inferior *inferior, bool has_markers, GError **error)
{
	window_choose(inferior->window, has_markers);
	if (!meters_start(inferior->meters, error))
		return false;
	session_start_run(inferior->session, inferior->window->started);
	return true;
}

void inferior_install_probes(struct inferior *inferior, struct process *process,
			     bool is_new_program)
{
	GError *error = NULL;
	if (meters_samples(inferior->meters)->rereads_mappings && inferior->settings->frequency)
		code_reread(inferior->code, process, inferior->window->now);
	if (probes_install(inferior->probes, inferior->code, process, is_new_program, &error))
		return;
	session_fail(inferior->session, error);
	/* The process still waits for us, so a mistyped name does not run the program in vain. */
	if (!inferior_is_attached(inferior))
		tasks_signal(inferior->tasks, SIGKILL);
}

uint64_t inferior_agent_started(struct inferior *inferior, struct thread *thread,
				uint64_t agent_table)
{
	struct process *process = thread->process;
	if (!meters_use_perf(inferior->meters))
		code_forget(inferior->code, process);
	process->agent_table = agent_table;
	inferior_install_probes(inferior, process, true);
	return window_program_started(inferior->window, thread);
}
