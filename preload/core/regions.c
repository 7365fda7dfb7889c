/* Named regions: each thread keeps a tree of them, and its state names the innermost open one. */
#include "preload/core/marks.h"
#include "preload/core/names.h"

static inline uint32_t current_node(const struct slot *slot)
{
	return slot->state >> STATE_REGION_SHIFT & (REGION_NODES - 1);
}

static inline uint32_t state_in(const struct slot *slot, uint32_t node)
{
	return (slot->state & STATE_MARKED) | node << STATE_REGION_SHIFT;
}

static inline enum window_source source_of(const struct region_node *node)
{
	return node->parent == 0 ? SOURCE_REGIONS : SOURCE_NONE;
}

/* Names are compared by content, since callers reuse buffers. */
static inline bool names_equal(const char *known, const char *name)
{
	for (size_t i = 0; i < REGION_NAME_SIZE - 1; i++) {
		if (known[i] != name[i])
			return false;
		if (!name[i])
			break;
	}
	return true;
}

static uint32_t add_node(struct thread *thread, uint32_t parent, const char *name)
{
	struct slot *slot = thread->slot;
	if (slot->region_count >= REGION_NODES)
		return 0;
	uint64_t faults = own_work_begin();
	uint32_t index = slot->region_count;
	struct region_node *node = &slot->regions[index];
	touch_pages(node, sizeof *node);
	for (size_t i = 0; i < REGION_NAME_SIZE - 1 && name[i]; i++)
		node->name[i] = name[i];
	node->parent = parent;
	node->next_sibling = slot->regions[parent].first_child;
	slot->regions[parent].first_child = index;
	__atomic_store_n(&slot->region_count, index + 1, __ATOMIC_RELEASE);
	own_work_end(thread, faults);
	return index;
}

static inline struct region_node *enter_child(struct thread *thread, const char *name)
{
	struct slot *slot = thread->slot;
	uint32_t parent = current_node(slot), index = slot->regions[parent].first_child;
	while (index && !names_equal(slot->regions[index].name, name))
		index = slot->regions[index].next_sibling;
	if (unlikely(!index) && !(index = add_node(thread, parent, name))) {
		slot->regions_refused++;
		slot->regions_dropped++;
		return NULL;
	}
	struct region_node *node = &slot->regions[index];
	tally_open(thread, &node->tally, source_of(node), state_in(slot, index));
	return node;
}

static inline uint64_t leave_current(struct thread *thread, bool is_ending)
{
	struct region_node *node = &thread->slot->regions[current_node(thread->slot)];
	uint64_t earlier = node->earlier_ticks;
	node->earlier_ticks = 0;
	return tally_close_part(thread, &node->tally, source_of(node),
				state_in(thread->slot, node->parent), earlier, is_ending);
}

void agent_region_begin(const char *name)
{
	struct thread *thread = name ? thread_enter() : NULL;
	if (unlikely(!thread))
		return;
	char room[REGION_NAME_SIZE];
	name = name_fitted(name, room, sizeof room);
	struct slot *slot = thread->slot;
	struct region_node *current = &slot->regions[current_node(slot)];
	if (unlikely(slot->regions_refused)) {
		slot->regions_refused++;
		slot->regions_dropped++;
	} else if (current != slot->regions && names_equal(current->name, name)) {
		current->recursion++;
		current->extra_calls++;
	} else {
		enter_child(thread, name);
	}
	thread_leave(thread);
}

static bool is_open(const struct slot *slot, const char *name)
{
	uint32_t index = current_node(slot);
	while (index && !names_equal(slot->regions[index].name, name))
		index = slot->regions[index].parent;
	return index != 0;
}

/* Ends an open region. Those begun inside it that are still open carry on outside it. */
static void end_open_region(struct thread *thread, const char *name) // NOLINT(misc-no-recursion)
{
	struct region_node *inner = &thread->slot->regions[current_node(thread->slot)];
	if (likely(names_equal(inner->name, name))) {
		if (inner->recursion)
			inner->recursion--;
		else
			leave_current(thread, true);
		return;
	}
	uint32_t recursion = inner->recursion;
	inner->recursion = 0;
	uint64_t ticks = leave_current(thread, false);
	end_open_region(thread, name);
	struct region_node *resumed = enter_child(thread, inner->name);
	if (resumed) {
		resumed->recursion = recursion;
		resumed->extra_calls--;
		resumed->earlier_ticks = ticks;
		thread->slot->regions_resumed += resumed->parent == 0 && ticks > 0;
	}
}

static void note_stray_end(struct slot *slot, const char *name)
{
	slot->mismatches++;
	for (unsigned entry = 0; entry < STRAY_ENDS; entry++) {
		char *known = slot->stray_ends[entry];
		if (!known[0])
			for (size_t i = 0; i < REGION_NAME_SIZE && (known[i] = name[i]); i++)
				;
		if (names_equal(known, name))
			return;
	}
}

void agent_region_end(const char *name)
{
	struct thread *thread = name ? thread_enter() : NULL;
	if (unlikely(!thread))
		return;
	char room[REGION_NAME_SIZE];
	name = name_fitted(name, room, sizeof room);
	struct slot *slot = thread->slot;
	if (unlikely(slot->regions_refused))
		slot->regions_refused--;
	else if (likely(is_open(slot, name)))
		end_open_region(thread, name);
	else
		note_stray_end(slot, name);
	thread_leave(thread);
}

void regions_close_all(struct thread *thread)
{
	while (current_node(thread->slot)) {
		thread->slot->mismatches++;
		leave_current(thread, true);
	}
}
