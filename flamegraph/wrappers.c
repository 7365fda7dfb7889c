#include "flamegraph/wrappers.h"

#include "flamegraph/short_name.h"
#include "flamegraph/tree_layout.h"

enum {
	MANY_CALLERS = 4,
	MOST_LAYERS = 6,
	SHORTEST_WORD = 3,
};

/* The share of a wrapper's weight that its callee has, at least. */
static const double PASSED_ON = 0.8;

struct call {
	uint32_t callee; /* the number of a text */
	bool is_library;
	double weight;
};

/* What the tree shows of one function. */
struct evidence {
	double total, in_callee;
	uint32_t callee; /* the heaviest */
	uint32_t callers, last_caller;
	double from_last_caller;
	bool calls_library; /* that callee is library code */
	bool called_from_other_file;
};

static const struct tree_frame *frame_of(const struct call_tree *tree, uint32_t node)
{
	return &tree->frames[tree->nodes[node].frame];
}

/* The name of a node's caller, or 0 if that is no own code. An interrupt or a fault is no call. */
static uint32_t caller_of(const struct call_tree *tree, const bool *is_library, uint32_t node)
{
	uint32_t parent = tree->nodes[node].parent;
	bool is_call = !is_library[parent] && frame_of(tree, node)->kind != FRAME_KERNEL;
	return is_call ? frame_of(tree, parent)->name : 0;
}

/*
 * Every node as a call, sorted by the caller's name; `ends` gets where each name's calls end. A
 * table of the pairs of names could grow as large as the tree, and miss the cache for each node.
 */
static struct call *sort_calls(const struct call_tree *tree, const bool *is_library, uint32_t *ends,
			       struct evidence *functions)
{
	for (uint32_t i = 1; i < tree->node_count; i++)
		ends[caller_of(tree, is_library, i) + 1]++;
	for (uint32_t name = 1; name < tree->text_count; name++)
		ends[name] += ends[name - 1];
	g_autofree double *totals = tree_totals(tree, NULL);
	struct call *calls = g_new0(struct call, tree->node_count);
	for (uint32_t i = 1; i < tree->node_count; i++) {
		const struct tree_frame *frame = frame_of(tree, i),
					*above = frame_of(tree, tree->nodes[i].parent);
		uint32_t caller = caller_of(tree, is_library, i);
		calls[ends[caller]++] = (struct call){ frame->name, is_library[i], totals[i] };
		functions[frame->name].total += totals[i];
		functions[frame->name].called_from_other_file |=
			caller && frame->file && above->file && frame->file != above->file;
	}
	return calls;
}

static void note_call(struct evidence *functions, uint32_t name, const struct call *call)
{
	struct evidence *caller = &functions[name], *callee = &functions[call->callee];
	if (callee->last_caller != name) {
		callee->last_caller = name;
		callee->from_last_caller = 0;
		callee->callers++;
	}
	callee->from_last_caller += call->weight;
	if (callee->from_last_caller > caller->in_callee) {
		caller->in_callee = callee->from_last_caller;
		caller->callee = call->callee;
		caller->calls_library = call->is_library;
	}
}

static struct evidence *gather(const struct call_tree *tree, const bool *is_library)
{
	struct evidence *functions = g_new0(struct evidence, tree->text_count);
	g_autofree uint32_t *ends = g_new0(uint32_t, tree->text_count + 1);
	g_autofree struct call *calls = sort_calls(tree, is_library, ends, functions);
	for (uint32_t name = 1; name < tree->text_count; name++)
		for (uint32_t i = ends[name - 1]; i < ends[name]; i++)
			note_call(functions, name, &calls[i]);
	return functions;
}

/* The words of a name's last part, in lower case: "pg", "semaphore", "lock" of PGSemaphoreLock. */
static GStrv words_of(const char *name)
{
	g_autofree char *last = short_name(name, 0);
	g_autoptr(GString) text = g_string_new(NULL);
	for (const char *c = last; *c; c++) {
		if (c > last && g_ascii_isupper(*c) &&
		    (g_ascii_islower(c[-1]) || g_ascii_islower(c[1])))
			g_string_append_c(text, ' ');
		g_string_append_c(text, g_ascii_isalpha(*c) ? g_ascii_tolower(*c) : ' ');
	}
	return g_strsplit(text->str, " ", -1);
}

/* "sem" echoes "semaphore", and "lock" echoes "unlock". */
static bool echoes(const char *word, GStrv others)
{
	for (; *others; others++)
		if (strlen(*others) >= SHORTEST_WORD &&
		    (g_str_has_prefix(word, *others) || g_str_has_prefix(*others, word) ||
		     g_str_has_suffix(*others, word)))
			return true;
	return false;
}

static bool is_thin(const struct call_tree *tree, uint32_t name, const struct evidence *function)
{
	if (function->callers >= MANY_CALLERS)
		return true;
	/* Code without a symbol is called after its module, which echoes all its neighbours. */
	if (strstr(tree->texts[name].bytes, "+0x"))
		return false;
	g_auto(GStrv) words = words_of(tree->texts[name].bytes);
	g_auto(GStrv) callee_words = words_of(tree->texts[function->callee].bytes);
	int shared = 0, others = 0;
	for (GStrv word = words; *word; word++)
		if (strlen(*word) >= SHORTEST_WORD)
			++*(echoes(*word, callee_words) ? &shared : &others);
	return shared && (!others || function->callers > 1 || function->called_from_other_file);
}

bool *tree_find_wrappers(const struct call_tree *tree, const bool *is_library)
{
	g_autofree struct evidence *functions = gather(tree, is_library);
	bool *is_wrapper = g_new0(bool, tree->text_count);
	for (int layer = 0; layer < MOST_LAYERS; layer++) {
		for (uint32_t name = 1; name < tree->text_count; name++) {
			struct evidence *function = &functions[name];
			if (!function->callee ||
			    function->in_callee < PASSED_ON * function->total ||
			    !(function->calls_library || is_wrapper[function->callee]))
				continue;
			is_wrapper[name] = is_thin(tree, name, function);
			function->callee = 0; /* decided */
		}
	}
	return is_wrapper;
}
