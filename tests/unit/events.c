#include <math.h>
#include <sched.h>

#include "fake_machine.h"
#include "isolated.h"
#include "perf/native.h"
#include "perf/presets.h"
#include "preload/core/count_change.h"
#include "store/model_json.h"

static struct event_list *parse(const char *names)
{
	g_autoptr(GError) error = NULL;
	struct event_list *list = event_list_parse(names, &error);
	g_assert_no_error(error);
	return list;
}

static void assert_refused(const char *names, const char *part)
{
	g_autoptr(GError) error = NULL;
	g_assert_null(event_list_parse(names, &error));
	assert_contains(error->message, part);
}

static cJSON *report(const struct event_list *list, struct counts counts)
{
	for (int i = 0; i < ACCOUNTED_COUNT; i++)
		counts.accounted_coverage[i] =
			counts.accounted_coverage[i] > 0 ? counts.accounted_coverage[i] : 1;
	counts.counter_coverage = counts.counter_coverage > 0 ? counts.counter_coverage : 1;
	g_autoptr(Run) run = model_new(run);
	event_list_report(list, &counts, &run->metrics.counts, &run->metrics);
	return model_to_json(run, run);
}

static double figure(const cJSON *run, const char *part, const char *name)
{
	return json_number(json_get(run, part), name);
}

static const char *label(const cJSON *run, const char *name)
{
	return json_text(json_get(run, "event_labels"), name);
}

static int refuse_everything(const struct perf_event_attr *attr G_GNUC_UNUSED)
{
	return EACCES;
}

static int refuse_kernel_mode(const struct perf_event_attr *attr)
{
	return attr->exclude_kernel ? 0 : EACCES;
}

static void new_hybrid_machine(void)
{
	new_machine(INTEL("97"));
	put_pmu("cpu_core", "type=4 cpus=0-15", INTEL_CORE_FORMATS,
		"slots=event=0,umask=4 mem-loads=event=0xcd");
	put_pmu("cpu_atom", "type=10 cpus=16-23", INTEL_CORE_FORMATS, "mem-loads=event=0xd0");
}

static void accounted_names_need_no_perf_event(void)
{
	new_machine(AMD("1A", "02"));
	fake.refuse = refuse_everything;
	g_autoptr(EventList) list =
		parse(" CS , faults,minor-faults,,Major-Faults,migrations,cpu-clock,cs:u,"
		      "PERF_COUNT_SW_PAGE_FAULTS,cycles");
	g_assert_cmpuint(event_list_counter_count(list), ==, 0);
	g_autoptr(cJSON) run =
		report(list, (struct counts){ .accounted = { 5e8, 30, 2, 7, NAN },
					      .accounted_coverage[ACCOUNTED_MINOR_FAULTS] = 0.25 });
	g_assert_cmpfloat(figure(run, "perf", "task-clock"), ==, 5e8);
	g_assert_cmpfloat(figure(run, "perf", "cpu-clock"), ==, 5e8);
	g_assert_cmpfloat(figure(run, "perf", "faults"), ==, 32);
	g_assert_cmpfloat(figure(run, "perf", "PERF_COUNT_SW_PAGE_FAULTS"), ==, 32);
	g_assert_cmpfloat(figure(run, "perf", "Major-Faults"), ==, 2);
	g_assert_cmpfloat(figure(run, "perf", "CS"), ==, 7);
	g_assert_cmpfloat(figure(run, "perf", "cs:u"), ==, 7);
	g_assert_cmpfloat(figure(run, "coverage", "faults"), ==, 0.25);
	g_assert_true(isnan(figure(run, "coverage", "Major-Faults")));
	g_assert_true(cJSON_IsNull(json_get(json_get(run, "perf"), "migrations")));
	g_assert_nonnull(reason_for(run, "migrations"));
	/* No permission would bring a PMU, so the reason names none. */
	assert_contains(reason_for(run, "cycles"), "no PMU");
}

