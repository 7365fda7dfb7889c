/* The calls, time, counts and latency of each named region. */
#include "base/clock.h"
#include "meters/latency.h"
#include "meters/meter.h"
#include "meters/sampling.h"
#include "meters/usage/threads.h"

enum {
	MOST_REGIONS = 4096,
	LISTED_THREADS = 256,
};

struct region_sum {
	double calls;
	double ticks;
	struct usage_totals totals;
};

struct region {
	struct region_sum sum;
	struct latency latency;
	struct region_metrics *metrics; /* only its name and threads until the run ends */
};

struct region_table {
	const struct meter_context *context;
	GPtrArray *regions;  /* in the order of their first harvest */
	GHashTable *by_name; /* names are compared as pointers */
	bool dropped;
};

static void free_region(void *region)
{
	model_free(region_metrics, ((struct region *)region)->metrics);
	g_free(region);
}

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	struct region_table table = { context, g_ptr_array_new_with_free_func(free_region),
				      g_hash_table_new(NULL, NULL) };
	return g_memdup2(&table, sizeof table);
}

static void destroy(void *state)
{
	struct region_table *table = state;
	g_ptr_array_unref(table->regions);
	g_hash_table_unref(table->by_name);
	g_free(table);
}

static struct region *region_named(struct region_table *table, char *name)
{
	struct region *region = g_hash_table_lookup(table->by_name, name);
	table->dropped |= !region && table->regions->len >= MOST_REGIONS;
	if (region || table->regions->len >= MOST_REGIONS)
		return region;
	region = g_new0(struct region, 1);
	region->metrics = model_new(region_metrics);
	region->metrics->name = g_strdup(name);
	g_hash_table_insert(table->by_name, name, region);
	g_ptr_array_add(table->regions, region);
	return region;
}

static bool is_inside_namesake(const struct slot *slot, char *const *names, unsigned node)
{
	unsigned above = slot_region_parent(slot, node);
	while (above && names[above] != names[node])
		above = slot_region_parent(slot, above);
	return above != 0;
}

static void add_node(const struct window *window, const struct thread *thread, unsigned node,
		     bool time_is_counted, struct region_sum *sum, struct latency *latency)
{
	const struct region_node *region = &thread->slot->regions[node];
	uint64_t until = thread->ended ? MIN(thread->ended, window->now) : window->now;
	struct interval_stats intervals = tally_intervals(&region->tally, window->bounds, until);
	if (!intervals.count)
		return;
	sum->calls += (double)intervals.count + (double)region->extra_calls;
	latency_add(latency, &region->tally);
	if (time_is_counted)
		return;
	sum->ticks += (double)intervals.inside;
	/* Time with no reading at all still counts as CPU time, and so lowers the coverage. */
	if (!usage_totals_add_tally(&sum->totals, &region->tally, &intervals))
		sum->totals.cpu_ns += clock_seconds((double)intervals.inside) * 1e9;
}

static void add_thread(const struct event_list *events, struct region *region,
		       const struct thread *thread, const struct region_sum *sum)
{
	region->sum.calls += sum->calls;
	region->sum.ticks += sum->ticks;
	usage_totals_add(&region->sum.totals, &sum->totals);
	if (sum->calls <= 0 || region->metrics->threads.len >= LISTED_THREADS)
		return;
	struct region_thread *row = model_append(region_thread, &region->metrics->threads);
	row->tid = thread->tid;
	row->pinned_cpu = thread->pinned_cpu;
	row->calls = sum->calls;
	row->seconds = clock_seconds(sum->ticks);
	usage_totals_report(&sum->totals, events, &row->counts, NULL);
}

static void harvest(void *state, struct thread *thread,
		    struct thread_summary *summary G_GNUC_UNUSED)
{
	struct region_table *table = state;
	const struct meter_context *context = table->context;
	unsigned count = thread->slot ? slot_region_count(thread->slot) : 0;
	char *names[REGION_NODES];
	bool done[REGION_NODES] = { false };
	for (unsigned node = 1; node < count; node++)
		names[node] = region_paths_intern(context->sampling->samples->regions, thread->slot,
						  node);
	for (unsigned first = 1; first < count; first++) {
		struct region *region = done[first] ? NULL : region_named(table, names[first]);
		struct region_sum sum = { 0 };
		for (unsigned node = first; region && node < count; node++) {
			if (names[node] != names[first])
				continue;
			done[node] = true;
			add_node(context->window, thread, node,
				 is_inside_namesake(thread->slot, names, node), &sum,
				 &region->latency);
		}
		thread_usage_bound(thread, &sum.totals);
		if (region)
			add_thread(context->events, region, thread, &sum);
	}
}

static void clear(void *state)
{
	struct region_table *table = state;
	g_ptr_array_set_size(table->regions, 0);
	g_hash_table_remove_all(table->by_name);
	table->dropped = false;
}

static void collect(void *state, struct meter_output *output)
{
	struct region_table *table = state;
	for (guint i = 0; i < table->regions->len; i++) {
		struct region *region = table->regions->pdata[i];
		if (region->sum.calls <= 0)
			continue;
		struct region_metrics *metrics = g_steal_pointer(&region->metrics);
		metrics->calls = region->sum.calls;
		metrics->seconds = clock_seconds(region->sum.ticks);
		usage_totals_report(&region->sum.totals, table->context->events, &metrics->counts,
				    NULL);
		latency_report(&region->latency, &metrics->latency);
		list_add(&output->run->metrics.regions, metrics);
	}
	if (table->dropped)
		warnings_add(&output->run->warnings, WARNING_TOO_MANY_REGIONS,
			     "only the first %d region names are reported", MOST_REGIONS);
	clear(table);
}

const struct meter regions_meter = {
	.prepare = prepare,
	.start_round = clear,
	.harvest = harvest,
	.collect = collect,
	.destroy = destroy,
};
