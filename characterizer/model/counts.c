#include "characterizer/model/counts.h"

#include "characterizer/model/branches.h"
#include "characterizer/model/stacks.h"

struct tally *current;
uint32_t tallies_kept;

static struct tally **tallies;
static uint32_t count, capacity;
static uint32_t oldest = 1; /* all before it are dropped */

struct tally *tally_new(void)
{
	if (++count >= capacity) {
		capacity = 2 * count;
		tallies = RENEW(tallies, capacity);
	}
	struct tally *tally = tallies[count] = NEW(struct tally, 1);
	tallies_kept++;
	tally->totals.thread = count;
	tally->patterns.entry_size = sizeof(struct pattern_entry);
	tally->weights.entry_size = sizeof(struct weight_entry);
	tally->calls.entry_size = sizeof(struct calls_entry);
	tally->regions.entry_size = sizeof(struct region_entry);
	return tally;
}

void tally_end(struct tally *tally)
{
	tally->ended = true;
	VG_(free)(tally->schedule);
	tally->schedule = NULL;
}

void tally_drop(struct tally *tally)
{
	tallies_kept--;
	tallies[tally->totals.thread] = NULL;
	while (oldest <= count && !tallies[oldest])
		oldest++;
	if (current == tally)
		current = NULL;
	table_clear(&tally->patterns);
	table_clear(&tally->weights);
	table_clear(&tally->calls);
	table_clear(&tally->regions);
	VG_(free)(tally->schedule);
	VG_(free)(tally);
}

struct tally *tally_numbered(uint32_t number)
{
	return number ? tallies[number] : NULL;
}

struct tally *tally_next(const struct tally *previous)
{
	for (uint32_t i = previous ? previous->totals.thread + 1 : oldest; i <= count; i++)
		if (tallies[i])
			return tallies[i];
	return NULL;
}

/* Names are told apart by a 64-bit FNV-1a hash and their length. */
static void *named_entry(struct table *table, const char *name)
{
	uint64_t hash = 0xcbf29ce484222325U;
	size_t length = 0;
	for (; name[length]; length++)
		hash = (hash ^ (uint8_t)name[length]) * 0x100000001b3U;
	return table_entry(table, hash, length);
}

struct calls_message *tally_calls(struct tally *tally, const char *name)
{
	struct calls_entry *entry = named_entry(&tally->calls, name);
	if (!entry->totals.thread) {
		entry->totals.thread = tally->totals.thread;
		VG_(strncpy)(entry->totals.name, name, NAME_BYTES - 1);
	}
	return &entry->totals;
}

struct region_message *tally_region(struct tally *tally, const char *name)
{
	struct region_entry *entry = named_entry(&tally->regions, name);
	if (!entry->totals.thread) {
		entry->totals.thread = tally->totals.thread;
		VG_(strncpy)(entry->totals.name, name, NAME_BYTES - 1);
	}
	return &entry->totals;
}
