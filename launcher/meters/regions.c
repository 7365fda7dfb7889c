#include "meters/regions.h"

#include "base/clock.h"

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
	cJSON *threads;
	unsigned listed;
};

struct regions {
	const struct event_list *events;
	const struct window *window;
	GStringChunk *names;
	GPtrArray *order;     /* of names, as first harvested */
	GHashTable *by_name;  /* names are compared as pointers */
	GPtrArray *paths;     /* each an array of names */
	GHashTable *path_ids; /* by "PARENT NAME" */
	bool dropped;
};

static void free_region(void *region)
{
	cJSON_Delete(((struct region *)region)->threads);
	g_free(region);
}

struct regions *regions_new(const struct event_list *events, const struct window *window)
{
	struct regions *regions = g_new(struct regions, 1);
	*regions = (struct regions){
		.events = events,
		.window = window,
		.names = g_string_chunk_new(1024),
		.order = g_ptr_array_new(),
		.by_name = g_hash_table_new_full(NULL, NULL, NULL, free_region),
		.paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
		.path_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	g_ptr_array_add(regions->paths, g_ptr_array_new());
	return regions;
}

void regions_free(struct regions *regions)
{
	g_string_chunk_free(regions->names);
	g_ptr_array_unref(regions->order);
	g_hash_table_unref(regions->by_name);
	g_ptr_array_unref(regions->paths);
	g_hash_table_unref(regions->path_ids);
	g_free(regions);
}

static char *name_of(struct regions *regions, const struct slot *slot, unsigned node)
{
	g_autofree char *bytes = g_strndup(slot->regions[node].name, REGION_NAME_SIZE - 1);
	g_autofree char *name = g_utf8_make_valid(bytes, -1);
	return g_string_chunk_insert_const(regions->names, name);
}

uint16_t regions_path(struct regions *regions, const struct slot *slot, unsigned node)
{
	if (!node || !slot || node >= slot_region_count(slot))
		return 0;
	uint16_t parent = regions_path(regions, slot, slot_region_parent(slot, node));
	char *name = name_of(regions, slot, node);
	g_autofree char *key = g_strdup_printf("%u %s", parent, name);
	guint path = GPOINTER_TO_UINT(g_hash_table_lookup(regions->path_ids, key));
	if (path || regions->paths->len > UINT16_MAX)
		return path ? path : parent;

	GPtrArray *names = g_ptr_array_copy(regions->paths->pdata[parent], NULL, NULL);
	if (!g_ptr_array_find(names, name, NULL))
		g_ptr_array_add(names, name);
	path = regions->paths->len;
	g_ptr_array_add(regions->paths, names);
	g_hash_table_insert(regions->path_ids, g_steal_pointer(&key), GUINT_TO_POINTER(path));
	return path;
}

const GPtrArray *regions_path_names(const struct regions *regions, uint16_t path)
{
	return regions->paths->pdata[path];
}

static struct region *region_named(struct regions *regions, char *name)
{
	struct region *region = g_hash_table_lookup(regions->by_name, name);
	regions->dropped |= !region && regions->order->len >= MOST_REGIONS;
	if (region || regions->order->len >= MOST_REGIONS)
		return region;
	region = g_new0(struct region, 1);
	region->threads = cJSON_CreateArray();
	g_hash_table_insert(regions->by_name, name, region);
	g_ptr_array_add(regions->order, name);
	return region;
}

static void report_sum(const struct regions *regions, const struct region_sum *sum, cJSON *into)
{
	json_set_number(into, "calls", sum->calls);
	json_set_number(into, "seconds", clock_seconds(sum->ticks));
	usage_totals_report(&sum->totals, regions->events, into, NULL);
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
	/* Time with no reading at all still belongs to the basis, and so lowers the coverage. */
	if (!usage_totals_add_tally(&sum->totals, &region->tally, &intervals))
		sum->totals.cpu_ns += clock_seconds((double)intervals.inside) * 1e9;
}

static void add_thread(struct regions *regions, struct region *region, const struct thread *thread,
		       const struct region_sum *sum)
{
	region->sum.calls += sum->calls;
	region->sum.ticks += sum->ticks;
	usage_totals_add(&region->sum.totals, &sum->totals);
	if (sum->calls <= 0 || region->listed++ >= LISTED_THREADS)
		return;
	cJSON *row = json_append(region->threads);
	json_set_number(row, "tid", thread->tid);
	if (thread->pinned_cpu >= 0)
		json_set_number(row, "pinned_cpu", thread->pinned_cpu);
	report_sum(regions, sum, row);
}

void regions_harvest(struct regions *regions, struct thread *thread)
{
	unsigned count = thread->slot ? slot_region_count(thread->slot) : 0;
	char *names[REGION_NODES];
	bool done[REGION_NODES] = { false };
	for (unsigned node = 1; node < count; node++)
		names[node] = name_of(regions, thread->slot, node);
	for (unsigned first = 1; first < count; first++) {
		struct region *region = done[first] ? NULL : region_named(regions, names[first]);
		struct region_sum sum = { 0 };
		for (unsigned node = first; region && node < count; node++) {
			if (names[node] != names[first])
				continue;
			done[node] = true;
			add_node(regions->window, thread, node,
				 is_inside_namesake(thread->slot, names, node), &sum,
				 &region->latency);
		}
		if (region)
			add_thread(regions, region, thread, &sum);
	}
}

void regions_collect(struct regions *regions, cJSON *run)
{
	for (guint i = 0; run && i < regions->order->len; i++) {
		const char *name = regions->order->pdata[i];
		struct region *region = g_hash_table_lookup(regions->by_name, name);
		if (region->sum.calls <= 0)
			continue;
		cJSON *figures = cJSON_AddObjectToObject(json_object(run, "regions"), name);
		report_sum(regions, &region->sum, figures);
		latency_report(&region->latency, figures);
		json_set(figures, "threads", g_steal_pointer(&region->threads));
	}
	if (run && regions->dropped)
		json_warn(run, "only the first %d region names are reported", MOST_REGIONS);
	g_ptr_array_set_size(regions->order, 0);
	g_hash_table_remove_all(regions->by_name);
	regions->dropped = false;
}
