/* Random trees against a model: a plain list of their stacks. */
#include "flamegraph/folded.h"
#include "flamegraph/functions.h"
#include "flamegraph/outline.h"
#include "flamegraph/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	ROUNDS = 200,
	MOST_STACKS = 60,
	MOST_DEPTH = 8,
};

/* So few that stacks recurse, repeat and are prefixes of each other. */
static const char *const names[] = { "a", "ab", "b", "c::d(int, char)", "é" };

struct stack {
	int depth;
	struct frame frames[MOST_DEPTH];
	double weight;
};

struct model {
	int count;
	struct stack stacks[MOST_STACKS];
};

/* Multiples of `step`, a power of two, add up without rounding. */
static struct model random_model(double step)
{
	struct model model = { g_test_rand_int_range(1, MOST_STACKS) };
	for (struct stack *stack = model.stacks; stack < model.stacks + model.count; stack++) {
		stack->depth = g_test_rand_int_range(1, MOST_DEPTH);
		stack->weight = step * g_test_rand_int_range(1, 20);
		for (int i = 0; i < stack->depth; i++)
			stack->frames[i] = (struct frame){
				names[g_test_rand_int_range(0, G_N_ELEMENTS(names))],
				"file.c",
				g_test_rand_int_range(1, 9),
				g_test_rand_bit() ? FRAME_NATIVE : FRAME_INLINED,
			};
	}
	return model;
}

static struct call_tree *tree_of(const struct model *model)
{
	struct call_tree *tree = call_tree_new();
	for (const struct stack *stack = model->stacks; stack < model->stacks + model->count;
	     stack++) {
		uint32_t node = CALL_TREE_ROOT;
		for (int i = 0; i < stack->depth; i++)
			node = call_tree_child(tree, node,
					       call_tree_frame(tree, &stack->frames[i]));
		call_tree_add(tree, node, stack->weight);
	}
	return tree;
}

static GBytes *written(void (*write)(const struct call_tree *, FILE *),
		       const struct call_tree *tree)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	write(tree, out);
	fclose(out);
	return g_bytes_new_with_free_func(text, size, free, text);
}

static const char *text_of(GBytes *bytes)
{
	return g_bytes_get_data(bytes, NULL) ?: "";
}

static struct folded *through_folded(const struct call_tree *tree)
{
	g_autoptr(GBytes) text = written(folded_write, tree);
	struct folded *folded = folded_parse(text_of(text), g_bytes_get_size(text), NULL);
	g_assert_nonnull(folded);
	g_assert_null(folded->before);
	g_assert_cmpuint(folded->warnings->len, ==, 0);
	return folded;
}

static void assert_same_stacks(const struct call_tree *a, const struct call_tree *b)
{
	g_autoptr(GBytes) text_a = written(folded_write, a), text_b = written(folded_write, b);
	g_assert_cmpstr(text_of(text_a), ==, text_of(text_b));
	g_assert_cmpfloat(call_tree_total(a), ==, call_tree_total(b));
}

static bool holds(const struct stack *stack, const char *name)
{
	for (int i = 0; i < stack->depth; i++)
		if (g_str_equal(stack->frames[i].name, name))
			return true;
	return false;
}

static void folded_text_reads_as_the_same_tree(void)
{
	struct model model = random_model(1);
	g_autoptr(GString) text = g_string_new(NULL);
	for (const struct stack *stack = model.stacks; stack < model.stacks + model.count;
	     stack++) {
		for (int i = 0; i < stack->depth; i++)
			g_string_append_printf(text, "%s%s%s", i ? ";" : "", stack->frames[i].name,
					       stack->frames[i].kind ? "_[i]" : "");
		g_string_append_printf(text, " %g\n", stack->weight);
	}
	g_autoptr(CallTree) tree = tree_of(&model);
	g_autoptr(Folded) typed = folded_parse(text->str, text->len, NULL);
	g_autoptr(Folded) again = through_folded(tree);
	assert_same_stacks(tree, typed->tree);
	assert_same_stacks(tree, again->tree);
}

static void rounding_keeps_every_subtree(void)
{
	struct model model = random_model(1.0 / 32);
	model.stacks[0].weight += 1;
	g_autoptr(CallTree) tree = tree_of(&model);
	g_autoptr(Folded) rounded = through_folded(tree);
	g_assert_cmpfloat(call_tree_total(rounded->tree), ==, round(call_tree_total(tree)));
	g_autoptr(Outline) both = outline_new(
		tree, &(struct outline_request){ .before = rounded->tree, .before_scale = 1 });
	for (uint32_t i = 0; i < both->row_count; i++)
		g_assert_cmpfloat(fabs(both->rows[i].total - both->rows[i].total_before), <, 1);
}

static void storing_changes_nothing(void)
{
	struct model model = random_model(0.1);
	g_autoptr(CallTree) tree = tree_of(&model);
	g_autoptr(GBytes) bytes = written(stored_tree_write, tree);
	size_t size = g_bytes_get_size(bytes);
	g_autoptr(CallTree) loaded = stored_tree_parse(text_of(bytes), size, NULL);
	g_autoptr(GBytes) again = written(stored_tree_write, loaded);
	g_assert_true(g_bytes_equal(bytes, again));
	g_assert_null(stored_tree_parse(text_of(bytes), g_test_rand_int_range(0, size), NULL));
}

static void merging_adds_exactly(void)
{
	struct model whole = random_model(1), first = whole, second = { whole.count / 2 };
	first.count -= second.count;
	memcpy(second.stacks, whole.stacks + first.count, second.count * sizeof(struct stack));
	g_autoptr(CallTree) expected = tree_of(&whole), sum = tree_of(&first),
			    rest = tree_of(&second);
	call_tree_merge(sum, rest);
	assert_same_stacks(sum, expected);
	g_assert_cmpuint(call_tree_node_count(sum), ==, call_tree_node_count(expected));
}

