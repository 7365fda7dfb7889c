/* The agent's start, and its messages to the launcher. */
#include "preload/core/agent.h"

#include <errno.h>
#include <sys/mman.h>

#include "preload/core/threads.h"

enum {
	WAIT_SLICE_NS = 50000000,
	/* Long enough for the launcher to read a large program's symbols on a busy machine. */
	PATIENCE_MS = 30000,
};

struct agent agent;

void agent_start(struct shared *shared)
{
	agent.slow_clock = shared->slow_clock;
	agent.pid = (int32_t)SYSCALL(SYS_getpid);
	agent.announced[TRACK_REGIONS] = agent.announced[TRACK_MARKS] = 0;
	agent.announcing.updated = 0;
	__atomic_store_n(&agent.shared, shared, __ATOMIC_RELEASE);
}

void agent_forked(void)
{
	if (agent.shared)
		agent_start(agent.shared);
}

void *agent_open_part(size_t offset, size_t size)
{
	char *part = (char *)agent.shared + offset;
	return SYSCALL(SYS_mprotect, part, size, PROT_READ | PROT_WRITE) == 0 ? part : NULL;
}

static void ring_bell(void)
{
	SYSCALL(SYS_futex, &agent.shared->bell, FUTEX_WAKE, 1);
}

static bool wait_for_answer(uint32_t *state)
{
	uint64_t deadline = agent_now() + PATIENCE_MS * agent.shared->ticks_per_ms;
	while (cell_get(state) == CELL_READY && launcher_is_alive() && agent_now() < deadline) {
		struct timespec slice = { 0, WAIT_SLICE_NS };
		SYSCALL(SYS_futex, state, FUTEX_WAIT, CELL_READY, &slice);
	}
	return cell_get(state) == CELL_ANSWERED;
}

/* With every cell in use the launcher is behind; a short wait is better than a lost message. */
static int claim_message_cell(void)
{
	int cell = cell_claim(agent.shared->message_states, MESSAGE_CELLS);
	for (int attempt = 0; cell < 0 && attempt < 1000 && launcher_is_alive(); attempt++) {
		struct timespec pause = { 0, 1000000 };
		ring_bell();
		SYSCALL(SYS_nanosleep, &pause);
		cell = cell_claim(agent.shared->message_states, MESSAGE_CELLS);
	}
	return cell;
}

uint64_t agent_send(struct message *message)
{
	struct shared *shared = agent.shared;
	if (!shared || !launcher_is_alive())
		return 0;
	int cell = claim_message_cell();
	if (cell < 0) {
		__atomic_fetch_add(&shared->lost_messages, 1, __ATOMIC_RELAXED);
		return 0;
	}
	message->pid = (int32_t)SYSCALL(SYS_getpid);
	message->tid = (int32_t)SYSCALL(SYS_gettid);
	message->time = agent_now();
	thread_describe(message);
	shared->messages[cell] = *message;

	uint32_t *state = &shared->message_states[cell];
	cell_set(state, CELL_READY);
	__atomic_fetch_add(&shared->bell, 1, __ATOMIC_RELEASE);
	if (!message->waits)
		return 0;
	ring_bell();
	if (!wait_for_answer(state))
		return 0;
	uint64_t answer = shared->messages[cell].answer;
	cell_set(state, CELL_FREE);
	return answer;
}

uint64_t agent_ask(enum message_kind kind, uint64_t argument)
{
	struct message message = { .kind = kind, .waits = true, .argument = argument };
	return agent_send(&message);
}
