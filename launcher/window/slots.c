#include "window/slots.h"

#include <glib.h>

#define READ_ONCE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

enum {
	/* The oldest entries are left alone, since the thread may be about to overwrite them. */
	TRUSTED_ENTRIES = LOG_ENTRIES - 1024
};

unsigned slot_region_count(const struct slot *slot)
{
	unsigned count = READ_ONCE(slot->region_count);
	return MIN(count, REGION_NODES);
}

unsigned slot_region_parent(const struct slot *slot, unsigned node)
{
	unsigned parent = READ_ONCE(slot->regions[node].parent);
	return parent < node ? parent : 0;
}

void slot_each_tally(const struct slot *slot, enum window_source source,
		     void (*visit)(const struct tally *tally, void *context), void *context)
{
	if (source == SOURCE_MARKS)
		visit(&slot->marks, context);
	for (unsigned node = 1; source == SOURCE_REGIONS && node < slot_region_count(slot);
	     node++) {
		if (slot_region_parent(slot, node) == 0)
			visit(&slot->regions[node].tally, context);
	}
}

bool slot_has_marked(const struct slot *slot, enum window_source source)
{
	if (source == SOURCE_MARKS)
		return READ_ONCE(slot->marks.read_by) != 0;
	return source == SOURCE_REGIONS && slot_region_count(slot) > 1;
}

/* The fields are read unlocked, so in a hot loop they may be one entry apart, of many. */
struct interval_stats tally_intervals(const struct tally *tally, struct time_bounds bounds,
				      uint64_t now)
{
	struct interval_stats intervals = { READ_ONCE(tally->count), READ_ONCE(tally->inside),
					    READ_ONCE(tally->first_open),
					    READ_ONCE(tally->last_open),
					    READ_ONCE(tally->last_close) };
	uint64_t opened_at = READ_ONCE(tally->opened_at);
	uint64_t from = MAX(opened_at, bounds.open), to = MIN(now, bounds.close);
	intervals.open = opened_at != 0;
	if (intervals.open && from <= to) {
		intervals.first_open = intervals.count++ ? intervals.first_open : from;
		intervals.inside += to - from;
		intervals.last_open = from;
		intervals.last_close = to;
	}
	return intervals;
}

struct summing {
	struct interval_stats sum;
	struct time_bounds bounds;
	uint64_t now;
};

static void add_intervals(const struct tally *tally, void *context)
{
	struct summing *summing = context;
	struct interval_stats *sum = &summing->sum,
			      more = tally_intervals(tally, summing->bounds, summing->now);
	sum->open |= more.open;
	if (!more.count)
		return;
	sum->first_open = sum->count ? MIN(sum->first_open, more.first_open) : more.first_open;
	sum->last_open = MAX(sum->last_open, more.last_open);
	sum->last_close = MAX(sum->last_close, more.last_close);
	sum->count += more.count;
	sum->inside += more.inside;
}

struct interval_stats slot_intervals(const struct slot *slot, enum window_source source,
				     struct time_bounds bounds, uint64_t now)
{
	struct summing summing = { .bounds = bounds, .now = now };
	slot_each_tally(slot, source, add_intervals, &summing);
	if (source == SOURCE_REGIONS && summing.sum.count > 1)
		summing.sum.count -= MIN(READ_ONCE(slot->regions_resumed), summing.sum.count - 1);
	return summing.sum;
}

static uint64_t entry_at(const struct slot *slot, uint64_t index)
{
	return __atomic_load_n(&slot->log[index % LOG_ENTRIES], __ATOMIC_RELAXED);
}

bool slot_state_at(const struct slot *slot, uint64_t epoch, uint64_t time, unsigned *state)
{
	uint64_t count = READ_ONCE(slot->log_count);
	uint64_t oldest = count > TRUSTED_ENTRIES ? count - TRUSTED_ENTRIES : 0;
	uint64_t key = (time > epoch ? time - epoch : 0) << STATE_BITS | STATE_MASK;

	/*
	 * Backwards in growing steps: the time is recent, and old entries may be on their way out.
	 */
	uint64_t low = count, high = count;
	for (uint64_t step = 1; low > oldest && entry_at(slot, low - 1) > key; step *= 2) {
		high = low - 1;
		low = high - MIN(step, high - oldest);
	}
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (entry_at(slot, middle) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	*state = low > oldest ? entry_at(slot, low - 1) & STATE_MASK : 0;
	if (low == oldest)
		return oldest == 0;
	return READ_ONCE(slot->log_count) - (low - 1) < LOG_ENTRIES;
}
