#include "runner/attach_balance.h"

#include "base/error.h"

enum {
	/* How deep in marks and regions a thread may plausibly be. */
	DEEPEST_NESTING = 16
};

static void forgive(struct balance *balance, const struct thread *thread, struct slot *slot)
{
	void *tid = GINT_TO_POINTER(thread->tid);
	uint64_t forgiven = GPOINTER_TO_UINT(g_hash_table_lookup(balance->forgiven, tid));
	uint64_t most = probes_are_best_effort(balance->inferior->probes) ? 1 : DEEPEST_NESTING;
	uint64_t more = MIN(slot->mismatches, most - MIN(forgiven, most));
	if (!more)
		return;
	__atomic_fetch_sub(&slot->mismatches, more, __ATOMIC_RELAXED);
	g_hash_table_insert(balance->forgiven, tid, GUINT_TO_POINTER(forgiven + more));
}

void balance_poll(struct balance *balance)
{
	struct inferior *inferior = balance->inferior;
	FOR_EACH_THREAD(thread, &inferior->tasks->threads) {
		if (!thread->slot)
			continue;
		struct slot *slot = channel_slot(inferior->channel, thread->slot_index);
		/* Only a thread older than the attach, or in a child, can have begun unseen. */
		if (thread->born <= inferior->window->started || thread->process->parent)
			forgive(balance, thread, slot);
		balance->is_off |= slot->mismatches > 0 || slot->depth > DEEPEST_NESTING ||
				   (slot->depth > 1 && slot->marks.count == 0 && thread->ended);
	}
}

void balance_finish(struct balance *balance)
{
	struct inferior *inferior = balance->inferior;
	GError *error = NULL;
	balance_poll(balance);
	if (!probes_are_best_effort(inferior->probes))
		return;
	if (balance->is_off) {
		(void)FAIL(
			&error,
			"the markers' begins and ends do not balance: they are weak and undefined, "
			"and running code may still hold one of them as null; let shumai-exec "
			"start the program, include shumai.h in it, or use --function");
		session_fail(inferior->session, error);
	} else {
		warnings_add(
			&inferior->session->run->warnings, WARNING_WEAK_MARKERS,
			"the markers are weak and undefined, so a loop that was running "
			"before the attach may not have called them; shumai.h has no such limit");
	}
}
