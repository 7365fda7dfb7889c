#include "runner/messages.h"

#include "hooks/probes_install.h"

enum {
	MOST_NOTES = 1000
};

/*
 * A program that needs no hooks is listed in `plain_programs`, and does not wait for us when it
 * starts again. That takes perf, whose records then tell us the program's mappings.
 */
static uint64_t take_hello(struct inferior *inferior, struct thread *thread,
			   const struct message *message)
{
	struct process *process = thread->process;
	uint64_t answer = 0;
	inferior->stalls.programs_started += window_is_open(inferior->window);
	if (message->waits) {
		answer = inferior_agent_started(inferior, thread, message->argument);
		if (meters_use_perf(inferior->meters) && probes_left_alone(process))
			inferior->channel->shared
				->plain_programs[message->program % PLAIN_PROGRAMS] =
				message->program;
	} else {
		process->agent_table = message->argument;
		probes_forget(process);
	}
	thread->hooked = process->takes_snapshot_signal = true;
	process->withdrawal = NOT_WITHDRAWN;
	thread->cpu_before_agent_ns = message->usage.values[USAGE_CPU_NS];
	return answer;
}

static void take_note(struct inferior *inferior, const struct message *message)
{
	struct session *session = inferior->session;
	struct named_number_list *notes = inferior->has_had_window ? &session->notes.cleanup_results
								   : &session->notes.load_results;
	g_autofree char *key = g_utf8_make_valid(message->text, -1);
	double value;
	memcpy(&value, &message->argument, sizeof value);
	if (notes->len < MOST_NOTES || map_find(notes, key))
		named_number_set(notes, key, value);
	else
		warnings_add(&session->run->warnings, WARNING_TOO_MANY_NOTES,
			     "only the first %d keys of shumai_note are kept", MOST_NOTES);
}

struct thread *message_sender(struct inferior *inferior, const struct received_message *received)
{
	const struct message *message = &received->message;
	uint64_t time = CLAMP(message->time, inferior->channel->epoch, inferior->window->now);
	struct thread *thread =
		tasks_add_claimed(inferior->tasks, message->pid, message->tid, time);
	if (!thread) {
		channel_answer(inferior->channel, received, 0);
		return NULL;
	}
	inferior->channel->messages[received->entry].sender = thread->tid;
	thread->own_faults = MAX(thread->own_faults, message->own_faults);
	thread->own_bytes_read = MAX(thread->own_bytes_read, message->own_bytes_read);
	if (message->pinned_cpu > 0)
		placement_agent_pinned(&inferior->placement, thread, message->pinned_cpu - 1);
	inferior->waits_for_us += message->waits != 0;
	return thread;
}

/* A child that has yet to report could not be told from a stranger once its parent has gone. */
static void note_orphans(struct inferior *inferior, const struct thread *parent)
{
	pid_t pid = parent->process->pid;
	g_autoptr(GArray) children = proc_children(pid, parent->tid);
	for (guint i = 0; i < children->len; i++) {
		pid_t child = g_array_index(children, pid_t, i);
		if (!tasks_find_process(inferior->tasks, child) && proc_is_running(child))
			tasks_add(inferior->tasks, child, child, pid, inferior->window->now);
	}
}

uint64_t message_apply(struct inferior *inferior, struct thread *thread,
		       const struct message *message)
{
	enum window_source source = (enum window_source)MIN(message->argument, SOURCE_COUNT);
	switch (message->kind) {
	case MESSAGE_PROCESS_STARTED:
		return take_hello(inferior, thread, message);
	case MESSAGE_PROCESS_FORKED:
	case MESSAGE_THREAD_STARTED:
		thread->hooked = true;
		break;
	case MESSAGE_PROCESS_ENDING:
	case MESSAGE_THREAD_ENDED:
		if (message->kind == MESSAGE_PROCESS_ENDING && message->waits)
			note_orphans(inferior, thread);
		if (*message->text)
			g_strlcpy(thread->name, message->text, sizeof thread->name);
		thread->final_cpu_ns = message->usage.values[USAGE_CPU_NS];
		break;
	case MESSAGE_MAPPINGS:
		inferior_install_probes(inferior, thread->process, false);
		break;
	case MESSAGE_PERF_MAP:
		code_claim_perf_map(inferior->code, thread->process, message->argument);
		break;
	case MESSAGE_OPENING:
	case MESSAGE_ARM:
		window_opening(inferior->window, thread, source, message->kind == MESSAGE_OPENING);
		inferior->has_had_window |= source == inferior->window->source;
		break;
	case MESSAGE_CLOSED:
		window_closed(inferior->window, thread->process, source);
		break;
	case MESSAGE_NOTE:
		take_note(inferior, message);
		break;
	default:
		break;
	}
	return 0;
}

void message_answer(struct inferior *inferior, struct thread *thread,
		    const struct received_message *received, uint64_t answer)
{
	const struct message *message = &received->message;
	meters_message(inferior->meters, thread, message);
	if (message->kind == MESSAGE_THREAD_ENDED)
		tasks_end(inferior->tasks, thread,
			  CLAMP(message->time, thread->born, inferior->window->now));
	if (message->waits)
		meters_settle_waiting(inferior->meters, thread, message);
	stalls_count(&inferior->stalls, inferior->window, thread, message);
	channel_answer(inferior->channel, received, answer);
}