static void multiplexed_counts_are_scaled_or_null(void)
{
	new_x86_machine(INTEL("55"));
	g_autoptr(EventList) list = parse(NULL);
	g_assert_cmpuint(event_list_counter_count(list), ==, 6);
	g_autoptr(cJSON) run = report(list, (struct counts){ .counters = { { 900, 10, 10 },
									   { 300, 10, 5 },
									   { 0, 10, 0 },
									   { 0, 0, 0 },
									   { NAN, NAN, NAN } } });
	g_assert_cmpfloat(figure(run, "perf", "cycles"), ==, 900);
	g_assert_true(isnan(figure(run, "coverage", "cycles")));
	g_assert_cmpfloat(figure(run, "perf", "instructions"), ==, 600);
	g_assert_cmpfloat(figure(run, "coverage", "instructions"), ==, 0.5);
	g_assert_true(isnan(figure(run, "perf", "branches")));
	assert_contains(reason_for(run, "branches"), "nmi_watchdog");
	/* A thread that never ran has truly counted nothing. */
	g_assert_cmpfloat(figure(run, "perf", "branch-misses"), ==, 0);
	assert_contains(reason_for(run, "cache-references"), "could not be read");

	g_autoptr(cJSON) sampled = report(
		list, (struct counts){ .counters[0] = { 300, 10, 5 }, .counter_coverage = 0.1 });
	g_assert_cmpfloat(figure(sampled, "perf", "cycles"), ==, 600);
	g_assert_cmpfloat(figure(sampled, "coverage", "cycles"), ==, 0.05);
}

static void hybrid_cores_are_summed_before_scaling(void)
{
	new_hybrid_machine();
	g_autoptr(EventList) list = parse("cycles,instructions,mem-loads,slots,r00c0");
	g_assert_cmpuint(event_list_counter_count(list), ==, 9);
	g_assert_cmphex(event_list_attr(list, 0)->config, ==,
			10ULL << 32 | PERF_COUNT_HW_CPU_CYCLES);
	g_assert_cmphex(event_list_attr(list, 1)->config, ==,
			4ULL << 32 | PERF_COUNT_HW_CPU_CYCLES);
	g_assert_cmphex(event_list_attr(list, 4)->config, ==, 0xd0);
	g_assert_cmphex(event_list_attr(list, 5)->config, ==, 0xcd);
	g_assert_cmpuint(event_list_attr(list, 7)->type, ==, 10);
	g_autoptr(cJSON) run = report(list, (struct counts){ .counters = { { 100, 10, 3 },
									   { 700, 10, 7 },
									   { 100, 10, 1 },
									   { 400, 10, 4 },
									   [6] = { 70, 10, 7 } } });
	g_assert_cmpfloat(figure(run, "perf", "cycles"), ==, 800);
	g_assert_true(isnan(figure(run, "coverage", "cycles")));
	g_assert_cmpfloat(figure(run, "perf", "instructions"), ==, 1000);
	g_assert_cmpfloat(figure(run, "coverage", "instructions"), ==, 0.5);
	g_assert_cmpfloat(figure(run, "perf", "slots"), ==, 70);
	assert_contains(label(run, "slots"), "one kind of core");

	uint64_t period;
	g_autoptr(GArray) attrs = event_sampling_attrs("cache-misses", &period, NULL);
	g_assert_cmpuint(attrs->len, ==, 2);
	g_assert_cmpuint(period, <, 100000);
}

static int refuse_on_small_cores(const struct perf_event_attr *attr)
{
	return attr->config >> 32 == 10 ? ENOENT : 0;
}

static void an_event_that_one_kind_of_core_lacks_is_not_scaled(void)
{
	new_hybrid_machine();
	fake.refuse = refuse_on_small_cores;
	g_autoptr(EventList) list = parse("node-loads");
	g_assert_cmpuint(event_list_counter_count(list), ==, 1);
	g_autoptr(cJSON) run = report(list, (struct counts){ .counters[0] = { 50, 10, 5 } });
	g_assert_cmpfloat(figure(run, "perf", "node-loads"), ==, 50);
	g_assert_cmpfloat(figure(run, "coverage", "node-loads"), ==, 0.5);
}

static void an_unknown_cpu_counts_generic_events_without_libpfm(void)
{
	if (!g_test_subprocess()) {
		g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
		g_test_trap_assert_passed();
		return;
	}
	new_x86_machine(AMD("2F", "01"));
	g_autoptr(EventList) list = parse("cycles,PAPI_BR_MSP,r1234,PAPI_L2_TCM");
	g_assert_cmpuint(event_list_counter_count(list), ==, 3);
	g_autoptr(cJSON) run = report(list, (struct counts){ 0 });
	assert_contains(reason_for(run, "PAPI_L2_TCM"), "no event of this CPU");
	g_autofree char *mappings = NULL;
	g_assert_true(g_file_get_contents("/proc/self/maps", &mappings, NULL, NULL));
	g_assert_null(strstr(mappings, "libpfm"));
}

