#include "characterizer/model/counts.h"

struct count_set *current;
uint32_t count_sets_kept;

static struct count_set **count_sets;
static uint32_t count, capacity;
static uint32_t oldest = 1; /* all before it are dropped */

struct count_set *count_set_new(void)
{
	if (++count >= capacity) {
		capacity = 2 * count;
		count_sets = RENEW(count_sets, capacity);
	}
	struct count_set *count_set = count_sets[count] = NEW(struct count_set, 1);
	count_sets_kept++;
	count_set->totals.thread = count;
	count_set->patterns.entry_size = sizeof(struct pattern_entry);
	count_set->weights.entry_size = sizeof(struct weight_entry);
	count_set->calls.entry_size = sizeof(struct calls_entry);
	count_set->regions.entry_size = sizeof(struct region_entry);
	return count_set;
}

void count_set_end(struct count_set *count_set)
{
	count_set->ended = true;
	VG_(free)(count_set->schedule);
	count_set->schedule = NULL;
}

void count_set_drop(struct count_set *count_set)
{
	count_sets_kept--;
	count_sets[count_set->totals.thread] = NULL;
	while (oldest <= count && !count_sets[oldest])
		oldest++;
	if (current == count_set)
		current = NULL;
	table_clear(&count_set->patterns);
	table_clear(&count_set->weights);
	table_clear(&count_set->calls);
	table_clear(&count_set->regions);
	VG_(free)(count_set->schedule);
	VG_(free)(count_set);
}

struct count_set *count_set_numbered(uint32_t number)
{
	return number ? count_sets[number] : NULL;
}

struct count_set *count_set_next(const struct count_set *previous)
{
	for (uint32_t i = previous ? previous->totals.thread + 1 : oldest; i <= count; i++)
		if (count_sets[i])
			return count_sets[i];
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

struct calls_message *count_set_calls(struct count_set *count_set, const char *name)
{
	struct calls_entry *entry = named_entry(&count_set->calls, name);
	if (!entry->totals.thread) {
		entry->totals.thread = count_set->totals.thread;
		VG_(strncpy)(entry->totals.name, name, NAME_BYTES - 1);
	}
	return &entry->totals;
}

struct region_message *count_set_region(struct count_set *count_set, const char *name)
{
	struct region_entry *entry = named_entry(&count_set->regions, name);
	if (!entry->totals.thread) {
		entry->totals.thread = count_set->totals.thread;
		VG_(strncpy)(entry->totals.name, name, NAME_BYTES - 1);
	}
	return &entry->totals;
}
