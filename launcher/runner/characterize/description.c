#include "runner/characterize/description.h"

#include "runner/characterize/communication.h"
#include "runner/characterize/metrics.h"

/* Only the busiest threads are listed. The totals cover all threads. */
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

/* The set of threads that are listed. */
static GHashTable *busiest_threads(const struct findings *findings)
{
	g_autoptr(GPtrArray) threads = findings_threads(findings);
	GHashTable *chosen = g_hash_table_new(NULL, NULL);
	g_ptr_array_sort(threads, busiest_first);
	for (guint i = 0; i < MIN(threads->len, MOST_ROWS); i++)
		g_hash_table_add(chosen, threads->pdata[i]);
	return chosen;
}

static void add_footprint(const struct process_message *process, struct code_character *sum)
{
	sum->footprint_bytes = fmax(sum->footprint_bytes, 0) + (double)process->footprint_bytes;
	sum->footprint_lines = fmax(sum->footprint_lines, 0) + (double)process->footprint_lines;
	sum->shared_footprint_bytes =
		fmax(sum->shared_footprint_bytes, 0) + (double)process->shared_bytes;
}

static struct characterized_task *add_task(struct characterized_task_list *tasks, int pid,
					   const char *name, struct thread_totals totals,
					   const GArray *ilp_windows)
{
	struct characterized_task *task = model_append(characterized_task, tasks);
	task->pid = pid;
	text_set(&task->name, name);
	metrics_set_code(&totals, ilp_windows, &task->code);
	return task;
}

/* Lists a process and its chosen threads, if it has any. `rows` gets each one's index plus 1. */
static void list_process(const struct found_process *process, GHashTable *chosen,
			 const GArray *ilp_windows, GHashTable *rows, struct characterization *into)
{
	guint before = into->threads.len;
	for (guint i = 0; i < process->threads->len; i++) {
		struct found_thread *thread = process->threads->pdata[i];
		if (!g_hash_table_contains(chosen, thread))
			continue;
		struct characterized_task *task =
			add_task(&into->threads, process->pid, thread->totals.name,
				 thread_totals_of(&process->threads->pdata[i], 1), ilp_windows);
		task->tid = (int)thread->totals.tid;
		task->code.footprint_bytes = (double)thread->totals.footprint_bytes;
		g_hash_table_insert(rows, thread, GUINT_TO_POINTER(into->threads.len));
	}
	if (into->threads.len == before)
		return;
	struct thread_totals totals =
		thread_totals_of(process->threads->pdata, process->threads->len);
	struct characterized_task *task = add_task(&into->processes, process->pid,
						   process->totals.program, totals, ilp_windows);
	add_footprint(&process->totals, &task->code);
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
	struct characterized_region *row =
		model_append(characterized_region, (struct characterized_region_list *)into);
	text_set(&row->name, name);
	row->calls = (double)region->calls;
	metrics_set_counts(region->counts, &row->counts);
	return false;
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
	return strcmp(a, b);
}

static void record_regions(const GPtrArray *threads, struct characterized_region_list *into)
{
	g_autoptr(GTree) sums = g_tree_new_full(compare_names, NULL, NULL, g_free);
	for (guint i = 0; i < threads->len; i++)
		add_regions(sums, ((struct found_thread *)threads->pdata[i])->regions);
	g_tree_foreach(sums, record_region, into);
}

void description_fill(const struct findings *findings, const GArray *ilp_windows,
		      const struct environment *machine, struct characterization *into)
{
	g_autoptr(GPtrArray) threads = findings_threads(findings);
	struct thread_totals totals = thread_totals_of(threads->pdata, threads->len);
	metrics_set_code(&totals, ilp_windows, &into->code);
	metrics_set_sampling(&totals, &into->sampling);
	metrics_set_reuse(&totals, machine, into);
	record_regions(threads, &into->regions);

	g_autoptr(GHashTable) chosen = busiest_threads(findings);
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < findings->processes->len; i++) {
		const struct found_process *process = findings->processes->pdata[i];
		add_footprint(&process->totals, &into->code);
		list_process(process, chosen, ilp_windows, rows, into);
	}
	communication_fill(findings, rows, &into->communication);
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
	struct thread_totals totals = thread_totals_of(threads->pdata, threads->len);
	GHashTable *trees = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						  (GDestroyNotify)call_tree_free);
	g_hash_table_insert(
		trees, "instructions",
		draw(findings, threads, WEIGHT_INSTRUCTIONS, totals.counts[COUNT_INSTRUCTIONS]));
	g_hash_table_insert(
		trees, "dram_bytes",
		draw(findings, threads, WEIGHT_DRAM_BYTES,
		     totals.counts[COUNT_DRAM_READ] + totals.counts[COUNT_DRAM_WRITTEN]));
	return trees;
}