static void labels_follow_the_cpu(void)
{
	static const char *const meanings[][2] = {
		{ INTEL("8F"), "L3 misses" },
		{ AMD("19", "11"), "L2 misses, without L2 prefetches" },
		{ "0x00000000413fd0c1", "L1 data misses" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
		new_x86_machine(meanings[i][0]);
		g_autoptr(EventList) list = parse(NULL);
		g_autoptr(cJSON) run = report(list, (struct counts){ 0 });
		g_assert_cmpstr(label(run, "cache-misses"), ==, meanings[i][1]);
	}
}

static void the_standard_set_keeps_the_pairs_that_fit(void)
{
	static const struct {
		int free_counters;
		const char *sampled;
		size_t counted, last_leader;
	} cases[] = { { 6, NULL, 6, 0 },	   { 5, NULL, 4, 0 },
		      { 3, NULL, 2, 0 },	   { 1, NULL, 2, 1 },
		      { 6, "cycles:pp", 4, 0 },	   { 6, "page-faults", 6, 0 },
		      { 6, "no-such-event", 6, 0 } };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		new_x86_machine(AMD("19", "11"));
		fake.free_counters = cases[i].free_counters;
		g_autoptr(EventList) list = event_list_parse_beside(NULL, cases[i].sampled, NULL);
		g_assert_cmpuint(event_list_counter_count(list), ==, cases[i].counted);
		g_assert_cmpuint(event_list_leader(list, cases[i].counted - 1), ==,
				 cases[i].last_leader);
		g_autoptr(cJSON) run = report(list, (struct counts){ 0 });
		g_assert_null(reason_for(run, "instructions"));
		g_assert_cmpint(!reason_for(run, "branches"), ==, cases[i].counted >= 4);
		if (cases[i].counted < 6)
			assert_contains(reason_for(run, "cache-misses"), "name it with -e");
	}
}

static void assert_leaders(const char *names, const char *expected)
{
	g_autoptr(EventList) list = parse(names);
	g_autoptr(GString) leaders = g_string_new(NULL);
	for (size_t i = 0; i < event_list_counter_count(list); i++)
		g_string_append_printf(leaders, "%zu", event_list_leader(list, i));
	g_assert_cmpstr(leaders->str, ==, expected);
}

static void named_events_are_grouped_by_pmu_if_all_fit(void)
{
	new_x86_machine(INTEL("55"));
	fake.free_counters = 3;
	assert_leaders("alignment-faults,cycles,emulation-faults,r1,instructions", "01211");
	assert_leaders("cycles,instructions,r1,r2", "0123");

	cpu_set_t before, after;
	g_assert_no_errno(sched_getaffinity(0, sizeof before, &before));
	new_hybrid_machine();
	fake.largest_group = 4;
	assert_leaders("cycles,slots,r1", "01101");
	assert_leaders(NULL, "01010101");
	g_assert_no_errno(sched_getaffinity(0, sizeof after, &after));
	g_assert_true(CPU_EQUAL(&before, &after));
}

/* Each reading is a value, the time enabled and the time running; a read in user space has no
 * times. */
static void brief_entries_on_a_hybrid_cpu_are_not_scaled(void)
{
	static const struct {
		struct raw_count start[2], end[2];
	} entries[] = {
		{ { { 0, 5000, 0 }, { 100, 0, 0 } }, { { 0, 8000, 0 }, { 600, 0, 0 } } },
		{ { { 7, 5000, 70 }, { 100, 5400, 5330 } },
		  { { 7, 8000, 70 }, { 600, 7600, 7530 } } },
		{ { { 100, 5000, 70 }, { 7, 5400, 5330 } },
		  { { 600, 8000, 3070 }, { 7, 7600, 5330 } } },
	};
	new_hybrid_machine();
	g_autoptr(EventList) list = parse("instructions");
	struct counts sum = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
		struct raw_count change[2] = { entries[i].start[0], entries[i].start[1] };
		counts_change(change, entries[i].end, 2, 200);
		for (int kind = 0; kind < 2; kind++) {
			sum.counters[kind].value += (double)change[kind].value;
			sum.counters[kind].enabled += (double)change[kind].enabled;
			sum.counters[kind].running += (double)change[kind].running;
		}
		g_autoptr(cJSON) run = report(list, sum);
		g_assert_cmpfloat(figure(run, "perf", "instructions"), ==, 500.0 * (double)(i + 1));
		g_assert_true(isnan(figure(run, "coverage", "instructions")));
	}
}

