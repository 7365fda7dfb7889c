/* The agent's messages to the launcher. */
#include <errno.h>

#include "preload/core/threads.h"

enum {
	WAIT_SLICE_NS = 50000000,
	/* Long enough for the launcher to read a large program's symbols on a busy machine. */
	PATIENCE_MS = 30000,
};

static void ring_doorbell(void)
{
	SYSCALL(SYS_futex, &agent.shared->doorbell, FUTEX_WAKE, 1);
}

static bool wait_for_answer(uint32_t *state)
{
	uint64_t deadline = agent_now() + PATIENCE_MS * agent.shared->ticks_per_ms;
	while (pool_entry_get(state) == ENTRY_READY && launcher_is_alive() &&
	       agent_now() < deadline) {
		struct timespec slice = { 0, WAIT_SLICE_NS };
		SYSCALL(SYS_futex, state, FUTEX_WAIT, ENTRY_READY, &slice);
	}
	return pool_entry_get(state) == ENTRY_ANSWERED;
}

/* With every entry in use the launcher is behind; a short wait is better than a lost message. */
static int claim_message_entry(void)
{
	int entry = pool_claim(agent.shared->message_states, MESSAGE_ENTRIES);
	for (int attempt = 0; entry < 0 && attempt < 1000 && launcher_is_alive(); attempt++) {
		struct timespec pause = { 0, 1000000 };
		ring_doorbell();
		SYSCALL(SYS_nanosleep, &pause);
		entry = pool_claim(agent.shared->message_states, MESSAGE_ENTRIES);
	}
	return entry;
}

/* Claims an entry and fills it in, in place: the sender may have little stack. */
static uint64_t send(const struct message *content, enum message_kind kind, uint64_t argument)
{
	struct shared *shared = agent.shared;
	if (!shared || !launcher_is_alive() || agent.withdrawal == WITHDRAWN_WITHOUT_CLOCK)
		return 0;
	int32_t pid = agent_own_pid(), tid = agent_own_tid();
	int entry = claim_message_entry();
	if (entry < 0) {
		__atomic_fetch_add(&shared->lost_messages, 1, __ATOMIC_RELAXED);
		return 0;
	}
	struct message *message = &shared->messages[entry];
	*message = *content;
	message->kind = kind;
	message->argument = argument;
	message->pid = pid;
	message->tid = tid;
	message->time = agent_now();
	thread_describe(message);

	uint32_t *state = &shared->message_states[entry];
	pool_entry_set(state, ENTRY_READY);
	__atomic_fetch_add(&shared->doorbell, 1, __ATOMIC_RELEASE);
	if (!content->waits)
		return 0;
	ring_doorbell();
	if (!wait_for_answer(state))
		return 0;
	uint64_t answer = message->answer;
	pool_entry_set(state, ENTRY_FREE);
	return answer;
}

uint64_t agent_send(const struct message *message)
{
	return send(message, message->kind, message->argument);
}

uint64_t agent_ask(enum message_kind kind, uint64_t argument)
{
	static const struct message question = { .waits = true };
	return send(&question, kind, argument);
}
