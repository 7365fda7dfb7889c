#include "characterizer/model/stacks.h"

#include <pub_tool_stacktrace.h>

#include "characterizer/base/arch.h"
#include "characterizer/base/channel.h"

enum {
	MAX_UNWOUND = 4096,
	/* The period grows with what has passed, so short windows are drawn in full detail. */
	SAMPLES_PER_DOUBLING = 2048,
	MAX_PERIOD = 65536,
};

struct node_entry {
	struct key key;
	uint32_t node;
};

struct call_stack *call_stack;
int64_t until_sample[WEIGHT_KINDS];

static struct table nodes = TABLE_OF(struct node_entry);
static uint32_t node_count;
static uint64_t passed[WEIGHT_KINDS];

static uint32_t node_below(uint32_t parent, Addr address)
{
	struct node_entry *entry = table_entry(&nodes, address, 1 + parent);
	if (!entry->node) {
		struct node_message message = { .address = address, .parent = parent };
		SEND(TOOL_NODE, message);
		entry->node = ++node_count;
	}
	return entry->node;
}

uint32_t stacks_site(Addr address)
{
	return node_below(0, address);
}

static uint32_t innermost_caller(struct call_stack *stack)
{
	struct call *call = stack->top;
	while (call > stack->calls && !call->node)
		call--;
	for (; call < stack->top; call++)
		call[1].node = node_below(call->node, call[1].site);
	return call->node;
}

void stacks_sample(enum weight_kind kind, Addr address)
{
	static UInt seed;
	uint64_t unit = kind == WEIGHT_DRAM_BYTES ? LINE_BYTES : 1;
	uint64_t mean = VG_MIN(passed[kind] / SAMPLES_PER_DOUBLING, MAX_PERIOD) / unit;
	/* A fixed period would fall in step with loops. */
	uint64_t period = unit * (1 + (VG_(random)(&seed) >> 8) % (2 * mean + 1));
	uint32_t node = node_below(innermost_caller(call_stack), address);
	struct weight_entry *entry = table_entry(&current->weights, node, 0);
	entry->weights[kind] += unit * (1 + mean);
	passed[kind] += period;
	until_sample[kind] += period;
}

void stack_grow(struct call_stack *stack)
{
	size_t depth = stack->top - stack->calls, capacity = 2 * depth + 64;
	stack->calls = RENEW(stack->calls, capacity);
	stack->calls[0] = (struct call){ .stack_pointer = ~(Addr)0 };
	stack->top = stack->calls + depth;
	stack->last = stack->calls + capacity - 1;
}

void stack_start(struct call_stack *stack)
{
	*stack = (struct call_stack){ .in_step = true };
	stack_grow(stack);
}

static bool is_code(Addr address)
{
	const NSegment *segment = VG_(am_find_nsegment)(address);
	return segment && segment->hasX;
}

void stack_unwind(struct call_stack *stack, ThreadId tid, bool in_stub)
{
	static Addr sites[MAX_UNWOUND], stack_pointers[MAX_UNWOUND];
	Word to_caller = in_stub ? arch_return_address(tid) - 1 - VG_(get_IP)(tid) : 0;
	unsigned found = in_stub + VG_(get_StackTrace_with_deltas)(
					   tid, sites + in_stub, MAX_UNWOUND - in_stub,
					   stack_pointers + in_stub, NULL, to_caller,
					   in_stub ? arch.call_push_bytes : 0);
	/* Past the outermost frame, the core's unwinder goes on to guess. */
	unsigned depth = 1;
	while (depth < found && is_code(sites[depth]))
		depth++;

	stack->top = stack->calls;
	if (depth == MAX_UNWOUND)
		stack_call(stack, 0, ~(Addr)1);
	while (--depth > 0)
		stack_call(stack, sites[depth], stack_pointers[depth]);
	stack->in_step = true;
}

void stacks_forget_addresses(void)
{
	table_clear(&nodes);
}

void stacks_restart(void)
{
	stacks_forget_addresses();
	node_count = 0;
	for (int kind = 0; kind < WEIGHT_KINDS; kind++)
		passed[kind] = until_sample[kind] = 0;
}

void stacks_report(const struct count_set *count_set)
{
	for (struct weight_entry *entry = NULL; (entry = table_next(&count_set->weights, entry));) {
		struct weight_message message = { count_set->totals.thread, entry->key.major };
		VG_(memcpy)(message.weights, entry->weights, sizeof message.weights);
		SEND(TOOL_WEIGHT, message);
	}
}
