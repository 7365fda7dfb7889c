/* Addresses, threads and time slices of a call tree. */
#include "flamegraph/breakdown.h"
#include "flamegraph/stored.h"

#include <math.h>

static const struct profile_thread worker = { "worker", "server", 10, 11 };
static const struct code_mapping program = { "/bin/server", "c0de", 0x1000, 0x2000, 0x800 };

static uint32_t child(struct call_tree *tree, uint32_t parent, const char *name,
		      enum frame_kind kind)
{
	return call_tree_child(tree, parent,
			       call_tree_frame(tree, &(struct frame){ name, "a.c", 7, kind }));
}

/* main calls `name`, into which `step` is inlined; the weight is at `address` in there. */
static void add(struct call_tree *tree, const char *name, uint64_t address,
		const struct profile_thread *thread, double seconds)
{
	uint32_t mapping = call_tree_add_mapping(tree, &program);
	uint32_t outer = child(tree, CALL_TREE_ROOT, "main", FRAME_NATIVE);
	uint32_t inner = child(tree, child(tree, outer, name, FRAME_NATIVE), "step", FRAME_INLINED);
	uint32_t caller = call_tree_add_address(
		tree, (struct address_node){ 0x1004, 0, outer, mapping, true });
	uint32_t leaf = call_tree_add_address(
		tree, (struct address_node){ address, caller, inner, mapping });
	call_tree_add_timed(tree, leaf, (struct timed_weight){ thread, seconds, .value = 1 });
}

static double sum_between(const struct weights *weights, double from, double to)
{
	double sum = 0;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		double seconds = weights_timed(weights, weight).seconds;
		sum += seconds >= from && seconds < to ? weight.value : 0;
	}
	return sum;
}

static GString *stored(const struct call_tree *tree)
{
	g_autofree char *bytes = NULL;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);
	stored_tree_write(tree, out);
	fclose(out);
	return g_string_new_len(bytes, (gssize)size);
}

static struct call_tree *through_file(const struct call_tree *tree)
{
	g_autoptr(GString) bytes = stored(tree);
	struct call_tree *loaded = stored_tree_parse(bytes->str, bytes->len, NULL);
	g_assert_nonnull(loaded);
	return loaded;
}

static void addresses_survive_and_split_no_node(void)
{
	g_autoptr(CallTree) tree = call_tree_new(), sum = call_tree_new();
	add(tree, "work", 0x1100, &worker, 0.001);
	add(tree, "work", 0x1108, &worker, 1.001);
	call_tree_merge(sum, tree);
	g_autoptr(CallTree) loaded = through_file(sum);
	g_assert_cmpuint(call_tree_node_count(loaded), ==, 4);
	g_assert_cmpfloat(call_tree_node(loaded, 3).self, ==, 2);

	const struct weights *weights = call_tree_weights(loaded);
	g_assert_cmpuint(weights->items.count, ==, 2);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		const struct address_node *leaf = call_tree_address(loaded, weight.key);
		struct timed_weight timed = weights_timed(weights, weight);
		struct code_mapping mapping = call_tree_mapping(loaded, leaf->mapping);
		g_assert_cmphex(leaf->address, ==, timed.seconds < 1 ? 0x1100 : 0x1108);
		g_assert_cmpstr(call_tree_node(loaded, leaf->node).frame.name, ==, "step");
		g_assert_true(call_tree_address(loaded, leaf->parent)->is_call);
		g_assert_cmpmem(timed.thread, sizeof worker, &worker, sizeof worker);
		g_assert_cmpstr(mapping.path, ==, program.path);
		g_assert_cmpstr(mapping.build_id, ==, program.build_id);
		g_assert_cmphex(mapping.file_offset, ==, program.file_offset);
	}
}

static void slices_are_short_at_first_and_bounded(void)
{
	struct weights weights = WEIGHTS_EMPTY;
	for (int ms = 0; ms < 500000; ms++) {
		double seconds = (ms + 0.5) / 1000;
		weights_add(&weights, ms % 3, seconds, seconds, 1);
		g_assert_cmpuint(weights.items.count, <=, 3 * MOST_SLICES);
		if (ms == 5000) {
			g_assert_cmpfloat(weights_slice_seconds(&weights), <=, 0.05);
			g_assert_cmpfloat(sum_between(&weights, 1, 1.2), ==, 200);
		}
	}
	g_assert_cmpfloat(sum_between(&weights, 0, INFINITY), ==, 500000);
	g_assert_cmpfloat(sum_between(&weights, 32, 64), ==, 32000);
	weights_clear(&weights);
}

static void a_wait_is_spread_over_its_time(void)
{
	struct weights weights = WEIGHTS_EMPTY;
	weights_add(&weights, 1, -1, 3, 400);
	g_assert_cmpfloat_with_epsilon(sum_between(&weights, -1, 0), 100, 1e-6);
	g_assert_cmpfloat_with_epsilon(sum_between(&weights, 2, 2.5), 50, 1e-6);
	g_assert_cmpfloat_with_epsilon(sum_between(&weights, -9, 9), 400, 1e-6);
	weights_clear(&weights);
}

