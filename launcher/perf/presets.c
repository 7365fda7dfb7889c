#include "perf/presets.h"

/*
 * Encodings are raw because libpfm4 knows no CPU newer than itself. Arm's events go by their sysfs
 * names, which the kernel shows only where they are implemented: a raw code would count 0.
 */
static const struct preset presets[] = {
	{ "PAPI_TOT_CYC", CPU_ANY, "cycles", "cycles" },
	{ "PAPI_REF_CYC", CPU_ANY, "ref-cycles", "cycles at the nominal clock speed" },
	{ "PAPI_TOT_INS", CPU_ANY, "instructions", "instructions" },

	{ "PAPI_LD_INS", CPU_SINCE_SKYLAKE, "r81d0", "retired loads" },
	{ "PAPI_LD_INS", CPU_ZEN, "r0529", "dispatched loads, speculative too" },
	{ "PAPI_LD_INS", CPU_ARM, "ld_retired", "retired loads" },
	{ "PAPI_LD_INS", CPU_NEOVERSE, "r70", "loads, speculative too", "mem_access" },
	{ "PAPI_LD_INS", CPU_INTEL_WITHOUT_RAW_CODES, "L1-dcache-loads", "L1 data loads" },
	{ "PAPI_SR_INS", CPU_SINCE_SKYLAKE, "r82d0", "retired stores" },
	{ "PAPI_SR_INS", CPU_ZEN, "r0629", "dispatched stores, speculative too" },
	{ "PAPI_SR_INS", CPU_ARM, "st_retired", "retired stores" },
	{ "PAPI_SR_INS", CPU_NEOVERSE, "r71", "stores, speculative too", "mem_access" },
	{ "PAPI_SR_INS", CPU_INTEL_WITHOUT_RAW_CODES, "L1-dcache-stores", "L1 data stores" },
	{ "PAPI_LST_INS", CPU_ANY, "PAPI_LD_INS + PAPI_SR_INS", "loads and stores" },

	{ "PAPI_BR_INS", CPU_ANY, "branches", "branches" },
	{ "PAPI_BR_CN", CPU_ANY_SKYLAKE, "r01c4", "conditional branches" },
	{ "PAPI_BR_CN", CPU_SINCE_ICE_LAKE, "r11c4", "conditional branches" },
	{ "PAPI_BR_CN", CPU_SINCE_ZEN3, "rd1", "conditional branches" },
	{ "PAPI_BR_MSP", CPU_ANY_SKYLAKE, "r01c5", "mispredicted conditional branches" },
	{ "PAPI_BR_MSP", CPU_SINCE_ICE_LAKE, "r11c5", "mispredicted conditional branches" },
	{ "PAPI_BR_MSP", CPU_ARM, "br_mis_pred_retired", "mispredicted branches of all kinds" },
	{ "PAPI_BR_MSP", CPU_ANY, "branch-misses", "mispredicted branches of all kinds" },
	{ "PAPI_BR_PRC", CPU_SINCE_SKYLAKE, "PAPI_BR_CN - PAPI_BR_MSP",
	  "rightly predicted conditional branches" },
	{ "PAPI_BR_PRC", CPU_SINCE_ZEN3, "PAPI_BR_CN - PAPI_BR_MSP",
	  "conditional branches less all mispredicted branches" },
	{ "PAPI_BR_PRC", CPU_ANY, "PAPI_BR_INS - PAPI_BR_MSP",
	  "rightly predicted branches of all kinds" },

	{ "PAPI_L1_DCA", CPU_INTEL, "L1-dcache-loads + L1-dcache-stores", "L1 data accesses" },
	{ "PAPI_L1_DCA", CPU_ZEN | CPU_ARM, "L1-dcache-loads", "L1 data accesses" },
	/* On Intel's other cores the generic event omits stores, which accesses include. */
	{ "PAPI_L1_DCM", CPU_SANDY_BRIDGE_TO_ICE_LAKE | CPU_ANY_RAPIDS, "r0151",
	  "lines brought into L1, prefetches too" },
	{ "PAPI_L1_DCM", CPU_ANY & ~CPU_INTEL, "L1-dcache-load-misses", "L1 data misses" },
	{ "PAPI_L1_ICM", CPU_ANY, "L1-icache-load-misses", "L1 instruction misses" },
	{ "PAPI_L1_TCM", CPU_ANY, "PAPI_L1_DCM + PAPI_L1_ICM", "L1 data and instruction misses" },
	/* Accesses and misses cover the same requests, so that their ratio means something. */
	{ "PAPI_L2_TCA", CPU_SINCE_SKYLAKE, "re724", "L2 demand accesses, without prefetches" },
	{ "PAPI_L2_TCA", CPU_ZEN, "cache-references", "L2 accesses, without L2 prefetches" },
	{ "PAPI_L2_TCA", CPU_ARM, "l2d_cache", "L2 accesses" },
	{ "PAPI_L2_TCM", CPU_SINCE_SKYLAKE, "r2724", "L2 demand misses, without prefetches" },
	{ "PAPI_L2_TCM", CPU_ZEN, "cache-misses", "L2 misses, without L2 prefetches" },
	{ "PAPI_L2_TCM", CPU_ARM, "l2d_cache_refill", "L2 refills" },
	{ "PAPI_L3_TCA", CPU_INTEL, "cache-references", "L3 accesses" },
	{ "PAPI_L3_TCA", CPU_ARM, "ll_cache_rd",
	  "reads of the cache that firmware calls the last" },
	{ "PAPI_L3_TCM", CPU_INTEL, "cache-misses", "L3 misses" },
	{ "PAPI_L3_TCM", CPU_ARM, "ll_cache_miss_rd",
	  "read misses of the cache that firmware calls the last" },

	{ "PAPI_TLB_DM", CPU_INTEL, "dTLB-load-misses + dTLB-store-misses", "page walks for data" },
	{ "PAPI_TLB_DM", CPU_ZEN, "rff45", "L1 data TLB misses" },
	{ "PAPI_TLB_DM", CPU_ARM, "l2d_tlb_refill", "L2 TLB refills" },
	{ "PAPI_TLB_DM", CPU_ANY, "dTLB-load-misses", "data TLB misses" },
	{ "PAPI_TLB_IM", CPU_INTEL, "iTLB-load-misses", "page walks for instructions" },
	{ "PAPI_TLB_IM", CPU_ZEN, "iTLB-loads + iTLB-load-misses", "L1 instruction TLB misses" },
	{ "PAPI_TLB_IM", CPU_ANY, "iTLB-load-misses", "L1 instruction TLB misses" },
	{ "PAPI_TLB_TL", CPU_ANY, "PAPI_TLB_DM + PAPI_TLB_IM", "data and instruction TLB misses" },

	{ "PAPI_STL_ICY", CPU_ANY_SKYLAKE, "r400019c",
	  "cycles in which the front end gave nothing" },
	{ "PAPI_STL_ICY", CPU_ANY_ICE_LAKE, "r500019c",
	  "cycles in which the front end gave nothing" },
	{ "PAPI_STL_ICY", CPU_ANY_RAPIDS, "r600019c",
	  "cycles in which the front end gave nothing" },
	{ "PAPI_STL_ICY", CPU_ZEN, "stalled-cycles-frontend",
	  "cycles in which the front end gave nothing" },
	{ "PAPI_STL_ICY", CPU_ARM, "stall_frontend + stall_backend",
	  "cycles in which nothing was issued" },
	{ "PAPI_RES_STL", CPU_ANY_SKYLAKE, "r01a2", "cycles stalled on any resource" },
	{ "PAPI_RES_STL", CPU_SINCE_ICE_LAKE, "r40004a3", "cycles in which nothing was executed" },
	{ "PAPI_RES_STL", CPU_ARM, "stall_backend", "cycles stalled in the back end" },
	{ "PAPI_FUL_CCY", CPU_ANY_SKYLAKE, "r40001c2", "cycles that retired four operations" },
};

