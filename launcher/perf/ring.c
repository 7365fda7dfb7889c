#include "perf/ring.h"

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int fd, size_t size)
{
	void *memory = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){ .fd = fd, .page = memory, .size = size };
	return true;
}

void ring_unmap(struct ring *ring)
{
	munmap(ring->page, getpagesize() + ring->size);
	close(ring->fd);
}

void ring_refresh(struct ring *ring)
{
	if (ring->size)
		ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Records are multiples of eight bytes, so no word is ever split. */
static const void *at(const struct ring *ring, __u64 position)
{
	return (const char *)ring->page + getpagesize() + (position & (ring->size - 1));
}

/* A sample's time follows its header and thread ID; any other record ends with it. */
__u64 ring_next_time(const struct ring *ring)
{
	if (ring->tail >= ring->head)
		return UINT64_MAX;
	const struct perf_event_header *header = at(ring, ring->tail);
	size_t offset = header->type == PERF_RECORD_SAMPLE ? 16 : header->size - sizeof(__u64);
	return *(const __u64 *)at(ring, ring->tail + offset);
}

const struct perf_event_header *ring_peek(const struct ring *ring)
{
	static __u64 joined[(UINT16_MAX + 1) / sizeof(__u64)];
	const struct perf_event_header *header = at(ring, ring->tail);
	size_t before_end = ring->size - (ring->tail & (ring->size - 1));
	if (header->size <= before_end)
		return header;
	memcpy(joined, header, before_end);
	memcpy((char *)joined + before_end, at(ring, 0), header->size - before_end);
	return (const struct perf_event_header *)joined;
}

void ring_advance(struct ring *ring)
{
	const struct perf_event_header *header = at(ring, ring->tail);
	ring->tail += MAX(header->size, sizeof *header);
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