static void threads_are_grouped(const void *format)
{
	g_autoptr(CallTree) tree = call_tree_new();
	for (int i = 1; i <= 10000; i++) {
		struct profile_thread thread = { "", "server", 1, i };
		g_snprintf(thread.name, sizeof thread.name, format, i);
		add(tree, "work", 0x1100, &thread, 0);
	}
	g_autoptr(CallTree) loaded = through_file(tree);
	const struct weights *weights = call_tree_weights(loaded);
	g_assert_cmpuint(weights->threads.count, <=, MOST_THREADS);
	g_assert_cmpfloat(sum_between(weights, 0, 1), ==, 10000);
	g_assert_cmpint(weights_thread(weights, MOST_SINGLE_THREADS)->tid, ==, MOST_SINGLE_THREADS);
	const struct profile_thread *last = weights_thread(weights, weights->threads.count);
	g_assert_cmpstr(last->name, ==, g_str_has_prefix(format, "pool-") ? "pool-" : "[other]");
	g_assert_cmpint(last->tid, ==, 0);
}

static void merging_lays_runs_over_each_other(void)
{
	struct profile_thread other = worker;
	other.pid = other.tid = 20;
	g_autoptr(CallTree) brief = call_tree_new(), slow = call_tree_new(), sum = call_tree_new();
	add(brief, "work", 0x1100, &worker, 0.01);
	add(slow, "rest", 0x1200, &other, 100);
	add(slow, "work", 0x1100, &worker, 0.02);
	call_tree_merge(sum, brief);
	call_tree_merge(sum, slow);
	g_autoptr(CallTree) loaded = through_file(sum);
	const struct weights *weights = call_tree_weights(loaded);
	g_assert_cmpfloat(weights_slice_seconds(weights), ==,
			  weights_slice_seconds(call_tree_weights(slow)));
	g_assert_cmpuint(weights->threads.count, ==, 2);
	g_assert_cmpuint(weights->items.count, ==, 2);
	g_assert_cmpfloat(sum_between(weights, 0, 1), ==, 2);
	g_assert_cmpfloat(sum_between(weights, 99, 101), ==, 1);
}

static bool is_rest(const char *name, void *data)
{
	(void)data;
	return g_str_equal(name, "rest");
}

static void filters_drop_weights_too(void)
{
	g_autoptr(CallTree) tree = call_tree_new();
	add(tree, "work", 0x1100, &worker, 0);
	add(tree, "rest", 0x1200, &worker, 1);
	call_tree_filter(tree, is_rest, NULL, false);
	g_autoptr(CallTree) loaded = through_file(tree);
	g_assert_cmpfloat(sum_between(call_tree_weights(loaded), 0, 0.5), ==, 1);
	g_assert_cmpfloat(sum_between(call_tree_weights(loaded), 0.5, 9), ==, 0);
}

static void version_1_opens(void)
{
	static const char file[] = "shumai stacks 1\n"
				   "\1\0\0\0\1\0\0\0\2\0\0\0"		  /* counts */
				   "\1\0\0\0\2\0\0\0\7\0\0\0\0\0\0\0"	  /* frame */
				   "\0\0\0\0\1\0\0\0\0\0\0\0\0\0\x08\x40" /* node */
				   "main\0a.c";
	g_autoptr(CallTree) tree = stored_tree_parse(file, sizeof file, NULL);
	struct call_node node = call_tree_node(tree, 1);
	g_assert_cmpstr(node.frame.name, ==, "main");
	g_assert_cmpstr(node.frame.file, ==, "a.c");
	g_assert_cmpuint(node.frame.line, ==, 7);
	g_assert_cmpfloat(node.self, ==, 3);
	g_assert_cmpuint(call_tree_weights(tree)->items.count, ==, 0);
}

/* A file that is accepted must be safe to merge, and the sum must open again. */
static void damage_is_refused_or_harmless(void)
{
	g_autoptr(CallTree) tree = call_tree_new();
	add(tree, "work", 0x1100, &worker, 1);
	g_autoptr(GString) bytes = stored(tree);
	for (size_t bit = 0; bit < 8 * bytes->len; bit++) {
		g_assert_null(stored_tree_parse(bytes->str, bit / 8, NULL));
		((uint8_t *)bytes->str)[bit / 8] ^= 1 << bit % 8;
		g_autoptr(CallTree) damaged = stored_tree_parse(bytes->str, bytes->len, NULL);
		((uint8_t *)bytes->str)[bit / 8] ^= 1 << bit % 8;
		if (!damaged)
			continue;
		g_autoptr(CallTree) sum = through_file(tree);
		call_tree_merge(sum, damaged);
		call_tree_free(through_file(sum));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/breakdown/addresses", addresses_survive_and_split_no_node);
	g_test_add_func("/breakdown/slices", slices_are_short_at_first_and_bounded);
	g_test_add_func("/breakdown/spread", a_wait_is_spread_over_its_time);
	g_test_add_data_func("/breakdown/threads/one-name", "pool-", threads_are_grouped);
	g_test_add_data_func("/breakdown/threads/numbered", "pool-%d", threads_are_grouped);
	g_test_add_data_func("/breakdown/threads/all-different", "%dth", threads_are_grouped);
	g_test_add_func("/breakdown/merge", merging_lays_runs_over_each_other);
	g_test_add_func("/breakdown/filter", filters_drop_weights_too);
	g_test_add_func("/breakdown/version-1", version_1_opens);
	g_test_add_func("/breakdown/damage", damage_is_refused_or_harmless);
	return g_test_run();
}
