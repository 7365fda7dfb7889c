#include "runner/characterize/metrics.h"

#include <math.h>

static void add_scaled(double *sums, const double *values, size_t count, double scale)
{
	for (size_t i = 0; isfinite(scale) && i < count; i++)
		sums[i] += scale * values[i];
}

static double total_of(const double *values, size_t count)
{
	double total = 0;
	for (size_t i = 0; i < count; i++)
		total += values[i];
	return total;
}

static void add_entropy(struct entropy *sum, const struct entropy *part, uint64_t branches)
{
	if (!(part->weight > 0))
		return;
	sum->weight += (double)branches;
	sum->bits += (double)branches * part->bits / part->weight;
	sum->history += (double)branches * part->history / part->weight;
}

static double reuses_in(const uint64_t counts[COUNTS])
{
	return fmax((double)counts[COUNT_LINE_ACCESSES] - (double)counts[COUNT_COLD_LINES], 0);
}

static void add_thread(struct thread_totals *totals, const struct found_thread *thread)
{
	const uint64_t *counts = thread->totals.counts;
	const struct sampled *from = &thread->totals.sampled;
	struct sampled *to = &totals->sampled;
	for (int i = 0; i < COUNTS; i++)
		totals->counts[i] += counts[i];
	totals->burst_instructions += thread->totals.burst_instructions;

	double scale = (double)counts[COUNT_INSTRUCTIONS] / from->instructions;
	add_scaled(&to->instructions, &from->instructions, 1, scale);
	add_scaled(to->cycles, from->cycles, ILP_LANES, scale);
	add_scaled(to->typed_instructions, from->typed_instructions, ILP_TYPES, scale);
	add_scaled(to->typed_cycles, from->typed_cycles, ILP_TYPES, scale);
	add_scaled(&to->lines_fetched, &from->lines_fetched, 1, scale);
	add_scaled(&to->bytes_used, &from->bytes_used, 1, scale);
	add_scaled(to->reuses, from->reuses, REUSE_BINS,
		   reuses_in(counts) / total_of(from->reuses, REUSE_BINS));
	add_entropy(&totals->global_entropy, &thread->global_entropy, counts[COUNT_BRANCHES]);
	add_entropy(&totals->local_entropy, &thread->local_entropy, counts[COUNT_BRANCHES]);
}

struct thread_totals thread_totals_of(void *const *threads, guint count)
{
	struct thread_totals totals = { 0 };
	for (guint i = 0; i < count; i++)
		add_thread(&totals, threads[i]);
	return totals;
}

/* NAN, which is "not measured", if the divisor is 0. */
static double ratio(double dividend, double divisor)
{
	return divisor != 0 ? dividend / divisor : NAN;
}

void metrics_set_counts(const uint64_t counts[COUNTS], struct exact_counts *into)
{
	into->instructions = (double)counts[COUNT_INSTRUCTIONS];
	into->loads = (double)counts[COUNT_LOADS];
	into->stores = (double)counts[COUNT_STORES];
	into->branches = (double)counts[COUNT_BRANCHES];
	into->bytes_read = (double)counts[COUNT_BYTES_READ];
	into->bytes_written = (double)counts[COUNT_BYTES_WRITTEN];
	into->flops = (double)counts[COUNT_FLOPS];
	into->dram_bytes_read = (double)counts[COUNT_DRAM_READ];
	into->dram_bytes_written = (double)counts[COUNT_DRAM_WRITTEN];
	struct instruction_mix *mix = &into->mix;
	struct operand_mix *classes[CLASSES] = {
		&mix->load,	      &mix->store,   &mix->integer,
		&mix->floating_point, &mix->control, &mix->atomic
	};
	for (int i = 0; i < CLASSES; i++)
		*classes[i] = (struct operand_mix){ (double)counts[COUNT_MIX + 2 * i],
						    (double)counts[COUNT_MIX + 2 * i + 1] };
	into->arithmetic_intensity = ratio(into->flops, into->bytes_read + into->bytes_written);
	into->dram_arithmetic_intensity =
		ratio(into->flops, into->dram_bytes_read + into->dram_bytes_written);
}

static bool is_sampled(const struct thread_totals *totals)
{
	return totals->burst_instructions != totals->counts[COUNT_INSTRUCTIONS];
}

static void set_unlimited_ilp(const struct sampled *sampled, double *ilp, struct typed_ilp *typed)
{
	double *types[ILP_TYPES] = { &typed->memory, &typed->integer, &typed->floating_point,
				     &typed->control };
	*ilp = ratio(sampled->instructions, sampled->cycles[0]);
	for (int type = 0; type < ILP_TYPES; type++)
		*types[type] =
			ratio(sampled->typed_instructions[type], sampled->typed_cycles[type]);
}

