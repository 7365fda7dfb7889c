#include "preload/core/parts.h"

#include <sys/mman.h>
#include <sys/shm.h>

enum {
	ANCHOR_SIZE = SHARED_ALIGNMENT,
	/* The most address space that is borrowed for a moment on the way to a part. */
	LONGEST_STEP = 64 << 20,
};

static struct {
	long anchors[SHARED_SEGMENTS]; /* the start of each segment but the first; or 0 */
	void *snapshots[SNAPSHOT_ENTRIES];
	void *slots[MAX_SLOTS];
} mapped;

/* shmat maps a segment whole, so the rest is given back at once. Returns 0 on failure. */
static long attach_start(long id, size_t kept, size_t size)
{
	struct shmid_ds status;
	status.shm_segsz = 0;
	/* In another IPC namespace, the ID may name a segment of the target's own. */
	SYSCALL(SYS_shmctl, id, IPC_STAT, &status);
	long address = status.shm_segsz == size ? SYSCALL(SYS_shmat, id, NULL, 0) : -1;
	if (address < 0)
		return 0;
	SYSCALL(SYS_munmap, address + kept, size - kept);
	SYSCALL(SYS_madvise, address, kept, MADV_DONTDUMP);
	return address;
}

struct shared *parts_attach(uint64_t segment, uint64_t token)
{
	struct shared *shared = (struct shared *)attach_start( // NOLINT(performance-no-int-to-ptr)
		(long)segment, sizeof *shared, segment_size(0, MAX_SLOTS));
	if (!shared || shared->token == token)
		return shared;
	SYSCALL(SYS_munmap, shared, sizeof *shared);
	return NULL;
}

static long anchor_of(unsigned segment)
{
	long *anchor = &mapped.anchors[segment], known = __atomic_load_n(anchor, __ATOMIC_RELAXED);
	size_t size = segment_size(segment, agent.shared->slot_count);
	if (known || !size)
		return known;
	long address = attach_start(agent.shared->segments[segment], ANCHOR_SIZE, size);
	if (!address || __atomic_compare_exchange_n(anchor, &known, address, false,
						    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return address;
	SYSCALL(SYS_munmap, address, ANCHOR_SIZE);
	return known;
}

static bool is_in_segments(void)
{
	return agent.shared->segments[0] >= 0;
}

void parts_anchor_all(void)
{
	for (unsigned segment = 1; is_in_segments() && segment < SHARED_SEGMENTS; segment++)
		anchor_of(segment);
}

/* With an old size of 0, mremap maps the same memory again, and may go past the mapping's end. */
static long map_again(long address, size_t size)
{
	return SYSCALL(SYS_mremap, address, 0, size, MREMAP_MAYMOVE);
}

/* Maps what lies `distance` bytes past the mapping at `anchor`, with no descriptor and no ID. */
static void *map_beyond(long anchor, size_t distance, size_t size)
{
	long at = anchor;
	for (size_t longest = LONGEST_STEP; distance && longest >= ANCHOR_SIZE;) {
		size_t step = distance < longest ? distance : longest;
		long next = map_again(at, step + ANCHOR_SIZE);
		if (next < 0) {
			longest /= 2;
			continue;
		}
		SYSCALL(SYS_munmap, next, step);
		if (at != anchor)
			SYSCALL(SYS_munmap, at, ANCHOR_SIZE);
		at = next + (long)step;
		distance -= step;
	}
	long part = distance ? -1 : map_again(at, size);
	if (at != anchor)
		SYSCALL(SYS_munmap, at, ANCHOR_SIZE);
	return part < 0 ? NULL : (void *)part; // NOLINT(performance-no-int-to-ptr)
}

static void *map_part(size_t offset, size_t size)
{
	unsigned segment = 0;
	while (is_in_segments() && offset >= segment_offset(segment + 1, MAX_SLOTS))
		segment++;
	long anchor = segment ? anchor_of(segment) : (long)agent.shared;
	if (!anchor)
		return NULL;
	/* After mlockall, a new mapping would be locked like its anchor, and so made real. */
	SYSCALL(SYS_munlock, anchor, segment ? ANCHOR_SIZE : sizeof(struct shared));
	return map_beyond(anchor, offset - segment_offset(segment, MAX_SLOTS), size);
}

struct slot *parts_slot(unsigned index)
{
	if (index >= MAX_SLOTS)
		return NULL;
	if (!mapped.slots[index])
		mapped.slots[index] = map_part(slot_offset(index), sizeof(struct slot));
	return mapped.slots[index];
}

struct stack_snapshot *parts_snapshot(unsigned entry)
{
	if (!mapped.snapshots[entry])
		mapped.snapshots[entry] =
			map_part(snapshot_entry_offset(entry), snapshot_entry_size(entry));
	return mapped.snapshots[entry];
}

static bool is_among(void *const *parts, size_t count, uintptr_t start)
{
	while (count > 0 && (uintptr_t)parts[count - 1] != start)
		count--;
	return count > 0;
}

bool parts_include(uintptr_t start)
{
	return is_among(mapped.slots, MAX_SLOTS, start) ||
	       is_among(mapped.snapshots, SNAPSHOT_ENTRIES, start);
}

void parts_forget(void)
{
	__builtin_memset(&mapped, 0, sizeof mapped);
}