/* As Arm's driver did on a Neoverse before Linux 6.4, and on any core before 6.6. */
static int refuse_as_older_arm_kernels(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	bool lacking = attr->config >> 32 || attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	return generic && lacking ? ENOENT : 0;
}

static void arm_counts_the_standard_set_on_older_kernels(void)
{
	const char *events = "cpu_cycles=event=0x11 inst_retired=event=8 br_retired=event=0x21 "
			     "br_mis_pred=event=0x10 l1d_cache=event=4 l1d_cache_refill=event=3";
	new_machine("0x413fd0c1");
	put_pmu("armv8_cortex_a76", "type=8 cpus=0-3", "event=config:0-15", events);
	fake.refuse = refuse_as_older_arm_kernels;
	g_autoptr(EventList) alike = parse(NULL);
	g_assert_null(event_list_first_reason(alike));
	g_assert_cmphex(event_list_attr(alike, 2)->config, ==, 0x21);
	uint64_t period;
	g_array_unref(event_sampling_attrs("branches", &period, NULL));
	g_assert_cmpuint(period, ==, 1000003);

	put_pmu("armv8_cortex_a55", "type=9 cpus=4-7", "event=config:0-15", events);
	g_autoptr(EventList) big_little = parse("cycles,instructions,branches,branch-misses,"
						"cache-references,cache-misses,L1-dcache-loads");
	g_assert_null(event_list_first_reason(big_little));
	g_assert_cmpuint(event_list_counter_count(big_little), ==, 12);
	g_assert_cmpuint(event_list_attr(big_little, 2)->type, ==, 9);
	g_assert_cmpuint(event_list_attr(big_little, 3)->type, ==, 8);
	g_assert_cmphex(event_list_attr(big_little, 3)->config, ==, 8);
}

static void misses_and_accesses_cover_the_same_requests(void)
{
	static const char *const zens[] = { AMD("17", "01"), AMD("19", "11"), AMD("1A", "02") };
	for (size_t i = 0; i < G_N_ELEMENTS(zens); i++) {
		new_x86_machine(zens[i]);
		g_autoptr(EventList) list = parse("cache-references,PAPI_L2_TCA");
		g_assert_cmpuint(event_list_counter_count(list), ==, 1);
		g_assert_cmphex(event_list_attr(list, 0)->config, ==, 0xff64);
	}
	new_x86_machine(INTEL("AD"));
	g_autoptr(EventList) rapids = parse("PAPI_L1_DCM,L1-dcache-load-misses");
	g_assert_cmphex(event_list_attr(rapids, 0)->config, ==, 0x151);
	g_autoptr(cJSON) labelled = report(rapids, (struct counts){ 0 });
	assert_contains(label(labelled, "L1-dcache-load-misses"), "without stores");

	new_hybrid_machine();
	g_autoptr(EventList) hybrid = parse("PAPI_L1_DCM");
	assert_contains(event_list_first_reason(hybrid), "no event of this CPU");
}

static void without_kernel_access_counts_say_so(void)
{
	new_x86_machine(INTEL("55"));
	put("316", "kernel/tracing/events/sched/sched_switch/id");
	fake.refuse = refuse_kernel_mode;
	g_autoptr(EventList) list =
		parse("cycles,instructions:u,branches:k,cgroup-switches,sched:sched_switch");
	g_assert_cmpuint(event_list_counter_count(list), ==, 2);
	g_assert_true(event_list_attr(list, 0)->exclude_kernel);
	g_autoptr(cJSON) run = report(list, (struct counts){ 0 });
	g_assert_cmpstr(label(run, "cycles"), ==, "user mode only");
	g_assert_null(label(run, "instructions:u"));
	/* In user mode these would open, and count 0. */
	g_assert_nonnull(reason_for(run, "branches:k"));
	g_assert_nonnull(reason_for(run, "cgroup-switches"));
	g_assert_nonnull(reason_for(run, "sched:sched_switch"));
	uint64_t period;
	g_assert_null(event_sampling_attrs("context-switches", &period, NULL));
}

