#include "runner/characterize/description.h"

#include "runner/characterize/communication.h"
#include "runner/characterize/metrics.h"

/* The totals cover all of them. */
enum {
	MOST_ROWS = 256
};

static uint64_t instructions_of(const void *thread)
{
	return ((const struct found_thread *)thread)->totals.counts[COUNT_INSTRUCTIONS];
}

static int busiest_first(const void *first, const void *second)
{
	uint64_t a = instructions_of(*(void *const *)first),
		 b = instructions_of(*(void *const *)second);
	return (a < b) - (a > b);
}

/* A set of those that get a row. */
static GHashTable *busiest_threads(const struct findings *findings)
{
	g_autoptr(GPtrArray) threads = findings_threads(findings);
	GHashTable *chosen = g_hash_table_new(NULL, NULL);
	g_ptr_array_sort(threads, busiest_first);
	for (guint i = 0; i < MIN(threads->len, MOST_ROWS); i++)
		g_hash_table_add(chosen, threads->pdata[i]);
	return chosen;
}

static void add_footprint(struct process_message *sum, const struct process_message *part)
{
	sum->footprint_bytes += part->footprint_bytes;
	sum->footprint_lines += part->footprint_lines;
	sum->shared_bytes += part->shared_bytes;
}

static void record_footprint(const struct process_message *totals, cJSON *into)
{
	json_set_number(into, "footprint_bytes", (double)totals->footprint_bytes);
	json_set_number(into, "footprint_lines", (double)totals->footprint_lines);
	json_set_number(into, "shared_footprint_bytes", (double)totals->shared_bytes);
}

static void record_thread(void *const *entry, int pid, const GArray *windows, cJSON *row)
{
	const struct thread_message *totals = &((const struct found_thread *)*entry)->totals;
	struct metrics metrics = metrics_of(entry, 1);
	json_set_number(row, "pid", pid);
	json_set_number(row, "tid", totals->tid);
	json_set_text(row, "name", totals->name);
	metrics_record(&metrics, windows, row);
	json_set_number(row, "footprint_bytes", (double)totals->footprint_bytes);
}

static void record_process(const struct found_process *process, const GArray *windows, cJSON *row)
{
	struct metrics metrics = metrics_of(process->threads->pdata, process->threads->len);
	json_set_number(row, "pid", process->pid);
	json_set_text(row, "name", process->totals.program);
	metrics_record(&metrics, windows, row);
	record_footprint(&process->totals, row);
}

/* Returns the index of each listed thread, plus 1. */
static GHashTable *record_rows(const struct findings *findings, const GArray *windows, cJSON *found)
{
	g_autoptr(GHashTable) chosen = busiest_threads(findings);
	GHashTable *rows = g_hash_table_new(NULL, NULL);
	cJSON *processes = json_array(found, "processes"), *threads = json_array(found, "threads");
	for (guint i = 0; i < findings->processes->len; i++) {
		const struct found_process *process = findings->processes->pdata[i];
		guint before = g_hash_table_size(rows);
		for (guint j = 0; j < process->threads->len; j++) {
			void **thread = &process->threads->pdata[j];
			if (!g_hash_table_contains(chosen, *thread))
				continue;
			record_thread(thread, process->pid, windows, json_append(threads));
			g_hash_table_insert(rows, *thread,
					    GUINT_TO_POINTER(g_hash_table_size(rows) + 1));
		}
		if (g_hash_table_size(rows) > before)
			record_process(process, windows, json_append(processes));
	}
	return rows;
}

static void add_regions(GTree *sums, const GArray *regions)
{
	for (guint i = 0; i < regions->len; i++) {
		const struct region_message *region =
			&g_array_index(regions, struct region_message, i);
		struct region_message *sum = g_tree_lookup(sums, region->name);
		if (!sum)
			g_tree_insert(sums, (char *)region->name,
				      sum = g_new0(struct region_message, 1));
		sum->calls += region->calls;
		for (int count = 0; count < COUNTS; count++)
			sum->counts[count] += region->counts[count];
	}
}

