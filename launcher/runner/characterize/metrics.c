#include "runner/characterize/metrics.h"

#include <math.h>

static const char *const lower_bounds[] = { "ilp_at_least", "ilp_by_type_at_least" };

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

static void add_thread(struct metrics *metrics, const struct found_thread *thread)
{
	const uint64_t *counts = thread->totals.counts;
	const struct sampled *from = &thread->totals.sampled;
	struct sampled *to = &metrics->sampled;
	for (int i = 0; i < COUNTS; i++)
		metrics->counts[i] += counts[i];
	metrics->burst_instructions += thread->totals.burst_instructions;

	double scale = (double)counts[COUNT_INSTRUCTIONS] / from->instructions;
	add_scaled(&to->instructions, &from->instructions, 1, scale);
	add_scaled(to->cycles, from->cycles, ILP_LANES, scale);
	add_scaled(to->typed_instructions, from->typed_instructions, ILP_TYPES, scale);
	add_scaled(to->typed_cycles, from->typed_cycles, ILP_TYPES, scale);
	add_scaled(&to->lines_fetched, &from->lines_fetched, 1, scale);
	add_scaled(&to->bytes_used, &from->bytes_used, 1, scale);
	add_scaled(to->reuses, from->reuses, REUSE_BINS,
		   reuses_in(counts) / total_of(from->reuses, REUSE_BINS));
	add_entropy(&metrics->global_entropy, &thread->global_entropy, counts[COUNT_BRANCHES]);
	add_entropy(&metrics->local_entropy, &thread->local_entropy, counts[COUNT_BRANCHES]);
}

struct metrics metrics_of(void *const *threads, guint count)
{
	struct metrics metrics = { 0 };
	for (guint i = 0; i < count; i++)
		add_thread(&metrics, threads[i]);
	return metrics;
}