static void sysfs_terms_are_encoded_over_split_fields(void)
{
	new_machine(AMD("1A", "02"));
	put_pmu("cpu", "type=4", "event=config:0-7,32-35 umask=config:8-15 inv=config:23", "");
	put_pmu("meter", "type=12", "event=config:0-63",
		"heat=event=3 heat.scale=0.5 heat.unit=Joules");
	put_pmu("uncore_imc_0", "type=13 cpumask=0", "event=config:0-7", "cas_count_read=event=4");
	g_autoptr(EventList) list =
		parse("cpu/event=0x165,umask=72,inv,name=fills/u,HEAT,uncore_imc/cas_count_read/,"
		      "cas_count_read,absent/event=1/");
	g_assert_cmpuint(event_list_counter_count(list), ==, 2);
	g_assert_cmphex(event_list_attr(list, 0)->config, ==, 0x100804865);
	g_assert_true(event_list_attr(list, 0)->exclude_kernel);
	g_autoptr(cJSON) run =
		report(list, (struct counts){ .counters = { { 9, 1, 1 }, { 9, 1, 1 } } });
	g_assert_cmpfloat(figure(run, "perf", "fills"), ==, 9);
	g_assert_cmpfloat(figure(run, "perf", "HEAT"), ==, 4.5);
	g_assert_cmpstr(label(run, "HEAT"), ==, "in Joules");
	assert_contains(reason_for(run, "uncore_imc/cas_count_read/"), "whole socket");
	assert_contains(reason_for(run, "cas_count_read"), "whole socket");
	assert_contains(reason_for(run, "absent/event=1/"), "no PMU named absent");
	assert_refused("cpu/event=0x1000/", "does not fit");
	assert_refused("cpu/evnt=1/", "event, inv, umask");
	assert_refused("cpu/event=one/", "not a number");
	assert_refused("cpu/event=1", "PMU/EVENT/");
	assert_refused("cpu//", "no event stands");
	assert_refused("cpu/event=1,name=task-clock/", "two events");
}

static void presets_combine_and_share_counters(void)
{
	new_x86_machine(INTEL("6A"));
	g_autoptr(EventList) list = parse("papi_br_prc,PAPI_BR_MSP,PAPI_TOT_CYC,cycles,cpu-cycles");
	g_assert_cmpuint(event_list_counter_count(list), ==, 3);
	g_autoptr(cJSON) run = report(
		list,
		(struct counts){ .counters = { { 100, 10, 10 }, { 4, 10, 5 }, { 7, 1, 1 } } });
	g_assert_cmpfloat(figure(run, "perf", "papi_br_prc"), ==, 92);
	g_assert_cmpfloat(figure(run, "coverage", "papi_br_prc"), ==, 0.5);
	g_assert_cmpfloat(figure(run, "perf", "cpu-cycles"), ==, 7);
	g_autoptr(cJSON) crossed =
		report(list, (struct counts){ .counters = { { 1, 10, 10 }, { 4, 10, 5 } } });
	assert_contains(reason_for(crossed, "papi_br_prc"), "negative");
}

static void every_group_resolves_on_every_cpu(void)
{
	static const char *const cpus[] = { INTEL("55"),     INTEL("6A"),     INTEL("8F"),
					    INTEL("AD"),     INTEL("3F"),     AMD("17", "31"),
					    AMD("19", "01"), AMD("1A", "02"), "0x413fd0c1" };
	for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
		new_x86_machine(cpus[i]);
		for (const struct event_group *group = event_groups; group->name; group++) {
			g_autoptr(EventList) list = parse(group->name);
			g_assert_cmpuint(event_list_counter_count(list), >=, 2);
		}
	}
	new_hybrid_machine();
	event_list_free(parse("@cycles,@cache,@branch,@tlb,@instructions"));
}

