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
	uint32_t caller, callee; /* numbers of texts */
	double weight;
};

/* What the tree shows of one function. */
struct evidence {
	double total, in_callee;
	uint32_t callee; /* the heaviest */
	uint32_t callers;
	bool calls_library; /* that callee is library code */
	bool called_from_other_file;
};

static struct evidence *gather(const struct call_tree *tree, const bool *is_library)
{
	struct evidence *functions = g_new0(struct evidence, tree->text_count);
	g_autofree double *totals = tree_totals(tree, NULL);
	struct id_set calls = ID_MAP(struct call, weight);
	for (uint32_t i = 1; i < tree->node_count; i++) {
		uint32_t parent = tree->nodes[i].parent;
		const struct tree_frame *frame = &tree->frames[tree->nodes[i].frame],
					*above = &tree->frames[tree->nodes[parent].frame];
		struct evidence *callee = &functions[frame->name],
				*caller = &functions[above->name];
		callee->total += totals[i];
		/* An interrupt or a page fault is no call. */
		if (!parent || is_library[parent] || frame->kind == FRAME_KERNEL)
			continue;
		uint32_t known = calls.count;
		uint32_t id = id_set_intern(&calls, &(struct call){ above->name, frame->name });
		struct call *call = id_set_at(&calls, id);
		call->weight += totals[i];
		callee->callers += id > known;
		callee->called_from_other_file |=
			frame->file && above->file && frame->file != above->file;
		if (call->weight > caller->in_callee) {
			caller->in_callee = call->weight;
			caller->callee = frame->name;
			caller->calls_library = is_library[i];
		}
	}
	id_set_clear(&calls);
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
