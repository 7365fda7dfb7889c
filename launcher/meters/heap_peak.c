#include "meters/heap_peak.h"

struct stack_bytes {
	double live, at_peak;
	uint64_t peaks; /* the peak that `at_peak` belongs to */
};

/* The live blocks of one thread, or of RETIRED_THREADS. */
struct heap_holder {
	GHashTable *blocks;
	double live, peak;
};

static void free_holder(void *data)
{
	struct heap_holder *holder = data;
	g_hash_table_unref(holder->blocks);
	g_free(holder);
}

void heap_peak_init(struct heap_peak *peak)
{
	*peak = (struct heap_peak){ g_array_new(false, true, sizeof(struct stack_bytes)),
				    g_hash_table_new_full(NULL, NULL, NULL, free_holder) };
}

void heap_peak_clear(struct heap_peak *peak)
{
	g_array_unref(peak->stacks);
	g_hash_table_unref(peak->holders);
}

static struct heap_holder *holder_of(struct heap_peak *peak, pid_t tid)
{
	struct heap_holder *holder = g_hash_table_lookup(peak->holders, GINT_TO_POINTER(tid));
	if (holder)
		return holder;
	holder = g_new(struct heap_holder, 1);
	*holder = (struct heap_holder){ g_hash_table_new(NULL, NULL) };
	g_hash_table_insert(peak->holders, GINT_TO_POINTER(tid), holder);
	return holder;
}

/* A new peak copies nothing: a stack that has not changed since still holds what it held then. */
static struct stack_bytes *stack_bytes(struct heap_peak *peak, uint32_t stack)
{
	if (stack >= peak->stacks->len)
		g_array_set_size(peak->stacks, stack + 1);
	struct stack_bytes *bytes = &g_array_index(peak->stacks, struct stack_bytes, stack);
	if (bytes->peaks != peak->peaks)
		*bytes = (struct stack_bytes){ bytes->live, bytes->live, peak->peaks };
	return bytes;
}

/* The variance is that of the Horvitz-Thompson estimator. */
static void change_live(struct heap_peak *peak, const struct heap_block *block, int sign)
{
	double weight = sign * (double)block->bytes.weight;
	stack_bytes(peak, block->origin.stack)->live += weight;
	peak->live += weight;
	peak->live_variance +=
		weight * MAX((double)block->bytes.interval - (double)block->origin.size, 0);
}

void heap_peak_add(struct heap_peak *peak, pid_t tid, struct heap_block *block)
{
	struct heap_holder *holder = block->holder = holder_of(peak, tid);
	g_hash_table_add(holder->blocks, block);
	holder->live += (double)block->bytes.weight;
	peak->sum_of_peaks += MAX(holder->live - holder->peak, 0);
	holder->peak = MAX(holder->peak, holder->live);
	change_live(peak, block, 1);
}

void heap_peak_remove(struct heap_peak *peak, struct heap_block *block)
{
	struct heap_holder *holder = g_steal_pointer(&block->holder);
	if (!holder)
		return;
	g_hash_table_remove(holder->blocks, block);
	holder->live -= (double)block->bytes.weight;
	change_live(peak, block, -1);
}

static void set_peak(struct heap_peak *peak)
{
	peak->bytes = peak->live;
	peak->variance = MAX(peak->live_variance, 0);
	peak->peaks++;
}

void heap_peak_consider(struct heap_peak *peak)
{
	if (peak->live > peak->bytes)
		set_peak(peak);
}

static void hand_over(void *block, void *value G_GNUC_UNUSED, void *holder)
{
	((struct heap_block *)block)->holder = holder;
	g_hash_table_add(((struct heap_holder *)holder)->blocks, block);
}

void heap_peak_retire(struct heap_peak *peak, pid_t tid)
{
	const struct heap_holder *holder = g_hash_table_lookup(peak->holders, GINT_TO_POINTER(tid));
	if (!holder)
		return;
	struct heap_holder *retired = holder_of(peak, RETIRED_THREADS);
	g_hash_table_foreach(holder->blocks, hand_over, retired);
	retired->peak += holder->peak;
	g_hash_table_remove(peak->holders, GINT_TO_POINTER(tid));
}

static void forget_block(void *block, void *value G_GNUC_UNUSED, void *peak)
{
	((struct heap_block *)block)->holder = NULL;
	change_live(peak, block, -1);
}

void heap_peak_forget(struct heap_peak *peak, pid_t tid)
{
	const struct heap_holder *holder = g_hash_table_lookup(peak->holders, GINT_TO_POINTER(tid));
	if (!holder)
		return;
	g_hash_table_foreach(holder->blocks, forget_block, peak);
	peak->sum_of_peaks -= holder->peak;
	g_hash_table_remove(peak->holders, GINT_TO_POINTER(tid));
	peak->earlier_bytes = MIN(MAX(peak->earlier_bytes, peak->bytes), peak->sum_of_peaks);
	set_peak(peak);
}

void heap_peak_name(struct heap_peak *peak, struct stack_namer *namer)
{
	for (uint32_t stack = 0; stack < peak->stacks->len; stack++) {
		double bytes = stack_bytes(peak, stack)->at_peak;
		if (bytes > 0)
			stack_namer_add(namer, stack, bytes);
	}
}
