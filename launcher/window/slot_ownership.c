#include "window/slot_ownership.h"

static void adopt_slot(struct window *window, unsigned index)
{
	const struct slot *slot = channel_slot(window->channel, index);
	struct thread *thread = tasks_add_claimed(window->tasks, slot->pid, slot->tid, window->now);
	g_hash_table_insert(window->claimed_slots, GUINT_TO_POINTER(index), thread);
	if (!thread || thread->slot) {
		/* Its marks cannot be put to any thread, or the thread has a slot already. */
		window->totals.damaged |= !thread && slot_has_marked(slot, SOURCE_MARKS);
		g_hash_table_insert(window->claimed_slots, GUINT_TO_POINTER(index), NULL);
		return;
	}
	thread->slot = slot;
	thread->slot_index = index;
}

/* Slots are taken lowest first, and only we free them, so the first free one ends the search. */
void slot_ownership_adopt(struct window *window)
{
	const uint32_t *states = window->channel->shared->slot_states;
	for (unsigned index = 0; index < window->channel->slot_count; index++) {
		uint32_t state = pool_entry_get(&states[index]);
		void *key = GUINT_TO_POINTER(index), *owner = NULL;
		if (state == ENTRY_FREE && index >= window->highest_slot)
			break;
		window->highest_slot = MAX(window->highest_slot, index + 1);
		if (state != ENTRY_READY && state != ENTRY_ENDED)
			continue;
		if (!g_hash_table_lookup_extended(window->claimed_slots, key, NULL, &owner)) {
			adopt_slot(window, index);
		} else if (!owner && state == ENTRY_ENDED) {
			g_hash_table_remove(window->claimed_slots, key);
			channel_recycle_slot(window->channel, index);
		}
	}
}

void slot_ownership_release(struct window *window, struct thread *thread)
{
	if (!thread->slot)
		return;
	g_hash_table_remove(window->claimed_slots, GUINT_TO_POINTER(thread->slot_index));
	channel_recycle_slot(window->channel, thread->slot_index);
	thread->slot = NULL;
}

void slot_ownership_abandon(struct window *window, struct thread *thread)
{
	if (!thread->slot)
		return;
	channel_slot(window->channel, thread->slot_index)->tid = 0;
	g_hash_table_insert(window->claimed_slots, GUINT_TO_POINTER(thread->slot_index), NULL);
	thread->slot = NULL;
}
