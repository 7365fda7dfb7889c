#include "runner/characterize/findings.h"

struct node {
	uint32_t stack;
	location_t location;
};

union message {
	uint32_t thread; /* the first member of those that have one */
	struct node_message node;
	struct note_message note;
	struct undecoded_message undecoded;
	struct pattern_message pattern;
	struct weight_message weight;
	struct flow_message flow;
	struct false_sharing_message false_sharing;
	struct calls_message calls;
	struct region_message region;
	struct thread_message totals;
	struct process_message process;
};

static const size_t message_sizes[] = {
	[TOOL_NODE] = sizeof(struct node_message),
	[TOOL_NOTE] = sizeof(struct note_message),
	[TOOL_UNDECODED] = sizeof(struct undecoded_message),
	[TOOL_PATTERN] = sizeof(struct pattern_message),
	[TOOL_WEIGHT] = sizeof(struct weight_message),
	[TOOL_FLOW] = sizeof(struct flow_message),
	[TOOL_FALSE_SHARING] = sizeof(struct false_sharing_message),
	[TOOL_CALLS] = sizeof(struct calls_message),
	[TOOL_REGION] = sizeof(struct region_message),
	[TOOL_THREAD] = sizeof(struct thread_message),
	[TOOL_PROCESS] = sizeof(struct process_message),
};

#define ARRAY_OF(type) g_array_new(false, false, sizeof(type))
#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static void free_thread(void *pointer)
{
	struct found_thread *thread = pointer;
	GArray *arrays[] = { thread->patterns, thread->weights, thread->false_sharing,
			     thread->flows,    thread->calls,	thread->regions };
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_array_unref(arrays[i]);
	g_free(thread);
}

static void free_process(void *pointer)
{
	struct found_process *process = pointer;
	g_ptr_array_unref(process->threads);
	g_free(process);
}

struct findings *findings_new(struct symbolizer *symbolizer)
{
	struct findings *findings = g_new(struct findings, 1);
	*findings = (struct findings){ symbolizer, stacks_new(symbolizer),
				       g_ptr_array_new_with_free_func(free_process) };
	return findings;
}

void findings_free(struct findings *findings)
{
	stacks_free(findings->stacks);
	g_ptr_array_unref(findings->processes);
	model_clear(notes, &findings->notes);
	g_free(findings);
}

void reporter_init(struct reporter *reporter, const struct findings *findings, int pid,
		   uint32_t slot)
{
	*reporter = (struct reporter){ pid, slot, address_space_new(findings->symbolizer) };
	reporter->nodes = ARRAY_OF(struct node);
	reporter->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
	g_array_append_vals(reporter->nodes, &(struct node){ STACK_EMPTY }, 1);
}

void reporter_clear(struct reporter *reporter)
{
	g_clear_pointer(&reporter->space, address_space_free);
	g_clear_pointer(&reporter->nodes, g_array_unref);
	g_clear_pointer(&reporter->threads, g_hash_table_unref);
}

static const struct node *node_numbered(const struct reporter *reporter, uint64_t number)
{
	return number < reporter->nodes->len ? &g_array_index(reporter->nodes, struct node, number)
					     : NULL;
}

/* The address is located now, while the code that it belongs to is mapped. */
static bool take_node(struct findings *findings, struct reporter *reporter,
		      const struct node_message *message)
{
	const struct node *parent = node_numbered(reporter, message->parent);
	if (!parent)
		return false;
	struct node node = { STACK_TRUNCATED };
	if (message->address) {
		node.location = address_space_locate(reporter->space, message->address, false);
		node.stack = stacks_push(findings->stacks, parent->stack, node.location);
	}
	g_array_append_val(reporter->nodes, node);
	return true;
}

static void take_note(struct findings *findings, struct note_message *note)
{
	struct notes *notes = &findings->notes;
	TERMINATE(note->key);
	g_autofree char *key = g_utf8_make_valid(note->key, -1);
	named_number_set(note->after_window ? &notes->cleanup_results : &notes->load_results, key,
			 note->value);
}

static struct found_thread *thread_numbered(struct reporter *reporter, uint32_t number)
{
	struct found_thread *thread =
		g_hash_table_lookup(reporter->threads, GUINT_TO_POINTER(number));
	if (!thread) {
		thread = g_new(struct found_thread, 1);
		*thread = (struct found_thread){
			.patterns = ARRAY_OF(struct pattern_message),
			.weights = ARRAY_OF(struct stack_weights),
			.false_sharing = ARRAY_OF(struct false_sharing),
			.flows = ARRAY_OF(struct flow_message),
			.calls = ARRAY_OF(struct calls_message),
			.regions = ARRAY_OF(struct region_message),
		};
		g_hash_table_insert(reporter->threads, GUINT_TO_POINTER(number), thread);
	}
	return thread;
}

static bool take_weight(const struct reporter *reporter, struct found_thread *thread,
			const struct weight_message *message)
{
	const struct node *node = node_numbered(reporter, message->node);
	if (!node)
		return false;
	struct stack_weights weights = { node->stack };
	memcpy(weights.weights, message->weights, sizeof weights.weights);
	g_array_append_val(thread->weights, weights);
	return true;
}

static void locate_first_bytes(const struct reporter *reporter, uint64_t touched,
			       struct false_sharing *sharing)
{
	unsigned offset = touched ? __builtin_ctzll(touched) : 0;
	if (!address_space_locate_data(reporter->space, sharing->line * LINE_BYTES + offset,
				       &sharing->location))
		return;
	while (sharing->size < sizeof(uint64_t) && (touched >> offset >> sharing->size & 1))
		sharing->size++;
}

