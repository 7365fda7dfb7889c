#include <math.h>
#include <stdbool.h>

#include "runner/characterize/entropy.h"

/* The local entropy of one branch that is taken at random, every sample with this weight. */
static struct entropy of_coin(int samples, double bias, double weight)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(samples);
	g_autoptr(GArray) patterns = g_array_new(false, false, sizeof(struct pattern_message));
	uint32_t history = 0;
	for (int i = 0; i < samples; i++) {
		uint32_t taken = g_rand_double(random) < bias;
		struct pattern_message pattern = { 1, history << 1 | taken, 4096, weight,
						   weight * weight };
		g_array_append_val(patterns, pattern);
		history = history >> 1 | taken << (HISTORY_BITS - 1);
	}
	struct entropy global, local;
	entropy_estimate(patterns, &global, &local);
	g_assert_cmpfloat(global.weight, ==, 0);
	return (struct entropy){ 1, local.bits / local.weight, local.history / local.weight };
}

static void few_samples_shorten_the_history_and_keep_the_entropy(void)
{
	struct entropy few = of_coin(500, 0.5, 1), many = of_coin(100000, 0.5, 1);
	g_assert_cmpfloat_with_epsilon(few.bits, 1, 0.03);
	g_assert_cmpfloat_with_epsilon(many.bits, 1, 0.01);
	g_assert_cmpfloat(few.history, <, 5.5);
	g_assert_cmpfloat(many.history, >, 11.5);
	g_assert_cmpfloat_with_epsilon(of_coin(100000, 0.1, 1).bits, 0.469, 0.015);
}

static void weights_add_no_evidence(void)
{
	struct entropy plain = of_coin(500, 0.5, 1), weighted = of_coin(500, 0.5, 256);
	g_assert_cmpfloat_with_epsilon(plain.bits, weighted.bits, 1e-9);
	g_assert_cmpfloat_with_epsilon(plain.history, weighted.history, 1e-9);
}

static void misprediction_inverts_entropy(void)
{
	g_assert_cmpfloat(entropy_misprediction_rate(0), ==, 0);
	g_assert_cmpfloat_with_epsilon(entropy_misprediction_rate(0.469), 0.1, 1e-4);
	g_assert_cmpfloat_with_epsilon(entropy_misprediction_rate(1), 0.5, 1e-6);
	g_assert_true(isnan(entropy_misprediction_rate(NAN)));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/entropy/few-samples",
			few_samples_shorten_the_history_and_keep_the_entropy);
	g_test_add_func("/entropy/weights", weights_add_no_evidence);
	g_test_add_func("/entropy/misprediction", misprediction_inverts_entropy);
	return g_test_run();
}