static void reversing_turns_every_stack(void)
{
	struct model model = random_model(1), turned = model;
	for (int s = 0; s < model.count; s++)
		for (int i = 0, depth = model.stacks[s].depth; i < depth; i++)
			turned.stacks[s].frames[i] = model.stacks[s].frames[depth - 1 - i];
	g_autoptr(CallTree) tree = tree_of(&model), expected = tree_of(&turned);
	g_autoptr(CallTree) reversed = call_tree_reversed(tree);
	assert_same_stacks(reversed, expected);
}

static bool is_named(const char *name, void *wanted)
{
	return g_str_equal(name, wanted);
}

static void filters_choose_whole_stacks(void)
{
	struct model model = random_model(1), kept = { 0 };
	bool keep = g_test_rand_bit();
	for (int i = 0; i < model.count; i++)
		if (holds(&model.stacks[i], "b") == keep)
			kept.stacks[kept.count++] = model.stacks[i];
	g_autoptr(CallTree) tree = tree_of(&model), expected = tree_of(&kept);
	call_tree_filter(tree, is_named, "b", keep);
	assert_same_stacks(tree, expected);
}

static void check_function(const struct model *model, const struct function_cost *cost)
{
	double self = 0, total = 0, by_line[10] = { 0 }, hottest = 0;
	for (const struct stack *stack = model->stacks; stack < model->stacks + model->count;
	     stack++) {
		const struct frame *leaf = &stack->frames[stack->depth - 1];
		total += holds(stack, cost->name) ? stack->weight : 0;
		if (g_str_equal(leaf->name, cost->name)) {
			self += stack->weight;
			hottest = fmax(hottest, by_line[leaf->line] += stack->weight);
		}
	}
	g_assert_cmpfloat(cost->self, ==, self);
	g_assert_cmpfloat(cost->total, ==, total);
	g_assert_cmpstr(cost->file, ==, "file.c");
	g_assert_cmpfloat(by_line[cost->line], ==, hottest);
	for (int i = 0; i < HOT_LINE_COUNT; i++)
		g_assert_cmpfloat(cost->lines[i].self, ==, by_line[cost->lines[i].line]);
}

static void functions_count_each_stack_once(void)
{
	struct model model = random_model(0.25);
	g_autoptr(CallTree) tree = tree_of(&model);
	g_autoptr(GArray) costs = call_tree_functions(tree);
	double sum = 0, previous = INFINITY;
	for (guint i = 0; i < costs->len; i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		check_function(&model, cost);
		g_assert_cmpfloat(cost->self, <=, previous);
		sum += previous = cost->self;
	}
	g_assert_cmpfloat(sum, ==, call_tree_total(tree));
}

static void an_outline_keeps_to_its_limit(void)
{
	struct model model = random_model(1);
	g_autoptr(CallTree) tree = tree_of(&model);
	uint32_t most = g_test_rand_int_range(1, 100), depth = 0;
	g_autoptr(Outline) whole = outline_new(tree, &(struct outline_request){ 0 });
	g_autoptr(Outline) part = outline_new(tree, &(struct outline_request){ .most_rows = most });
	g_assert_cmpuint(part->row_count, <=, most);
	g_assert_cmpuint(part->row_count + part->left_out, ==, whole->row_count);
	g_assert_cmpfloat(part->total, ==, call_tree_total(tree));
	for (uint32_t i = 0; i < part->row_count; depth = part->rows[i++].depth)
		g_assert_cmpuint(part->rows[i].depth, <=, depth + 1);
}

static void awkward_names_keep_depth_and_total(void)
{
	static const char *const pieces[] = { ";",    " ",  "7",      "1e3",	      "\n",
					      "\r",   "\t", "\33[2J", "\"",	      "# ",
					      "\xff", "<&", "x",      "\xef\xbb\xbf", ".",
					      "+" };
	g_autoptr(CallTree) tree = call_tree_new();
	uint32_t node = CALL_TREE_ROOT, depth = g_test_rand_int_range(1, 4);
	for (uint32_t i = 0; i < depth; i++) {
		g_autoptr(GString) name = g_string_new(NULL);
		for (int count = g_test_rand_int_range(0, 4); count; count--)
			g_string_append(name,
					pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
		node = call_tree_child(tree, node,
				       call_tree_frame(tree, &(struct frame){ name->str }));
	}
	call_tree_add(tree, node, 42);
	g_autoptr(Folded) read = through_folded(tree);
	g_assert_cmpuint(call_tree_node_count(read->tree), ==, depth + 1);
	g_assert_cmpfloat(call_tree_node(read->tree, depth).self, ==, 42);
}

static const struct property {
	const char *path;
	void (*check)(void);
} properties[] = {
	{ "/call-tree/folded", folded_text_reads_as_the_same_tree },
	{ "/call-tree/rounding", rounding_keeps_every_subtree },
	{ "/call-tree/stored", storing_changes_nothing },
	{ "/call-tree/merge", merging_adds_exactly },
	{ "/call-tree/reverse", reversing_turns_every_stack },
	{ "/call-tree/filter", filters_choose_whole_stacks },
	{ "/call-tree/functions", functions_count_each_stack_once },
	{ "/call-tree/outline-limit", an_outline_keeps_to_its_limit },
	{ "/call-tree/awkward-names", awkward_names_keep_depth_and_total },
};

static void check_often(const void *property)
{
	for (int round = 0; round < ROUNDS; round++)
		((const struct property *)property)->check();
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
		g_test_add_data_func(properties[i].path, &properties[i], check_often);
	return g_test_run();
}
