#include "target/channel.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "target/doorbell.h"

enum {
	FEWEST_SLOTS = 8,
	BRIEF_NS = 250,
};

/* Unused slots cost only address space, but RLIMIT_AS limits that too. */
static unsigned affordable_slots(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_AS, &limit);
	return CLAMP(limit.rlim_cur / 32 / sizeof(struct slot), FEWEST_SLOTS, MAX_SLOTS);
}

static struct channel *start_channel(void *memory, unsigned slot_count, int segment, GError **error)
{
	g_autoptr(Channel) channel = g_new0(struct channel, 1);
	struct shared *shared = channel->shared = memory;
	struct timespec kernel_tick;
	clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick);
	channel->segment = segment;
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

struct channel *channel_new(GError **error)
{
	for (unsigned slots = affordable_slots(); slots >= FEWEST_SLOTS; slots /= 2) {
		int segment = shmget(IPC_PRIVATE, slot_offset(slots), SHM_NORESERVE | 0600);
		if (segment < 0)
			continue;
		void *memory = shmat(segment, NULL, 0);
		/* It goes with its last user, however we end. Linux still lets others attach it. */
		shmctl(segment, IPC_RMID, NULL);
		if (memory != MAP_FAILED)
			return start_channel(memory, slots, segment, error);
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
				    : start_channel(memory, slots, -1, error);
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
	return g_strdup_printf("%d:%" G_GUINT64_FORMAT, channel->segment, channel->token);
}

static int older_first(const void *a, const void *b)
{
	return clock_order(((const struct received_message *)a)->message.time,
			   ((const struct received_message *)b)->message.time);
}

GArray *channel_take_messages(struct channel *channel)
{
	GArray *messages = g_array_new(false, false, sizeof(struct received_message));
	for (unsigned entry = 0; entry < MESSAGE_ENTRIES; entry++) {
		if (pool_entry_get(&channel->shared->message_states[entry]) != ENTRY_READY)
			continue;
		struct received_message received = { channel->shared->messages[entry], entry };
		received.message.text[sizeof received.message.text - 1] = '\0';
		g_array_append_val(messages, received);
	}
	g_array_sort(messages, older_first);
	return messages;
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

const struct stack_snapshot *channel_snapshot(const struct channel *channel, unsigned entry)
{
	return (const struct stack_snapshot *)((char *)channel->shared +
					       snapshot_entry_offset(entry));
}
