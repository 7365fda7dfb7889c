/* A table of weights stays small, and its parts stay right. */
#include "flamegraph/weights.h"

#include <glib.h>
#include <math.h>

enum {
	SAMPLES = 4 * MOST_WEIGHTS,
	SECONDS = 3200, /* in slices of 12.8 s */
	QUARTERS = 4,
	STACKS = 4000,
	HOT = 0, /* the stack with a tenth of the samples */
	MOST_TESTED_THREADS = 200,
};

struct totals {
	double stacks[STACKS], threads[MOST_TESTED_THREADS + 1], quarters[QUARTERS];
	double hot[MOST_SLICES];
	double families[QUARTERS][2]; /* of stacks with odd and even numbers */
};

static void count(struct totals *totals, uint64_t stack, struct timed_weight weight)
{
	int quarter = (int)(weight.seconds / SECONDS * QUARTERS) % QUARTERS;
	totals->stacks[stack] += weight.value;
	totals->threads[weight.thread->tid] += weight.value;
	totals->quarters[quarter] += weight.value;
	totals->families[quarter][stack % 2] += weight.value;
	totals->hot[(int)(weight.seconds / 12.8)] += stack == HOT ? weight.value : 0;
}

static void assert_near(double value, double expected, double share)
{
	g_assert_cmpfloat(fabs(value - expected), <=, share * expected);
}

/*
 * Odd stacks grow more common with time. The upper half runs only in the second half, and only on
 * threads with odd numbers. Thread 0 hardly runs.
 */
static struct totals *fill(struct weights *weights, int threads)
{
	struct totals *truth = g_new0(struct totals, 1);
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	for (int i = 0; i < SAMPLES; i++) {
		double progress = (double)i / SAMPLES;
		struct profile_thread thread = {
			.tid = i % 10000 ? g_rand_int_range(dice, 1, threads + 1) : 0
		};
		int choice = progress > 0.5 && thread.tid % 2 ? STACKS / 2 : STACKS / 4;
		uint64_t stack = 2 * g_rand_int_range(dice, 0, choice) +
				 (g_rand_double(dice) < 0.1 + 0.8 * progress);
		stack = g_rand_int_range(dice, 0, 10) ? stack : HOT;
		struct timed_weight weight = { &thread, (floor(progress * 250) + 0.5) * 12.8, 11,
					       1 };
		weights_add_timed(weights, stack, weight);
		count(truth, stack, weight);
		g_assert_cmpuint(weights->items.count, <=, MOST_WEIGHTS + 1);
	}
	return truth;
}

static void parts_stay_right(const void *data)
{
	int threads = GPOINTER_TO_INT(data);
	struct weights weights = WEIGHTS_EMPTY;
	g_autofree struct totals *truth = fill(&weights, threads), *kept = g_new0(struct totals, 1);
	g_assert_cmpuint(weights.after_thinning, >, 0);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &weights) {
		struct timed_weight timed = weights_timed(&weights, weight);
		count(kept, weight.key, timed);
		g_assert_true(weight.key < STACKS / 2 ||
			      (timed.thread->tid % 2 && timed.seconds > SECONDS / 2.0));
	}
	weights_clear(&weights);
	for (int stack = 0; stack < STACKS; stack++)
		assert_near(kept->stacks[stack], truth->stacks[stack], 0);
	assert_near(kept->threads[0], truth->threads[0], 0);
	for (int thread = 1; thread <= threads; thread++)
		assert_near(kept->threads[thread], truth->threads[thread], threads > 4 ? 0.02 : 0);
	for (int quarter = 0; quarter < QUARTERS; quarter++) {
		assert_near(kept->quarters[quarter], truth->quarters[quarter], 0.005);
		for (int odd = 0; odd < 2; odd++)
			assert_near(kept->families[quarter][odd], truth->families[quarter][odd],
				    0.03);
	}
	for (int slice = 0; threads <= 4 && slice < MOST_SLICES; slice++)
		assert_near(kept->hot[slice], truth->hot[slice], 0);
}

static void each_unit_keeps_its_times(void)
{
	const uint64_t in_bytes = 1, in_calls = 1ULL << 32;
	struct weights weights = WEIGHTS_EMPTY;
	for (int slice = 0; slice < MOST_SLICES; slice++) {
		double seconds = (slice + 0.5) * SHORTEST_SLICE_SECONDS;
		weights_add(&weights, in_calls, seconds, seconds, 1);
		for (uint64_t stack = 0; stack < 100; stack++)
			weights_add(&weights, in_bytes + stack, seconds, seconds, 1e6);
	}
	weights_thin(&weights, 10000);
	g_assert_cmpuint(weights.items.count, <=, 10000);
	int slices = 0;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &weights)
		slices += weight.key == in_calls;
	g_assert_cmpint(slices, ==, MOST_SLICES);
	weights_clear(&weights);
}

static void every_key_keeps_its_weight(void)
{
	struct weights weights = WEIGHTS_EMPTY;
	for (int stack = 0; stack < 2 * MOST_WEIGHTS; stack++)
		weights_add(&weights, stack, 0, 0, 1);
	g_assert_cmpuint(weights.items.count, ==, 2UL * MOST_WEIGHTS);
	weights_clear(&weights);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/thinning/few-threads", GINT_TO_POINTER(4), parts_stay_right);
	g_test_add_data_func("/thinning/many-threads", GINT_TO_POINTER(MOST_TESTED_THREADS),
			     parts_stay_right);
	g_test_add_func("/thinning/units", each_unit_keeps_its_times);
	g_test_add_func("/thinning/keys", every_key_keeps_its_weight);
	return g_test_run();
}
