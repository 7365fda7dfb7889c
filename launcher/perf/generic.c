#include "perf/generic.h"

#include <string.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define CACHE(cache, operation, result)                                                            \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                                          \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 |                      \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define CACHE_PAIR(prefix, one, many, cache, operation)                                            \
	{ prefix "-" many, NULL, CACHE(cache, operation, ACCESS) },                                \
	{                                                                                          \
		prefix "-" one "-misses", NULL, CACHE(cache, operation, MISS)                      \
	}
#define LOADS(prefix, cache) CACHE_PAIR(prefix, "load", "loads", cache, READ)
#define STORES(prefix, cache) CACHE_PAIR(prefix, "store", "stores", cache, WRITE)
#define PREFETCHES(prefix, cache) CACHE_PAIR(prefix, "prefetch", "prefetches", cache, PREFETCH)

static const struct {
	const char *name, *alias;
	__u32 type;
	__u64 config;
} events[] = {
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	LOADS("L1-dcache", L1D),
	STORES("L1-dcache", L1D),
	PREFETCHES("L1-dcache", L1D),
	LOADS("L1-icache", L1I),
	PREFETCHES("L1-icache", L1I),
	LOADS("LLC", LL),
	STORES("LLC", LL),
	PREFETCHES("LLC", LL),
	LOADS("dTLB", DTLB),
	STORES("dTLB", DTLB),
	PREFETCHES("dTLB", DTLB),
	LOADS("iTLB", ITLB),
	LOADS("branch", BPU),
	LOADS("node", NODE),
	STORES("node", NODE),
	PREFETCHES("node", NODE),
};

static const struct {
	__u32 type;
	__u64 config;
	int cpus;
	const char *meaning;
} meanings[] = {
	{ HARDWARE(CACHE_REFERENCES), CPU_INTEL, "L3 accesses" },
	{ HARDWARE(CACHE_REFERENCES), CPU_ZEN, "L2 accesses, without L2 prefetches" },
	{ HARDWARE(CACHE_REFERENCES), CPU_ARM, "L1 data accesses" },
	{ HARDWARE(CACHE_MISSES), CPU_INTEL, "L3 misses" },
	{ HARDWARE(CACHE_MISSES), CPU_ZEN, "L2 misses, without L2 prefetches" },
	{ HARDWARE(CACHE_MISSES), CPU_ARM, "L1 data misses" },
	{ HARDWARE(REF_CPU_CYCLES), CPU_ANY, "cycles at the nominal clock speed" },
	{ CACHE(L1D, READ, ACCESS), CPU_ZEN | CPU_ARM, "L1 data accesses, stores too" },
	{ CACHE(L1D, READ, MISS), CPU_SANDY_BRIDGE_TO_ICE_LAKE,
	  "lines brought into L1, for stores and prefetches too" },
	{ CACHE(L1D, READ, MISS), CPU_ANY_RAPIDS, "demand reads that reach L2, without stores" },
	{ CACHE(L1D, READ, MISS), CPU_ZEN | CPU_ARM, "L1 data misses, of stores too" },
	{ CACHE(LL, READ, ACCESS), CPU_INTEL, "L3 demand reads, without prefetches" },
	{ CACHE(LL, READ, MISS), CPU_INTEL, "L3 misses of demand reads, without prefetches" },
	{ CACHE(LL, READ, MISS), CPU_ARM, "read misses of the cache that firmware calls the last" },
	{ CACHE(DTLB, READ, ACCESS), CPU_ZEN, "L2 data TLB accesses, which are L1 TLB misses" },
	{ CACHE(DTLB, READ, MISS), CPU_ZEN, "L2 data TLB misses" },
	{ CACHE(DTLB, READ, MISS), CPU_INTEL, "page walks for loads" },
	{ CACHE(DTLB, READ, MISS), CPU_ARM, "L1 data TLB misses" },
	{ CACHE(ITLB, READ, ACCESS), CPU_INTEL | CPU_ZEN,
	  "L1 instruction TLB misses that hit in L2" },
	{ CACHE(ITLB, READ, MISS), CPU_INTEL | CPU_ZEN, "page walks for instructions" },
	{ CACHE(ITLB, READ, MISS), CPU_ARM, "L1 instruction TLB misses" },
};

