#include "runner/characterize/entropy.h"

#include <math.h>

enum {
	LEAST_SAMPLES_TO_SPLIT = 32
};

static double binary_entropy(double share)
{
	return share > 0 && share < 1 ? -share * log2(share) - (1 - share) * log2(1 - share) : 0;
}

double entropy_misprediction_rate(double bits)
{
	if (!(bits > 0))
		return bits;
	double low = 0, high = 0.5;
	while (high - low > 1e-12) {
		double middle = (low + high) / 2;
		*(binary_entropy(middle) < bits ? &low : &high) = middle;
	}
	return high;
}

/* The patterns belong to one branch, and agree in their latest `depth` outcomes. */
static void add_context(struct entropy *entropy, const struct pattern_message *first,
			const struct pattern_message *end, int depth)
{
	double sum = 0, taken = 0, sum_of_squares = 0;
	const struct pattern_message *middle = first;
	for (const struct pattern_message *pattern = first; pattern < end; pattern++) {
		sum += pattern->sum;
		taken += pattern->pattern & 1 ? pattern->sum : 0;
		sum_of_squares += pattern->sum_of_squares;
		middle += !(pattern->pattern >> (HISTORY_BITS - depth) & 1);
	}
	if (!(sum > 0))
		return;
	/* Kish's effective size of a weighted sample. */
	double samples = sum * sum / sum_of_squares;
	if (depth < HISTORY_BITS && samples >= LEAST_SAMPLES_TO_SPLIT) {
		add_context(entropy, first, middle, depth + 1);
		add_context(entropy, middle, end, depth + 1);
		return;
	}
	double bits = binary_entropy(taken / sum);
	/* Miller and Madow's correction for what a small sample misses. */
	if (bits > 0)
		bits += 1 / (2 * samples * G_LN2);
	entropy->weight += sum;
	entropy->bits += sum * bits;
	entropy->history += sum * depth;
}

static int compare_patterns(const void *first, const void *second)
{
	const struct pattern_message *a = first, *b = second;
	if (a->branch != b->branch)
		return a->branch < b->branch ? -1 : 1;
	return (a->pattern > b->pattern) - (a->pattern < b->pattern);
}

void entropy_estimate(GArray *patterns, struct entropy *global, struct entropy *local)
{
	*global = *local = (struct entropy){ 0 };
	g_array_sort(patterns, compare_patterns);
	for (guint i = 0, end = 0; i < patterns->len; i = end) {
		const struct pattern_message *all = (const struct pattern_message *)patterns->data;
		while (end < patterns->len && all[end].branch == all[i].branch)
			end++;
		add_context(all[i].branch ? local : global, all + i, all + end, 0);
	}
}
