#include "runner/detach.h"

#include "hooks/probes_install.h"
#include "target/trace/agent_loader.h"
#include "target/trace/inject.h"

enum {
	/* Stepping a thread out of the agent keeps the others stopped until it gets a CPU. */
	MOST_THREADS_TO_MOVE = 2,
	RETRIES = 3,
	FIRST_WAIT_US = 2000,
};

struct departure {
	struct probes *probes; /* NULL once the code is restored */
	bool is_done;
};

/* The agent keeps the channel if a thread that was not stopped could still wake up inside it. */
static bool depart(void *context, struct process *process, struct ptrace_stop *stopped,
		   GError **error)
{
	struct departure *departure = context;
	const struct mapping *code = agent_code_among(ptrace_stop_mappings(stopped));
	departure->is_done = true;
	if (!code)
		return true;
	if (!ptrace_stop_all(stopped, error))
		return false;
	if (departure->probes)
		probes_remove(g_steal_pointer(&departure->probes), process);
	if (!ptrace_stop_has_all(stopped))
		return true;
	departure->is_done =
		ptrace_stop_count_in(stopped, code->start, code->end) <= MOST_THREADS_TO_MOVE;
	if (departure->is_done)
		inject_withdraw(stopped, NULL);
	return true;
}

/* Children forked up to now have copies of the hooks, so they join the tasks to detach from. */
static void add_last_children(struct inferior *inferior, const struct process *process)
{
	g_autoptr(GArray) family = proc_tree(process->pid);
	for (guint i = 1; i < family->len; i++) {
		pid_t pid = g_array_index(family, pid_t, i);
		if (!tasks_find_process(inferior->tasks, pid))
			tasks_add(inferior->tasks, pid, pid, 0, inferior->window->now);
	}
}

static void detach_process(struct injection *injection, struct process *process)
{
	struct inferior *inferior = injection->inferior;
	struct departure departure = { inferior->probes };
	g_autoptr(GError) error = NULL;
	probes_prepare_to_remove(process);
	for (int attempt = 0;
	     injection_stop_process(injection, process, depart, &departure, &error) &&
	     !departure.is_done && attempt < RETRIES;
	     attempt++)
		g_usleep(FIRST_WAIT_US << 2 * attempt);
	if (error && departure.probes && proc_is_running(process->pid))
		warnings_add(&inferior->session->run->warnings, WARNING_HOOKS_LEFT,
			     "the hooks could not be removed from the process, but they now do "
			     "nothing: %s",
			     error->message);
	add_last_children(inferior, process);
	process->agent_table = 0;
}

static void dismiss_agents(struct channel *channel)
{
	__atomic_store_n(&channel->shared->launcher, 0, __ATOMIC_RELEASE);
	g_autoptr(GArray) messages = channel_take_messages(channel);
	for (guint i = 0; i < messages->len; i++)
		channel_answer(channel, &g_array_index(messages, struct received_message, i), 0);
}

void detach_all(struct injection *injection)
{
	struct inferior *inferior = injection->inferior;
	if (!inferior->tasks)
		return;
	dismiss_agents(inferior->channel);
	FOR_EACH_THREAD(thread, &inferior->tasks->threads) {
		if (thread->process->agent_table && !thread->ended)
			detach_process(injection, thread->process);
	}
}