struct substitute {
	__u32 type;
	__u64 config;
	int cpus;
	const char *name;
	bool only_if_hybrid;
};

/*
 * Before Linux 6.6, Arm's driver refuses a generic event that names its PMU. These are the events
 * that the driver would choose.
 */
#define ON_BIG_LITTLE(event, name)                                                                 \
	{                                                                                          \
		event, CPU_ARM, name, true                                                         \
	}

static const struct substitute substitutes[] = {
	/* The kernel's choice includes the L2 prefetcher, whose misses cache-misses leaves out. */
	{ HARDWARE(CACHE_REFERENCES), CPU_ZEN, "rff64" },
	/* Older kernels choose an event for taken branches only, which Neoverse lacks. */
	{ HARDWARE(BRANCH_INSTRUCTIONS), CPU_ARM, "br_retired" },
	ON_BIG_LITTLE(HARDWARE(CPU_CYCLES), "cpu_cycles"),
	ON_BIG_LITTLE(HARDWARE(INSTRUCTIONS), "inst_retired"),
	ON_BIG_LITTLE(HARDWARE(BRANCH_MISSES), "br_mis_pred"),
	ON_BIG_LITTLE(HARDWARE(CACHE_REFERENCES), "l1d_cache"),
	ON_BIG_LITTLE(HARDWARE(CACHE_MISSES), "l1d_cache_refill"),
	ON_BIG_LITTLE(HARDWARE(BUS_CYCLES), "bus_cycles"),
	ON_BIG_LITTLE(HARDWARE(STALLED_CYCLES_FRONTEND), "stall_frontend"),
	ON_BIG_LITTLE(HARDWARE(STALLED_CYCLES_BACKEND), "stall_backend"),
	ON_BIG_LITTLE(CACHE(L1D, READ, ACCESS), "l1d_cache"),
	ON_BIG_LITTLE(CACHE(L1D, READ, MISS), "l1d_cache_refill"),
	ON_BIG_LITTLE(CACHE(L1I, READ, ACCESS), "l1i_cache"),
	ON_BIG_LITTLE(CACHE(L1I, READ, MISS), "l1i_cache_refill"),
	ON_BIG_LITTLE(CACHE(LL, READ, ACCESS), "ll_cache_rd"),
	ON_BIG_LITTLE(CACHE(LL, READ, MISS), "ll_cache_miss_rd"),
	ON_BIG_LITTLE(CACHE(DTLB, READ, ACCESS), "l1d_tlb"),
	ON_BIG_LITTLE(CACHE(DTLB, READ, MISS), "l1d_tlb_refill"),
	ON_BIG_LITTLE(CACHE(ITLB, READ, ACCESS), "l1i_tlb"),
	ON_BIG_LITTLE(CACHE(ITLB, READ, MISS), "l1i_tlb_refill"),
	ON_BIG_LITTLE(CACHE(BPU, READ, ACCESS), "br_pred"),
	ON_BIG_LITTLE(CACHE(BPU, READ, MISS), "br_mis_pred"),
};

const char *generic_event_substitute(const struct perf_event_attr *attr, enum cpu_kind kind,
				     bool hybrid)
{
	for (size_t i = 0; i < G_N_ELEMENTS(substitutes); i++) {
		const struct substitute *row = &substitutes[i];
		if (row->type == attr->type && row->config == attr->config && row->cpus & kind &&
		    (hybrid || !row->only_if_hybrid))
			return row->name;
	}
	return NULL;
}

bool generic_event_encode(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		if (g_ascii_strcasecmp(name, events[i].name) == 0 ||
		    (events[i].alias && g_ascii_strcasecmp(name, events[i].alias) == 0)) {
			attr->type = events[i].type;
			attr->config = events[i].config;
			return true;
		}
	}
	return false;
}

GStrv generic_event_names(void)
{
	GStrv names = g_new0(char *, G_N_ELEMENTS(events) + 1);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		names[i] = g_strdup(events[i].name);
	return names;
}

const char *generic_event_meaning(const struct perf_event_attr *attr, enum cpu_kind kind)
{
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
		if (meanings[i].type == attr->type && meanings[i].config == attr->config &&
		    meanings[i].cpus & kind)
			return meanings[i].meaning;
	}
	return NULL;
}
