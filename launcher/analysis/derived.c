#include "analysis/derived.h"

#define CYCLES "cycles cpu-cycles cpu_cycles PAPI_TOT_CYC"
#define INSTRUCTIONS "instructions inst_retired PAPI_TOT_INS"
#define BRANCHES "branches branch-instructions br_retired PAPI_BR_INS"
#define AT(member) offsetof(struct derived_metrics, member)

static const struct ratio {
	size_t offset;
	/* Each is one or more names for the same event, with blanks between them. */
	const char *numerator, *denominator;
	double factor;
} ratios[] = {
	{ AT(ipc), INSTRUCTIONS, CYCLES, 1 },
	{ AT(cpi), CYCLES, INSTRUCTIONS, 1 },
	{ AT(branch_miss_ratio), "branch-misses br_mis_pred_retired", BRANCHES, 1 },
	{ AT(conditional_miss_ratio), "PAPI_BR_MSP", "PAPI_BR_CN", 1 },
	{ AT(cache_miss_ratio), "cache-misses", "cache-references", 1 },
	{ AT(l1_miss_ratio), "PAPI_L1_DCM l1d_cache_refill", "PAPI_L1_DCA l1d_cache", 1 },
	{ AT(l1_load_miss_ratio), "L1-dcache-load-misses", "L1-dcache-loads", 1 },
	{ AT(l2_miss_ratio), "PAPI_L2_TCM l2d_cache_refill", "PAPI_L2_TCA l2d_cache", 1 },
	{ AT(l3_miss_ratio), "PAPI_L3_TCM", "PAPI_L3_TCA", 1 },
	{ AT(llc_load_miss_ratio), "LLC-load-misses", "LLC-loads", 1 },
	{ AT(dtlb_miss_ratio), "dTLB-load-misses", "dTLB-loads", 1 },
	{ AT(dtlb_mpki), "PAPI_TLB_DM", INSTRUCTIONS, 1000 },
	{ AT(itlb_mpki), "PAPI_TLB_IM", INSTRUCTIONS, 1000 },
	{ AT(frontend_stall_share), "stalled-cycles-frontend idle-cycles-frontend stall_frontend",
	  CYCLES, 1 },
	{ AT(backend_stall_share),
	  "stalled-cycles-backend idle-cycles-backend stall_backend PAPI_RES_STL", CYCLES, 1 },
	{ AT(idle_cycle_share), "PAPI_STL_ICY", CYCLES, 1 },
	{ AT(full_cycle_share), "PAPI_FUL_CCY", CYCLES, 1 },
	{ AT(load_share), "PAPI_LD_INS ld_retired", INSTRUCTIONS, 1 },
	{ AT(store_share), "PAPI_SR_INS st_retired", INSTRUCTIONS, 1 },
	{ AT(branch_share), BRANCHES, INSTRUCTIONS, 1 },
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
static double count_of(const struct named_number_list *counts, const char *names, const char *modes)
{
	FOR_EACH(count, *counts) {
		size_t length = strcspn(count->name, ":");
		if (isfinite(count->value) && g_str_equal(count->name + length, modes) &&
		    is_among(count->name, length, names))
			return count->value;
	}
	return NAN;
}

/* A count of user mode is never divided by one of both modes. */
static double ratio_of(const struct named_number_list *counts, const struct ratio *row)
{
	static const char *const modes[] = { "", ":u", ":k" };
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		double ratio = count_of(counts, row->numerator, modes[i]) /
			       count_of(counts, row->denominator, modes[i]);
		if (isfinite(ratio))
			return row->factor * ratio;
	}
	return NAN;
}

void derived_metrics_set(struct derived_metrics *derived, const struct named_number_list *counts,
			 double operations)
{
	model_clear(derived_metrics, derived);
	for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++)
		G_STRUCT_MEMBER(double, derived, ratios[i].offset) = ratio_of(counts, &ratios[i]);
	FOR_EACH(count, *counts) {
		if (operations > 0 && isfinite(count->value))
			named_number_set(&derived->per_operation, count->name,
					 count->value / operations);
	}
}
