#include "meters/heap_peak.h"

struct stack_bytes {
	double live, at_peak;
	uint64_t peaks; /* the peak that `at_peak` belongs to */
};

void heap_peak_init(struct heap_peak *peak)
{
	*peak = (struct heap_peak){ g_array_new(false, true, sizeof(struct stack_bytes)) };
}

void heap_peak_clear(struct heap_peak *peak)
{
	g_array_unref(peak->stacks);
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
void heap_peak_change(struct heap_peak *peak, const struct heap_block *block, int sign)
{
	double weight = sign * (double)block->bytes.weight;
	stack_bytes(peak, block->origin.stack)->live += weight;
	peak->live += weight;
	peak->live_variance +=
		weight * MAX((double)block->bytes.interval - (double)block->origin.size, 0);
}

void heap_peak_consider(struct heap_peak *peak)
{
	if (peak->live <= peak->bytes)
		return;
	peak->bytes = peak->live;
	peak->variance = MAX(peak->live_variance, 0);
	peak->peaks++;
}

void heap_peak_name(struct heap_peak *peak, struct stack_namer *namer)
{
	for (uint32_t stack = 0; stack < peak->stacks->len; stack++) {
		double bytes = stack_bytes(peak, stack)->at_peak;
		if (bytes > 0)
			stack_namer_add(namer, stack, bytes);
	}
}
