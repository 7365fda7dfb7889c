/* A profile's weights by thread and time, for loadProfilePart in page/profile.js. */
#include <math.h>

#include "flamegraph/json_text.h"
#include "flamegraph/pools.h"
#include "flamegraph/subset.h"
#include "report/html_data.h"

enum {
	/* A small profile on a crowded page still gets this many weights. */
	LEAST_CELLS = 2000,
	LEAST_SLICES = 8,
};

struct page_thread {
	struct pool_name name, pool, process;
	char padding;
	int32_t pid, tid;
	double weight;
};

struct cell {
	uint32_t thread, slice, row, padding;
	double weight;
};

struct breakdown {
	bool merges_pools;
	unsigned doublings; /* of the tree's slices */
	struct id_set threads, cells;
};

/* Returns the page's number for each of the tree's threads. */
static uint32_t *list_threads(struct breakdown *breakdown, const struct weights *weights)
{
	g_autofree struct pool_name *pools = weights_pool_names(weights);
	uint32_t *numbers = g_new0(uint32_t, weights->threads.count + 1);
	for (uint32_t i = 1; i <= weights->threads.count; i++) {
		const struct profile_thread *thread = weights_thread(weights, i);
		struct page_thread listed = { .pool = pools[i] };
		g_strlcpy(listed.process.text, thread->process_name, sizeof listed.process.text);
		g_strlcpy(listed.name.text, breakdown->merges_pools ? pools[i].text : thread->name,
			  sizeof listed.name.text);
		listed.pid = breakdown->merges_pools ? 0 : thread->pid;
		listed.tid = breakdown->merges_pools ? 0 : thread->tid;
		numbers[i] = id_set_intern(&breakdown->threads, &listed);
	}
	return numbers;
}

static void clear(struct breakdown *breakdown)
{
	id_set_clear(&breakdown->threads);
	id_set_clear(&breakdown->cells);
}

/* Gives up, and returns false, once there are more than `most` cells. */
static bool fill(struct breakdown *breakdown, const struct call_tree *tree, const uint32_t *rows,
		 size_t most)
{
	clear(breakdown);
	const struct weights *weights = call_tree_weights(tree);
	g_autofree uint32_t *threads = list_threads(breakdown, weights);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		struct cell key = { threads[weight.thread], weight.slice >> breakdown->doublings,
				    rows[call_tree_address(tree, weight.key)->node] };
		if (!key.thread || !key.row)
			continue;
		struct cell *cell =
			id_set_at(&breakdown->cells, id_set_intern(&breakdown->cells, &key));
		struct page_thread *thread = id_set_at(&breakdown->threads, key.thread);
		cell->weight += weight.value;
		thread->weight += weight.value;
		if (breakdown->cells.count > most)
			return false;
	}
	return true;
}

static void put_threads(FILE *out, const struct id_set *threads)
{
	fputs(",\"threads\":[", out);
	for (uint32_t i = 1; i <= threads->count; i++) {
		const struct page_thread *thread = id_set_at(threads, i);
		fputs(i > 1 ? ",{\"name\":" : "{\"name\":", out);
		json_put_text(out, thread->name.text);
		fputs(",\"pool\":", out);
		json_put_text(out, thread->pool.text);
		fputs(",\"process\":", out);
		json_put_text(out, thread->process.text);
		fprintf(out, ",\"pid\":%d,\"tid\":%d,\"weight\":", thread->pid, thread->tid);
		json_put_number(out, thread->weight);
		fputc('}', out);
	}
	fputc(']', out);
}

static int in_page_order(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	return (int)(a->thread - b->thread) ?: (int)(a->slice - b->slice) ?: (int)(a->row - b->row);
}

/* The sorting spoils the set for look-ups. */
static void put_cells(FILE *out, struct id_set *cells)
{
	qsort(cells->items, cells->count, cells->item_size, in_page_order);
	struct cell last = { 0 };
	fputs(",\"cells\":[", out);
	for (uint32_t i = 1; i <= cells->count; i++) {
		const struct cell *cell = id_set_at(cells, i);
		if (cell->thread != last.thread || cell->slice != last.slice) {
			fprintf(out, "%s[%u,%u", i > 1 ? "]," : "", cell->thread - 1, cell->slice);
			last.row = 0;
		}
		putc_unlocked(',', out);
		json_put_number(out, cell->row - last.row);
		putc_unlocked(',', out);
		json_put_number(out, cell->weight >= 1000 ? round(cell->weight)
							  : round(cell->weight * 1000) / 1000);
		last = *cell;
	}
	fputs("]]", out);
}

void html_put_breakdown(FILE *out, const char *id, const struct call_tree *tree,
			const uint32_t *rows, size_t most)
{
	const struct weights *weights = call_tree_weights(tree);
	struct breakdown breakdown = { .threads = ID_MAP(struct page_thread, weight),
				       .cells = ID_MAP(struct cell, weight) };
	most = MAX(most, LEAST_CELLS);
	breakdown.merges_pools = !fill(&breakdown, tree, rows, most);
	while (breakdown.merges_pools &&
	       !fill(&breakdown, tree, rows,
		     weights->last_slice >> breakdown.doublings < 2 * LEAST_SLICES ? SIZE_MAX
										   : most))
		breakdown.doublings++;
	if (breakdown.cells.count) {
		fprintf(out,
			"<script type=\"application/json\" "
			"id=\"%s-breakdown\">{\"slice_count\":%d,\"slice_seconds\":",
			id, (weights->last_slice >> breakdown.doublings) + 1);
		json_put_number(out, weights_slice_seconds(weights) * (1 << breakdown.doublings));
		fputs(",\"unplaced\":", out);
		json_put_number(out, call_tree_unplaced_total(tree));
		put_threads(out, &breakdown.threads);
		put_cells(out, &breakdown.cells);
		fputs("}</script>\n", out);
	}
	clear(&breakdown);
}
