/* What the agent's messages mean. */
#include <signal.h>

#include "base/clock.h"
#include "hooks/probes_install.h"
#include "runner/parts.h"

enum {
	MOST_NOTES = 1000
};

static void install_probes(struct session *session, struct process *process, bool is_new_program)
{
	GError *error = NULL;
	if (meters_samples(session->meters)->rereads_mappings && session->settings->frequency)
		code_reread(session->code, process, session->window->now);
	if (probes_install(session->cache->probes, session->code, process, is_new_program, &error))
		return;
	session_fail(session, error);
	/*
	 * While it still waits for us, so that a mistyped name does not run the program for
	 * nothing.
	 */
	session->backend->stop(session, SIGKILL, false);
}

uint64_t session_agent_started(struct session *session, struct thread *thread, uint64_t agent_table)
{
	struct process *process = thread->process;
	if (!meters_use_perf(session->meters))
		code_forget(session->code, process);
	process->agent_table = agent_table;
	install_probes(session, process, true);
	return window_program_started(session->window, thread);
}

/* Only perf's records make up for not seeing a process while it stands still. */
static uint64_t take_hello(struct session *session, struct thread *thread,
			   const struct message *message)
{
	struct process *process = thread->process;
	uint64_t answer = 0;
	session->programs_started += window_is_open(session->window);
	if (message->waits) {
		answer = session_agent_started(session, thread, message->argument);
		if (meters_use_perf(session->meters) && probes_left_alone(process))
			session->channel->shared
				->plain_programs[message->program % PLAIN_PROGRAMS] =
				message->program;
	} else {
		process->agent_table = message->argument;
		probes_forget(process);
	}
	thread->hooked = process->takes_snapshot_signal = true;
	thread->cpu_before_agent_ns = message->usage.values[USAGE_CPU_NS];
	return answer;
}

static void take_note(struct session *session, const struct message *message)
{
	cJSON **notes = &session->notes[session->has_had_window];
	g_autofree char *key = g_utf8_make_valid(message->text, -1);
	double value;
	memcpy(&value, &message->argument, sizeof value);
	if (!*notes)
		*notes = cJSON_CreateObject();
	if (json_get(*notes, key) || cJSON_GetArraySize(*notes) < MOST_NOTES)
		json_set_number(*notes, key, value);
	else
		json_warn(session->run, "only the first %d keys of shumai_note are kept",
			  MOST_NOTES);
}

static void take_exit_message(struct thread *thread, const struct message *message)
{
	g_strlcpy(thread->name, message->text, sizeof thread->name);
	thread->final_cpu_ns = message->usage.values[USAGE_CPU_NS];
}

static void note_sender(struct session *session, struct thread *thread,
			const struct message *message)
{
	thread->own_faults = MAX(thread->own_faults, message->own_faults);
	thread->own_bytes_read = MAX(thread->own_bytes_read, message->own_bytes_read);
	if (message->pinned_cpu > 0)
		session_pinned_by_agent(session, thread, message->pinned_cpu - 1);
}

static uint64_t answer_to(struct session *session, struct thread *thread,
			  const struct message *message)
{
	enum window_source source = (enum window_source)MIN(message->argument, SOURCE_COUNT);
	switch (message->kind) {
	case MESSAGE_PROCESS_STARTED:
		return take_hello(session, thread, message);
	case MESSAGE_PROCESS_FORKED:
	case MESSAGE_THREAD_STARTED:
		thread->hooked = true;
		break;
	case MESSAGE_PROCESS_ENDING:
	case MESSAGE_THREAD_ENDED:
		take_exit_message(thread, message);
		break;
	case MESSAGE_MAPPINGS:
		install_probes(session, thread->process, false);
		break;
	case MESSAGE_OPENING:
	case MESSAGE_ARM:
		window_opening(session->window, thread, source, message->kind == MESSAGE_OPENING);
		session->has_had_window |= source == session->window->source;
		break;
	case MESSAGE_CLOSED:
		window_closed(session->window, thread->process, source);
		break;
	case MESSAGE_NEXT_ROUND:
		return session_next_round(session);
	case MESSAGE_NOTE:
		take_note(session, message);
		break;
	default:
		break;
	}
	return 0;
}

/* Time in which a process waits for us to set it up, or see it off, is not its own. */
static void note_stall(struct session *session, const struct thread *thread,
		       const struct message *message)
{
	if (!message->waits || message->time <= session->run_started ||
	    message->time > session->window->now ||
	    (message->kind != MESSAGE_PROCESS_STARTED && message->kind != MESSAGE_PROCESS_ENDING))
		return;
	uint64_t wait = clock_now() - message->time;
	if (thread->tid != session->pid) {
		session->held_up += window_is_open(session->window) ? wait : 0;
		return;
	}
	session->window->stalled += wait;
	session->window->stalled_at_start += message->kind == MESSAGE_PROCESS_STARTED ? wait : 0;
}

void session_read_message(struct session *session, const struct received_message *received)
{
	const struct message *message = &received->message;
	uint64_t time = CLAMP(message->time, session->channel->epoch, session->window->now);
	struct thread *thread = tasks_add_claimed(session->tasks, message->pid, message->tid, time);
	if (!thread) {
		channel_answer(session->channel, received, 0);
		return;
	}
	note_sender(session, thread, message);
	session->waits_for_us += message->waits != 0;
	if (message->kind == MESSAGE_EXECUTING && session->backend->answer) {
		session->backend->answer(session, thread, received);
		return;
	}
	uint64_t answer = answer_to(session, thread, message);
	meters_message(session->meters, thread, message);
	if (message->kind == MESSAGE_THREAD_ENDED)
		tasks_end(session->tasks, thread,
			  CLAMP(message->time, thread->born, session->window->now));
	if (message->waits)
		meters_settle_waiting(session->meters, thread, message);
	note_stall(session, thread, message);
	channel_answer(session->channel, received, answer);
}
