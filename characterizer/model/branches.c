#include "characterizer/model/branches.h"

#include "characterizer/base/channel.h"

struct branch_entry {
	struct key key;
	struct branch *branch;
};

static struct table branches = TABLE_OF(struct branch_entry);

struct branch *branch_at(Addr address)
{
	struct branch_entry *entry = table_entry(&branches, address, 1);
	if (!entry->branch) {
		entry->branch = VG_(perm_malloc)(sizeof(struct branch), sizeof(Addr));
		*entry->branch = (struct branch){ .address = address };
	}
	return entry->branch;
}

static void count_pattern(Addr branch, uint32_t *history, bool taken)
{
	struct pattern_entry *entry =
		table_entry(&current->patterns, branch, 1 + (*history << 1 | taken));
	entry->sum += current->burst_weight;
	entry->sum_of_squares += current->burst_weight * current->burst_weight;
	*history = *history >> 1 | (uint32_t)taken << (HISTORY_BITS - 1);
}

void branches_add(struct branch *branch, bool taken)
{
	count_pattern(branch->address, &branch->history, taken);
	count_pattern(0, &current->global_history, taken);
}

void branches_report(const struct count_set *count_set)
{
	for (struct pattern_entry *entry = NULL;
	     (entry = table_next(&count_set->patterns, entry));) {
		struct pattern_message message = {
			.thread = count_set->totals.thread,
			.pattern = entry->key.minor - 1,
			.branch = entry->key.major,
			.sum = entry->sum,
			.sum_of_squares = entry->sum_of_squares,
		};
		SEND(TOOL_PATTERN, message);
	}
}