/* Returns the misprediction rate that the entropy implies. */
static double set_entropy(const struct entropy *entropy, double *bits, double *history)
{
	/* The correction for small samples can exceed 1 bit. */
	*bits = MIN(1, ratio(entropy->bits, entropy->weight));
	*history = ratio(entropy->history, entropy->weight);
	return entropy_misprediction_rate(*bits);
}

void metrics_set_code(const struct thread_totals *totals, const GArray *ilp_windows,
		      struct code_character *into)
{
	const struct sampled *sampled = &totals->sampled;
	metrics_set_counts(totals->counts, &into->counts);
	/* Bursts give only a lower bound: instructions of different bursts could overlap too. */
	if (is_sampled(totals))
		set_unlimited_ilp(sampled, &into->ilp_at_least, &into->ilp_by_type_at_least);
	else
		set_unlimited_ilp(sampled, &into->ilp, &into->ilp_by_type);
	for (guint i = 0; i < MIN(ilp_windows->len, ILP_LANES - 1); i++)
		*model_append(windowed_ilp, &into->ilp_windows) =
			(struct windowed_ilp){ g_array_index(ilp_windows, int, i),
					       ratio(sampled->instructions,
						     sampled->cycles[1 + i]) };
	into->spatial_locality = ratio(sampled->bytes_used, LINE_BYTES * sampled->lines_fetched);
	struct branch_entropy *entropy = &into->branch_entropy;
	into->misprediction_rate.global =
		set_entropy(&totals->global_entropy, &entropy->global, &entropy->global_history);
	into->misprediction_rate.local =
		set_entropy(&totals->local_entropy, &entropy->local, &entropy->local_history);
}

static double cold_share(const struct thread_totals *totals)
{
	double accesses = (double)totals->counts[COUNT_LINE_ACCESSES];
	return (accesses - reuses_in(totals->counts)) / accesses;
}

/* The share of all accesses that miss in a fully associative LRU cache of this many lines. */
static double miss_ratio(const struct thread_totals *totals, double lines)
{
	const double *reuses = totals->sampled.reuses;
	double beyond = 0, cold = cold_share(totals);
	for (unsigned bin = 0; bin < REUSE_BINS; bin++) {
		double start = (double)reuse_bin_start(bin), end = (double)reuse_bin_start(bin + 1);
		beyond += reuses[bin] * CLAMP((end - lines) / (end - start), 0, 1);
	}
	return cold < 1 ? cold + (1 - cold) * beyond / total_of(reuses, REUSE_BINS) : cold;
}

static void add_misses(const struct thread_totals *totals, double level, double bytes,
		       struct cache_misses_list *into)
{
	*model_append(cache_misses, into) =
		(struct cache_misses){ level, bytes, miss_ratio(totals, bytes / LINE_BYTES) };
}

void metrics_set_reuse(const struct thread_totals *totals, const struct environment *machine,
		       struct characterization *into)
{
	unsigned used_bins = REUSE_BINS;
	while (used_bins > 1 && !totals->sampled.reuses[used_bins - 1])
		used_bins--;
	uint64_t longest = reuse_bin_start(used_bins);

	into->reuse_distance.line_bytes = LINE_BYTES;
	into->reuse_distance.cold = cold_share(totals);
	for (uint64_t below = 1; below < 2 * longest; below *= 2) {
		struct reuse_bin *bin = model_append(reuse_bin, &into->reuse_distance.bins);
		bin->below = (double)below;
		bin->share = miss_ratio(totals, (double)(below >> 1)) -
			     miss_ratio(totals, (double)below);
	}

	double last_lines = (double)longest;
	FOR_EACH(cache, machine->caches) {
		if (cache->bytes > 0 && g_strcmp0(cache->type, "instruction") != 0) {
			add_misses(totals, cache->level, cache->bytes, &into->caches);
			last_lines = fmax(last_lines, cache->bytes / LINE_BYTES);
		}
	}
	for (unsigned bin = 1; (double)reuse_bin_start(bin) <= 2 * last_lines; bin++)
		add_misses(totals, NAN, (double)reuse_bin_start(bin) * LINE_BYTES,
			   &into->miss_ratio_curve);
}

void metrics_set_sampling(const struct thread_totals *totals, struct burst_sampling *into)
{
	static const char *const estimates[] = {
		"ilp_windows", "spatial_locality", "reuse_distance",	 "miss_ratio_curve",
		"caches",      "branch_entropy",   "misprediction_rate",
	};
	if (!is_sampled(totals))
		return;
	into->share =
		(double)totals->burst_instructions / (double)totals->counts[COUNT_INSTRUCTIONS];
	into->burst_instructions = BURST_INSTRUCTIONS;
	texts_add(&into->lower_bounds, "ilp_at_least");
	texts_add(&into->lower_bounds, "ilp_by_type_at_least");
	for (size_t i = 0; i < G_N_ELEMENTS(estimates); i++)
		texts_add(&into->estimates, estimates[i]);
}
