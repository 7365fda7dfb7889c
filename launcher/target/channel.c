#include "target/channel.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "target/doorbell.h"
#include "target/leftovers.h"
#include "target/proc.h"

enum {
	FEWEST_SLOTS = 8,
	BRIEF_NS = 250,
	RECLAIM_MS = 20,
	/* No writer takes this long, and it cannot be asked for: an entry names it only later. */
	LONGEST_WRITE_MS = 5000,
};

/* Unused slots cost only our address space, but RLIMIT_AS limits that too. */
static unsigned affordable_slots(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_AS, &limit);
	return CLAMP(limit.rlim_cur / 32 / sizeof(struct slot), FEWEST_SLOTS, MAX_SLOTS);
}

static struct channel *start_channel(void *memory, unsigned slot_count, const int *segments,
				     GError **error)
{
	g_autoptr(Channel) channel = g_new0(struct channel, 1);
	struct shared *shared = channel->shared = memory;
	struct timespec kernel_tick;
	clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick);
	for (unsigned i = 0; i < SHARED_SEGMENTS; i++)
		shared->segments[i] = channel->segments[i] = segments ? segments[i] : -1;
	shared->slot_count = channel->slot_count = slot_count;
	shared->epoch = channel->epoch = clock_now();
	shared->token = channel->token = (uint64_t)g_random_int() << 31 ^ g_random_int();
	shared->slow_clock = clock_is_slow();
	shared->ticks_per_ms = clock_ticks(1e-3);
	shared->brief_ticks = clock_ticks(BRIEF_NS * 1e-9);
	shared->kernel_tick_ns = kernel_tick.tv_nsec;
	shared->bounds_open = shared->bounds_close = UINT64_MAX;
	shared->weakest_source = SOURCE_COUNT;
	madvise(memory, channel_size(channel), MADV_DONTFORK);
	madvise(memory, channel_size(channel), MADV_DONTDUMP);

	channel->doorbell =
		doorbell_start(&shared->doorbell, &shared->launcher, &channel->doorbell_fd, error);
	return channel->doorbell ? g_steal_pointer(&channel) : NULL;
}

static struct channel *fail_to_share(GError **error)
{
	(void)FAIL(error, "cannot make memory to share with the target: %s", g_strerror(errno));
	return NULL;
}

/* We see the segments as one piece of memory, which `memory` has reserved. */
static bool attach_segments(char *memory, unsigned slots, int segments[SHARED_SEGMENTS])
{
	for (unsigned i = 0; i < SHARED_SEGMENTS; i++) {
		size_t size = segment_size(i, slots);
		leftovers_may_include_segment(size);
		segments[i] = size ? shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0600) : -1;
		if (!size)
			continue;
		if (segments[i] < 0)
			return false;
		void *attached = shmat(segments[i], memory + segment_offset(i, slots), SHM_REMAP);
		/* It goes with its last user, however we end. Linux still lets others attach it. */
		shmctl(segments[i], IPC_RMID, NULL);
		leftovers_may_include_segment(false);
		if (attached == MAP_FAILED)
			return false;
	}
	return true;
}

