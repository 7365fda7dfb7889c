#include "characterizer/base/shadow.h"

enum {
	SLAB_BYTES = 32 << 20,
	ADVICE_HUGE_PAGES = 14,
};

struct slab {
	struct slab *older;
};

static void add_slab(struct shadow *shadow)
{
	struct slab *slab = map_tool_memory(SLAB_BYTES);
	/* Page faults and TLB misses would be most of what a large footprint costs. */
	VG_(do_syscall)(__NR_madvise, (UWord)slab, SLAB_BYTES, ADVICE_HUGE_PAGES, 0, 0, 0, 0, 0);
	slab->older = shadow->slabs;
	shadow->slabs = slab;
	shadow->slab_left = SLAB_BYTES - LINE_BYTES;
}

void *shadow_allocate(struct shadow *shadow, size_t size)
{
	if (shadow->slab_left < size)
		add_slab(shadow);
	void *memory = (char *)shadow->slabs + SLAB_BYTES - shadow->slab_left;
	shadow->slab_left -= size;
	return memory;
}

void shadow_make_shortcut(struct shadow *shadow, uint64_t index)
{
	uint64_t first = index - index % CHUNK_RECORDS;
	struct chunk *chunk = table_entry(&shadow->chunks, first, 1);
	if (!chunk->records)
		chunk->records = shadow_allocate(shadow, CHUNK_RECORDS * shadow->record_size);
	*shadow_shortcut(shadow, index) = (struct shortcut){
		.last_index = first + CHUNK_RECORDS - 1,
		.origin = (uintptr_t)chunk->records - first * shadow->record_size,
	};
}

void shadow_clear(struct shadow *shadow)
{
	while (shadow->slabs) {
		struct slab *slab = shadow->slabs;
		shadow->slabs = slab->older;
		VG_(am_munmap_valgrind)((Addr)slab, SLAB_BYTES);
	}
	for (const struct chunk *chunk = NULL; (chunk = table_next(&shadow->chunks, chunk));)
		shadow_shortcut(shadow, chunk->key.major)->last_index = 0;
	table_clear(&shadow->chunks);
	shadow->slab_left = 0;
}
