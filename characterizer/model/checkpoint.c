#include "characterizer/model/checkpoint.h"

#include "characterizer/model/lines.h"
#include "characterizer/model/trace.h"

static struct count_set *live;
static struct count_set saved;
static struct table saved_flows;

static void for_each_table(void (*act)(struct table *table, struct table *under))
{
	act(&live->patterns, &saved.patterns);
	act(&live->weights, &saved.weights);
	act(&live->calls, &saved.calls);
	act(&live->regions, &saved.regions);
	act(&flows, &saved_flows);
}

void checkpoint_take(struct count_set *count_set)
{
	if (live)
		return;
	trace_release();
	live = count_set;
	saved.totals = count_set->totals;
	for_each_table(table_cover);
	lines_start_remembering();
}

struct count_set *checkpoint_count_set(void)
{
	return live ? &saved : NULL;
}

void checkpoint_drop(void)
{
	if (!live)
		return;
	for_each_table(table_merge_down);
	lines_are_remembered = false;
	live = NULL;
}

void checkpoint_go_back(void)
{
	if (!live)
		return;
	trace_release();
	VG_(memcpy)(live->totals.counts, saved.totals.counts, sizeof saved.totals.counts);
	live->totals.burst_instructions = saved.totals.burst_instructions;
	live->totals.sampled = saved.totals.sampled;
	for_each_table(table_uncover);
	lines_go_back(live->totals.thread);
	lines_are_remembered = false;
	live = NULL;
}