void metrics_record_counts(const uint64_t counts[COUNTS], cJSON *into)
{
	static const char *const names[] = {
		[COUNT_INSTRUCTIONS] = "instructions",
		[COUNT_LOADS] = "loads",
		[COUNT_STORES] = "stores",
		[COUNT_BRANCHES] = "branches",
		[COUNT_BYTES_READ] = "bytes_read",
		[COUNT_BYTES_WRITTEN] = "bytes_written",
		[COUNT_FLOPS] = "flops",
		[COUNT_DRAM_READ] = "dram_bytes_read",
		[COUNT_DRAM_WRITTEN] = "dram_bytes_written",
	};
	static const char *const classes[CLASSES] = { "load",		"store",   "integer",
						      "floating_point", "control", "atomic" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		json_set_number(into, names[i], (double)counts[i]);
	for (int i = 0; i < CLASSES; i++) {
		cJSON *class = json_object(json_object(into, "mix"), classes[i]);
		json_set_number(class, "scalar", (double)counts[COUNT_MIX + 2 * i]);
		json_set_number(class, "vector", (double)counts[COUNT_MIX + 2 * i + 1]);
	}
	double flops = (double)counts[COUNT_FLOPS];
	json_set_number(into, "arithmetic_intensity",
			flops / (double)(counts[COUNT_BYTES_READ] + counts[COUNT_BYTES_WRITTEN]));
	json_set_number(into, "dram_arithmetic_intensity",
			flops / (double)(counts[COUNT_DRAM_READ] + counts[COUNT_DRAM_WRITTEN]));
}

static bool is_sampled(const struct metrics *metrics)
{
	return metrics->burst_instructions != metrics->counts[COUNT_INSTRUCTIONS];
}

static void record_unlimited_ilp(const struct sampled *sampled, const char *key,
				 const char *typed_key, cJSON *into)
{
	static const char *const types[ILP_TYPES] = { "memory", "integer", "floating_point",
						      "control" };
	json_set_number(into, key, sampled->instructions / sampled->cycles[0]);
	for (int type = 0; type < ILP_TYPES; type++)
		json_set_number(json_object(into, typed_key), types[type],
				sampled->typed_instructions[type] / sampled->typed_cycles[type]);
}

static void record_ilp(const struct metrics *metrics, const GArray *windows, cJSON *into)
{
	const struct sampled *sampled = &metrics->sampled;
	if (is_sampled(metrics)) {
		/* Instructions that lie further apart than a burst is long could overlap too. */
		json_set(into, "ilp", cJSON_CreateNull());
		json_set(into, "ilp_by_type", cJSON_CreateNull());
		record_unlimited_ilp(sampled, lower_bounds[0], lower_bounds[1], into);
	} else {
		record_unlimited_ilp(sampled, "ilp", "ilp_by_type", into);
	}
	for (guint i = 0; i < MIN(windows->len, ILP_LANES - 1); i++) {
		cJSON *row = json_append(json_array(into, "ilp_windows"));
		json_set_number(row, "window", g_array_index(windows, int, i));
		json_set_number(row, "ilp", sampled->instructions / sampled->cycles[1 + i]);
	}
}

static void record_entropy(const struct entropy *entropy, const char *key, const char *history_key,
			   cJSON *into)
{
	/* The correction for small samples can overshoot. */
	double bits = MIN(1, entropy->bits / entropy->weight);
	json_set_number(json_object(into, "branch_entropy"), key, bits);
	json_set_number(json_object(into, "branch_entropy"), history_key,
			entropy->history / entropy->weight);
	json_set_number(json_object(into, "misprediction_rate"), key,
			entropy_misprediction_rate(bits));
}

void metrics_record(const struct metrics *metrics, const GArray *windows, cJSON *into)
{
	const struct sampled *sampled = &metrics->sampled;
	metrics_record_counts(metrics->counts, into);
	record_ilp(metrics, windows, into);
	json_set_number(into, "spatial_locality",
			sampled->bytes_used / (LINE_BYTES * sampled->lines_fetched));
	record_entropy(&metrics->global_entropy, "global", "global_history", into);
	record_entropy(&metrics->local_entropy, "local", "local_history", into);
}

static double cold_share(const struct metrics *metrics)
{
	double accesses = (double)metrics->counts[COUNT_LINE_ACCESSES];
	return (accesses - reuses_in(metrics->counts)) / accesses;
}

/* The share of all accesses that miss in a fully associative LRU cache of this many lines. */
static double miss_ratio(const struct metrics *metrics, double lines)
{
	const double *reuses = metrics->sampled.reuses;
	double beyond = 0, cold = cold_share(metrics);
	for (unsigned bin = 0; bin < REUSE_BINS; bin++) {
		double start = (double)reuse_bin_start(bin), end = (double)reuse_bin_start(bin + 1);
		beyond += reuses[bin] * CLAMP((end - lines) / (end - start), 0, 1);
	}
	return cold < 1 ? cold + (1 - cold) * beyond / total_of(reuses, REUSE_BINS) : cold;
}

static double record_caches(const struct metrics *metrics, const cJSON *machine, cJSON *into)
{
	cJSON *rows = json_array(into, "caches");
	const cJSON *cache;
	double largest = 0;
	cJSON_ArrayForEach(cache, json_items(machine, "caches")) {
		double bytes = json_number(cache, "bytes");
		if (!(bytes > 0) || g_strcmp0(json_text(cache, "type"), "instruction") == 0)
			continue;
		cJSON *row = json_append(rows);
		json_copy(row, cache, "level");
		json_set_number(row, "bytes", bytes);
		json_set_number(row, "miss_ratio", miss_ratio(metrics, bytes / LINE_BYTES));
		largest = fmax(largest, bytes);
	}
	return largest;
}

void metrics_record_reuse(const struct metrics *metrics, const cJSON *machine, cJSON *into)
{
	unsigned used_bins = REUSE_BINS;
	while (used_bins > 1 && !metrics->sampled.reuses[used_bins - 1])
		used_bins--;
	uint64_t longest = reuse_bin_start(used_bins);

	cJSON *distribution = json_object(into, "reuse_distance");
	json_set_number(distribution, "line_bytes", LINE_BYTES);
	json_set_number(distribution, "cold", cold_share(metrics));
	for (uint64_t below = 1; below < 2 * longest; below *= 2) {
		cJSON *bin = json_append(json_array(distribution, "bins"));
		json_set_number(bin, "below", (double)below);
		json_set_number(bin, "share",
				miss_ratio(metrics, (double)(below >> 1)) -
					miss_ratio(metrics, (double)below));
	}

	double last_lines =
		fmax((double)longest, record_caches(metrics, machine, into) / LINE_BYTES);
	for (unsigned bin = 1; (double)reuse_bin_start(bin) <= 2 * last_lines; bin++) {
		cJSON *point = json_append(json_array(into, "miss_ratio_curve"));
		json_set_number(point, "bytes", (double)reuse_bin_start(bin) * LINE_BYTES);
		json_set_number(point, "miss_ratio",
				miss_ratio(metrics, (double)reuse_bin_start(bin)));
	}
}

void metrics_record_sampling(const struct metrics *metrics, cJSON *into)
{
	static const char *const estimates[] = {
		"ilp_windows", "spatial_locality", "reuse_distance",	 "miss_ratio_curve",
		"caches",      "branch_entropy",   "misprediction_rate",
	};
	if (!is_sampled(metrics)) {
		json_set(into, "sampling", cJSON_CreateNull());
		return;
	}
	cJSON *sampling = json_object(into, "sampling");
	json_set_number(sampling, "share",
			(double)metrics->burst_instructions /
				(double)metrics->counts[COUNT_INSTRUCTIONS]);
	json_set(sampling, "lower_bounds",
		 cJSON_CreateStringArray(lower_bounds, G_N_ELEMENTS(lower_bounds)));
	json_set_number(sampling, "burst_instructions", BURST_INSTRUCTIONS);
	json_set(sampling, "estimates",
		 cJSON_CreateStringArray(estimates, G_N_ELEMENTS(estimates)));
}
