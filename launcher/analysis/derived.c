#include "analysis/derived.h"

#include <math.h>
#include <string.h>

#include "base/json.h"

#define CYCLES "cycles cpu-cycles cpu_cycles PAPI_TOT_CYC"
#define INSTRUCTIONS "instructions inst_retired PAPI_TOT_INS"
#define BRANCHES "branches branch-instructions br_retired PAPI_BR_INS"
#define SHARE(key, title, numerator, denominator)                                                  \
	{                                                                                          \
		key, title, true, numerator, denominator, 1                                        \
	}

const struct derived_figure derived_figure_table[] = {
	{ "ipc", "instructions per cycle", false, INSTRUCTIONS, CYCLES, 1 },
	{ "cpi", "cycles per instruction", false, CYCLES, INSTRUCTIONS, 1 },
	SHARE("branch_miss_ratio", "branches mispredicted", "branch-misses br_mis_pred_retired",
	      BRANCHES),
	SHARE("conditional_miss_ratio", "mispredictions per conditional branch", "PAPI_BR_MSP",
	      "PAPI_BR_CN"),
	SHARE("cache_miss_ratio", "cache references missed", "cache-misses", "cache-references"),
	SHARE("l1_miss_ratio", "L1 data accesses missed", "PAPI_L1_DCM l1d_cache_refill",
	      "PAPI_L1_DCA l1d_cache"),
	SHARE("l1_load_miss_ratio", "L1 misses per load", "L1-dcache-load-misses",
	      "L1-dcache-loads"),
	SHARE("l2_miss_ratio", "L2 accesses missed", "PAPI_L2_TCM l2d_cache_refill",
	      "PAPI_L2_TCA l2d_cache"),
	SHARE("l3_miss_ratio", "L3 accesses missed", "PAPI_L3_TCM", "PAPI_L3_TCA"),
	SHARE("llc_load_miss_ratio", "last-level loads missed", "LLC-load-misses", "LLC-loads"),
	SHARE("dtlb_miss_ratio", "data TLB loads missed", "dTLB-load-misses", "dTLB-loads"),
	{ "dtlb_mpki", "data TLB misses per 1,000 instructions", false, "PAPI_TLB_DM", INSTRUCTIONS,
	  1000 },
	{ "itlb_mpki", "instruction TLB misses per 1,000 instructions", false, "PAPI_TLB_IM",
	  INSTRUCTIONS, 1000 },
	SHARE("frontend_stall_share", "cycles stalled in the front end",
	      "stalled-cycles-frontend idle-cycles-frontend stall_frontend", CYCLES),
	SHARE("backend_stall_share", "cycles stalled in the back end",
	      "stalled-cycles-backend idle-cycles-backend stall_backend PAPI_RES_STL", CYCLES),
	SHARE("idle_cycle_share", "cycles without issue", "PAPI_STL_ICY", CYCLES),
	SHARE("full_cycle_share", "cycles at full retirement", "PAPI_FUL_CCY", CYCLES),
	SHARE("load_share", "loads among instructions", "PAPI_LD_INS ld_retired", INSTRUCTIONS),
	SHARE("store_share", "stores among instructions", "PAPI_SR_INS st_retired", INSTRUCTIONS),
	SHARE("branch_share", "branches among instructions", BRANCHES, INSTRUCTIONS),
	{ NULL },
};

/* Whether the first `length` letters of the name are one of the words, in any letter case. */
static bool is_among(const char *name, size_t length, const char *words)
{
	while (*words) {
		size_t word = strcspn(words, " ");
		if (word == length && g_ascii_strncasecmp(words, name, length) == 0)
			return true;
		words += word + (words[word] == ' ');
	}
	return false;
}

/* The count under any of the names, followed by exactly these modes ("", ":u" or ":k"). */
static double count_of(const cJSON *perf, const char *names, const char *modes)
{
	const cJSON *count;
	cJSON_ArrayForEach(count, perf) {
		size_t length = strcspn(count->string, ":");
		if (cJSON_IsNumber(count) && g_str_equal(count->string + length, modes) &&
		    is_among(count->string, length, names))
			return count->valuedouble;
	}
	return NAN;
}

/* A count of user mode is never divided by one of both modes. */
static double ratio_of(const cJSON *perf, const struct derived_figure *figure)
{
	static const char *const modes[] = { "", ":u", ":k" };
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		double ratio = count_of(perf, figure->numerator, modes[i]) /
			       count_of(perf, figure->denominator, modes[i]);
		if (isfinite(ratio))
			return figure->factor * ratio;
	}
	return NAN;
}

cJSON *derived_figures(const cJSON *perf, double operations)
{
	cJSON *figures = cJSON_CreateObject();
	if (!cJSON_IsObject(perf))
		return figures;
	for (const struct derived_figure *figure = derived_figure_table; figure->key; figure++) {
		double ratio = ratio_of(perf, figure);
		if (!isnan(ratio))
			json_set_number(figures, figure->key, ratio);
	}
	const cJSON *count;
	cJSON_ArrayForEach(count, perf) {
		if (operations > 0 && cJSON_IsNumber(count))
			json_set_number(json_object(figures, "per_operation"), count->string,
					count->valuedouble / operations);
	}
	return figures;
}