static gboolean record_region(void *name, void *sum, void *into)
{
	const struct region_message *region = sum;
	g_autofree char *key = g_utf8_make_valid(name, -1);
	cJSON *row = cJSON_AddObjectToObject(into, key);
	json_set_number(row, "calls", (double)region->calls);
	metrics_record_counts(region->counts, row);
	return false;
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
	return strcmp(a, b);
}

static void record_regions(const GPtrArray *threads, cJSON *into)
{
	g_autoptr(GTree) sums = g_tree_new_full(compare_names, NULL, NULL, g_free);
	for (guint i = 0; i < threads->len; i++)
		add_regions(sums, ((struct found_thread *)threads->pdata[i])->regions);
	g_tree_foreach(sums, record_region, into);
}

cJSON *description_of(const struct findings *findings, const GArray *ilp_windows,
		      const cJSON *machine)
{
	g_autoptr(GPtrArray) threads = findings_threads(findings);
	struct metrics metrics = metrics_of(threads->pdata, threads->len);
	struct process_message footprint = { 0 };
	for (guint i = 0; i < findings->processes->len; i++)
		add_footprint(&footprint,
			      &((struct found_process *)findings->processes->pdata[i])->totals);

	cJSON *found = cJSON_CreateObject();
	metrics_record(&metrics, ilp_windows, found);
	record_footprint(&footprint, found);
	metrics_record_sampling(&metrics, found);
	metrics_record_reuse(&metrics, machine, found);
	cJSON *communication = json_object(found, "communication");
	record_regions(threads, json_object(found, "regions"));
	g_autoptr(GHashTable) rows = record_rows(findings, ilp_windows, found);
	communication_record(findings, rows, communication);
	return found;
}

static double sampled_weight(const GPtrArray *threads, enum weight_kind kind)
{
	double total = 0;
	for (guint i = 0; i < threads->len; i++) {
		const GArray *weights = ((struct found_thread *)threads->pdata[i])->weights;
		for (guint j = 0; j < weights->len; j++)
			total += (double)g_array_index(weights, struct stack_weights, j)
					 .weights[kind];
	}
	return total;
}

/* The stacks are samples, scaled so that they add up to the exact total. */
static struct call_tree *draw(const struct findings *findings, const GPtrArray *threads,
			      enum weight_kind kind, uint64_t total)
{
	struct call_tree *tree = call_tree_new();
	g_autoptr(StackNamer) namer = stack_namer_new(findings->stacks, tree);
	double scale = (double)total / sampled_weight(threads, kind);
	for (guint i = 0; i < threads->len; i++) {
		const GArray *all = ((struct found_thread *)threads->pdata[i])->weights;
		for (guint j = 0; j < all->len; j++) {
			const struct stack_weights *stack =
				&g_array_index(all, struct stack_weights, j);
			if (stack->weights[kind])
				stack_namer_add(namer, stack->stack,
						scale * (double)stack->weights[kind]);
		}
	}
	return tree;
}

GHashTable *description_profiles(const struct findings *findings)
{
	g_autoptr(GPtrArray) threads = findings_threads(findings);
	struct metrics metrics = metrics_of(threads->pdata, threads->len);
	GHashTable *trees = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						  (GDestroyNotify)call_tree_free);
	g_hash_table_insert(
		trees, "instructions",
		draw(findings, threads, WEIGHT_INSTRUCTIONS, metrics.counts[COUNT_INSTRUCTIONS]));
	g_hash_table_insert(
		trees, "dram_bytes",
		draw(findings, threads, WEIGHT_DRAM_BYTES,
		     metrics.counts[COUNT_DRAM_READ] + metrics.counts[COUNT_DRAM_WRITTEN]));
	return trees;
}
