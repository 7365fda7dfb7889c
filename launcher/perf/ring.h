/* A perf event's ring of records. */
#ifndef PERF_RING_H
#define PERF_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size; /* of the data: a power of two. A ring of all zeros is empty. */
	__u64 head;
	__u64 tail;
};

/* Takes the descriptor if it succeeds; otherwise errno says why. */
bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/* Takes note of what the kernel has written so far. */
void ring_refresh(struct ring *ring);
/* The time stamp of the oldest record, or UINT64_MAX if there is none. */
__u64 ring_next_time(const struct ring *ring);
/* The oldest record, in one piece. It is valid until `ring_advance`, or the next call on any ring.
 */
const struct perf_event_header *ring_peek(const struct ring *ring);
void ring_advance(struct ring *ring);

#endif