static bool take_false_sharing(const struct reporter *reporter, struct found_thread *thread,
			       const struct false_sharing_message *message)
{
	struct false_sharing sharing = { .line = message->line, .transfers = message->transfers };
	for (int i = 0; i < 2; i++) {
		const struct node *node = node_numbered(reporter, message->nodes[i]);
		if (!node || !node->location)
			return false;
		sharing.sites[i] = node->location;
	}
	locate_first_bytes(reporter, message->touched, &sharing);
	g_array_append_val(thread->false_sharing, sharing);
	return true;
}

static void take_totals(struct found_thread *thread, struct thread_message *totals)
{
	TERMINATE(totals->name);
	thread->totals = *totals;
	entropy_estimate(thread->patterns, &thread->global_entropy, &thread->local_entropy);
	g_free(g_array_steal(thread->patterns, NULL));
}

static bool take_for_thread(struct reporter *reporter, uint32_t type, union message *message)
{
	struct found_thread *thread = thread_numbered(reporter, message->thread);
	switch (type) {
	case TOOL_WEIGHT:
		return take_weight(reporter, thread, &message->weight);
	case TOOL_FALSE_SHARING:
		return take_false_sharing(reporter, thread, &message->false_sharing);
	case TOOL_PATTERN:
		g_array_append_val(thread->patterns, message->pattern);
		break;
	case TOOL_FLOW:
		g_array_append_val(thread->flows, message->flow);
		break;
	case TOOL_CALLS:
		TERMINATE(message->calls.name);
		g_array_append_val(thread->calls, message->calls);
		break;
	case TOOL_REGION:
		TERMINATE(message->region.name);
		g_array_append_val(thread->regions, message->region);
		break;
	default:
		take_totals(thread, &message->totals);
	}
	return true;
}

static int compare_threads(const void *first, const void *second)
{
	const struct found_thread *const *a = first, *const *b = second;
	return ((*a)->totals.thread > (*b)->totals.thread) -
	       ((*a)->totals.thread < (*b)->totals.thread);
}

static void end_report(struct findings *findings, struct reporter *reporter,
		       const struct process_message *totals)
{
	struct found_process *process = g_new(struct found_process, 1);
	*process = (struct found_process){ reporter->pid, reporter->slot, *totals,
					   g_ptr_array_new_with_free_func(free_thread) };
	TERMINATE(process->totals.program);
	GHashTableIter iterator;
	struct found_thread *thread;
	g_hash_table_iter_init(&iterator, reporter->threads);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&thread)) {
		if (thread->totals.counts[COUNT_INSTRUCTIONS]) {
			g_ptr_array_add(process->threads, thread);
			g_hash_table_iter_steal(&iterator);
		}
	}
	g_hash_table_remove_all(reporter->threads);
	g_ptr_array_sort(process->threads, compare_threads);
	g_ptr_array_add(findings->processes, process);
}

bool findings_take(struct findings *findings, struct reporter *reporter, uint32_t type,
		   const void *payload, size_t size)
{
	union message message;
	if (type >= G_N_ELEMENTS(message_sizes) || !size || size != message_sizes[type])
		return false;
	memcpy(&message, payload, size);
	reporter->has_reported = type == TOOL_PROCESS;
	switch (type) {
	case TOOL_NODE:
		return take_node(findings, reporter, &message.node);
	case TOOL_NOTE:
		take_note(findings, &message.note);
		return true;
	case TOOL_UNDECODED:
		findings->undecoded = message.undecoded;
		findings->undecoded_at =
			address_space_locate(reporter->space, message.undecoded.address, false);
		return true;
	case TOOL_PROCESS:
		end_report(findings, reporter, &message.process);
		return true;
	default:
		return take_for_thread(reporter, type, &message);
	}
}

static bool has_marking_thread(const struct found_process *process)
{
	for (guint i = 0; i < process->threads->len; i++)
		if (((const struct found_thread *)process->threads->pdata[i])->totals.windows)
			return true;
	return false;
}

void findings_keep_window(struct findings *findings, const struct board *board, bool keep_last)
{
	bool has_operations = false;
	for (guint i = 0; i < findings->processes->len; i++) {
		struct found_process *process = findings->processes->pdata[i];
		uint64_t reported = process->totals.operations + process->totals.early_operations;
		bool is_outdated =
			keep_last && !has_marking_thread(process) &&
			process->totals.generation != board_generation(board, process->slot);
		if (process->totals.level != board->level || is_outdated) {
			g_ptr_array_set_size(process->threads, 0);
			process->totals = (struct process_message){
				.early_operations = is_outdated ? 0 : reported,
				.read_empty_input = process->totals.read_empty_input,
			};
		}
		has_operations |= process->totals.operations > 0;
	}
	/* Operations from before the first window count only if there are no others. */
	for (guint i = 0; !has_operations && i < findings->processes->len; i++) {
		struct found_process *process = findings->processes->pdata[i];
		process->totals.operations = process->totals.early_operations;
	}
}

GPtrArray *findings_threads(const struct findings *findings)
{
	GPtrArray *threads = g_ptr_array_new();
	for (guint i = 0; i < findings->processes->len; i++) {
		const struct found_process *process = findings->processes->pdata[i];
		g_ptr_array_extend(threads, process->threads, NULL, NULL);
	}
	return threads;
}