struct channel *channel_new(GError **error)
{
	for (unsigned slots = affordable_slots(); slots >= FEWEST_SLOTS; slots /= 2) {
		int segments[SHARED_SEGMENTS];
		void *memory = mmap(NULL, slot_offset(slots), PROT_NONE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (memory == MAP_FAILED)
			continue;
		if (attach_segments(memory, slots, segments))
			return start_channel(memory, slots, segments, error);
		munmap(memory, slot_offset(slots));
	}
	return fail_to_share(error);
}

struct channel *channel_new_in_file(int fd, GError **error)
{
	unsigned slots = affordable_slots();
	size_t size = slot_offset(slots);
	void *memory = ftruncate(fd, (off_t)size) == 0
			       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
			       : MAP_FAILED;
	return memory == MAP_FAILED ? fail_to_share(error)
				    : start_channel(memory, slots, NULL, error);
}

void channel_free(struct channel *channel)
{
	if (channel->doorbell)
		doorbell_stop(channel->doorbell);
	munmap(channel->shared, channel_size(channel));
	g_free(channel);
}

size_t channel_size(const struct channel *channel)
{
	return slot_offset(channel->slot_count);
}

char *channel_address(const struct channel *channel)
{
	return g_strdup_printf("%d:%" G_GUINT64_FORMAT, channel->segments[0], channel->token);
}

void channel_admit_user(const struct channel *channel, uid_t user)
{
	for (unsigned i = 0; i < SHARED_SEGMENTS; i++) {
		struct shmid_ds segment;
		if (shmctl(channel->segments[i], IPC_STAT, &segment) != 0)
			continue;
		segment.shm_perm.uid = user;
		shmctl(channel->segments[i], IPC_SET, &segment);
	}
}

static bool is_abandoned(const struct entry_watch *watch, uint64_t now)
{
	bool is_answered = watch->state == ENTRY_ANSWERED;
	if (is_answered && watch->sender)
		return !proc_is_running(watch->sender);
	return (is_answered || watch->state == ENTRY_WRITING) &&
	       now - watch->since >
		       clock_ticks((is_answered ? RECLAIM_MS : LONGEST_WRITE_MS) / 1e3);
}

/* Frees the entries that only their writer would have freed or handed on, had it not been killed.
 */
static void reclaim(uint32_t *states, struct entry_watch *watches, unsigned count, uint64_t now)
{
	for (unsigned entry = 0; entry < count; entry++) {
		struct entry_watch *watch = &watches[entry];
		uint32_t state = pool_entry_get(&states[entry]);
		if (state != watch->state) {
			watch->state = state;
			watch->since = now;
		} else if (is_abandoned(watch, now)) {
			__atomic_compare_exchange_n(&states[entry], &state, ENTRY_FREE, false,
						    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
			watch->state = ENTRY_FREE;
		}
	}
}

static void reclaim_if_due(struct channel *channel)
{
	uint64_t now = clock_now();
	if (now < channel->next_reclaim)
		return;
	channel->next_reclaim = now + clock_ticks(RECLAIM_MS / 1e3);
	reclaim(channel->shared->message_states, channel->messages, MESSAGE_ENTRIES, now);
	reclaim(channel->shared->snapshot_states, channel->snapshots, SNAPSHOT_ENTRIES, now);
}

static int older_first(const void *a, const void *b)
{
	return clock_order(((const struct received_message *)a)->message.time,
			   ((const struct received_message *)b)->message.time);
}

GArray *channel_take_messages(struct channel *channel)
{
	GArray *messages = g_array_new(false, false, sizeof(struct received_message));
	reclaim_if_due(channel);
	for (unsigned entry = 0; entry < MESSAGE_ENTRIES; entry++) {
		if (pool_entry_get(&channel->shared->message_states[entry]) != ENTRY_READY)
			continue;
		struct received_message received = { channel->shared->messages[entry], entry };
		received.message.text[sizeof received.message.text - 1] = '\0';
		g_array_append_val(messages, received);
		channel->messages[entry] = (struct entry_watch){ ENTRY_READY };
	}
	g_array_sort(messages, older_first);
	return messages;
}

bool channel_peek_exit_message(const struct channel *channel, pid_t tid, struct message *message)
{
	for (unsigned entry = 0; entry < MESSAGE_ENTRIES; entry++) {
		if (pool_entry_get(&channel->shared->message_states[entry]) != ENTRY_READY)
			continue;
		*message = channel->shared->messages[entry];
		if (message->kind == MESSAGE_THREAD_ENDED && message->tid == tid)
			return true;
	}
	return false;
}

void channel_answer(struct channel *channel, const struct received_message *received,
		    uint64_t answer)
{
	uint32_t *state = &channel->shared->message_states[received->entry];
	channel->shared->messages[received->entry].answer = answer;
	pool_entry_set(state, received->message.waits ? ENTRY_ANSWERED : ENTRY_FREE);
	if (received->message.waits)
		futex_wake(state);
}

struct slot *channel_slot(const struct channel *channel, unsigned index)
{
	return (struct slot *)((char *)channel->shared + slot_offset(index));
}

/*
 * Giving pages back interrupts every CPU that the target runs on, and the next thread would fault
 * them in again. So the first slots, which are taken first, keep them if they were little used.
 * A log is never read past its count.
 */
void channel_recycle_slot(struct channel *channel, unsigned index)
{
	const unsigned first_slots = 256, few_regions = 4, few_entries = 512;
	struct slot *slot = channel_slot(channel, index);
	unsigned regions = __atomic_load_n(&slot->region_count, __ATOMIC_RELAXED);
	if (index < first_slots && regions <= few_regions && slot->log_count < few_entries)
		memset(slot, 0, offsetof(struct slot, regions) + regions * sizeof *slot->regions);
	else if (madvise(slot, sizeof *slot, MADV_REMOVE) != 0)
		return;
	pool_entry_set(&channel->shared->slot_states[index], ENTRY_FREE);
}

void channel_free_snapshot(struct channel *channel, unsigned entry)
{
	channel->snapshots[entry].state = ENTRY_FREE;
	pool_entry_set(&channel->shared->snapshot_states[entry], ENTRY_FREE);
}

const struct stack_snapshot *channel_snapshot(const struct channel *channel, unsigned entry)
{
	return (const struct stack_snapshot *)((char *)channel->shared +
					       snapshot_entry_offset(entry));
}