const struct event_group event_groups[] = {
	{ "@cycles", "cycles,instructions,PAPI_STL_ICY,PAPI_RES_STL,PAPI_FUL_CCY" },
	{ "@cache", "PAPI_L1_DCA,PAPI_L1_DCM,PAPI_L2_TCA,PAPI_L2_TCM,PAPI_L3_TCA,PAPI_L3_TCM" },
	{ "@branch", "branches,branch-misses,PAPI_BR_CN,PAPI_BR_MSP,PAPI_BR_PRC" },
	{ "@tlb", "instructions,PAPI_TLB_DM,PAPI_TLB_IM" },
	{ "@instructions", "instructions,PAPI_LD_INS,PAPI_SR_INS,PAPI_BR_INS" },
	{ NULL, NULL },
};

const struct preset *preset_next(const char *name, const struct preset *previous)
{
	const struct preset *end = presets + G_N_ELEMENTS(presets);
	for (const struct preset *row = previous ? previous + 1 : presets; row < end; row++) {
		if (g_ascii_strcasecmp(row->name, name) == 0)
			return row;
	}
	return NULL;
}

GStrv preset_names(void)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
		if (preset_next(presets[i].name, NULL) == &presets[i])
			g_strv_builder_add(names, presets[i].name);
	}
	return g_strv_builder_end(names);
}