/* libpfm4's tables are an independent source for our raw codes. */
static void presets_agree_with_libpfm(void)
{
	static const char *const pairs[][3] = {
		{ INTEL("55"), "PAPI_LD_INS", "skx::MEM_INST_RETIRED:ALL_LOADS" },
		{ INTEL("8F"), "PAPI_SR_INS", "spr::MEM_INST_RETIRED:ALL_STORES" },
		{ INTEL("55"), "PAPI_BR_CN", "skx::BR_INST_RETIRED:CONDITIONAL" },
		{ INTEL("6A"), "PAPI_BR_CN", "icx::BR_INST_RETIRED:COND" },
		{ INTEL("55"), "PAPI_BR_MSP", "skx::BR_MISP_RETIRED:CONDITIONAL" },
		{ INTEL("8F"), "PAPI_BR_MSP", "spr::BR_MISP_RETIRED:COND" },
		{ INTEL("6A"), "PAPI_L2_TCA", "icx::L2_RQSTS:ALL_DEMAND_REFERENCES" },
		{ INTEL("8F"), "PAPI_L2_TCM", "spr::L2_RQSTS:ALL_DEMAND_MISS" },
		{ INTEL("3F"), "PAPI_L1_DCM", "hsw_ep::L1D:REPLACEMENT" },
		{ INTEL("55"), "PAPI_L1_DCM", "skx::L1D:REPLACEMENT" },
		{ INTEL("8F"), "PAPI_L1_DCM", "spr::L1D:REPLACEMENT" },
		{ INTEL("55"), "PAPI_STL_ICY",
		  "skx::IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE" },
		{ INTEL("6A"), "PAPI_STL_ICY",
		  "icx::IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE" },
		{ INTEL("8F"), "PAPI_STL_ICY",
		  "spr::IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE" },
		{ INTEL("55"), "PAPI_RES_STL", "skx::RESOURCE_STALLS:ANY" },
		{ INTEL("8F"), "PAPI_RES_STL", "spr::CYCLE_ACTIVITY:STALLS_TOTAL" },
		{ INTEL("55"), "PAPI_FUL_CCY", "skx::UOPS_RETIRED:ALL:c=4" },
		{ AMD("19", "11"), "PAPI_LD_INS",
		  "amd64_fam19h_zen4::LS_DISPATCH:LD_DISPATCH:LD_ST_DISPATCH" },
		{ AMD("19", "01"), "PAPI_SR_INS",
		  "amd64_fam19h_zen3::LS_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH" },
		{ AMD("19", "01"), "PAPI_BR_CN",
		  "amd64_fam19h_zen3::RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
		struct perf_event_attr theirs = { 0 };
		g_autofree char *text = NULL;
		if (native_event_encode(pairs[i][2], &theirs, &text) == NATIVE_UNKNOWN) {
			g_test_skip("this libpfm4 has no tables for x86");
			return;
		}
		new_x86_machine(pairs[i][0]);
		g_autoptr(EventList) list = parse(pairs[i][1]);
		g_assert_cmphex(event_list_attr(list, 0)->config, ==, theirs.config);
	}
	g_assert_null(g_getenv("LIBPFM_ENCODE_INACTIVE"));
}

static void mistakes_are_refused_with_advice(void)
{
	new_x86_machine(INTEL("55"));
	put("316", "kernel/tracing/events/sched/sched_switch/id");
	assert_refused("cycels", "\"cycles\"");
	assert_refused("instructions,mem-stors", "\"mem-stores\"");
	assert_refused("@cach", "\"@cache\"");
	assert_refused("PAPI_TOT_CYCLES", "\"PAPI_TOT_CYC\"");
	assert_refused("sched:sched_swich", "no such event");
	assert_refused("cycles:x", "cycles:x");
	assert_refused("cycles:pp", "--sample-event");
	assert_refused("{cycles,instructions}", "braces");
	g_autoptr(GString) many = g_string_new(NULL);
	for (int i = 0; i <= MAX_COUNTERS; i++)
		g_string_append_printf(many, "r%x,", i);
	assert_refused(many->str, "several runs");

	uint64_t period;
	g_autoptr(GError) error = NULL;
	g_assert_null(event_sampling_attrs("PAPI_BR_PRC", &period, &error));
	assert_contains(error->message, "several events");
}

int main(int argc, char **argv)
{
	isolated_test_init(&argc, &argv);
#define ADD(test) g_test_add_func("/events/" #test, test)
	ADD(accounted_names_need_no_perf_event);
	ADD(multiplexed_counts_are_scaled_or_null);
	ADD(hybrid_cores_are_summed_before_scaling);
	ADD(an_event_that_one_kind_of_core_lacks_is_not_scaled);
	ADD(an_unknown_cpu_counts_generic_events_without_libpfm);
	ADD(labels_follow_the_cpu);
	ADD(the_standard_set_keeps_the_pairs_that_fit);
	ADD(named_events_are_grouped_by_pmu_if_all_fit);
	ADD(brief_entries_on_a_hybrid_cpu_are_not_scaled);
	ADD(arm_counts_the_standard_set_on_older_kernels);
	ADD(misses_and_accesses_cover_the_same_requests);
	ADD(without_kernel_access_counts_say_so);
	ADD(sysfs_terms_are_encoded_over_split_fields);
	ADD(presets_combine_and_share_counters);
	ADD(every_group_resolves_on_every_cpu);
	ADD(presets_agree_with_libpfm);
	ADD(mistakes_are_refused_with_advice);
	return g_test_run();
}
