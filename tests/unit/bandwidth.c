#include "isolated.h"

#include <math.h>

#include "fake_machine.h"
#include "meters/meter.h"
#include "store/model_json.h"

#define IMC_FORMATS "event=config:0-7 umask=config:8-15"
#define MEBIBYTE_SCALE(event) " " event ".scale=6.103515625e-5 " event ".unit=MiB"
#define CAS_EVENTS                                                                                 \
	"cas_count_read=event=0x04,umask=0x03 "                                                    \
	"cas_count_write=event=0x04,umask=0x0c" MEBIBYTE_SCALE("cas_count_read")                   \
		MEBIBYTE_SCALE("cas_count_write")
#define FREE_RUNNING_EVENTS "data_read=event=0xff,umask=0x20 data_write=event=0xff,umask=0x30"
#define FABRIC_FORMATS "event=config:0-7,32-37 umask=config:8-15,24-27"
#define NEOVERSE_N1 "0x00000000413fd0c1"

enum {
	TARGET = 4242
};

static void *prepare(const char *source, const char *events)
{
	struct settings settings = { .bandwidth = (char *)source, .events = (char *)events };
	return bandwidth_meter.prepare(&(struct meter_context){ &settings, TARGET }, NULL);
}

static void pass_window(void *meter)
{
	bandwidth_meter.open(meter);
	g_usleep(100);
	bandwidth_meter.close(meter);
}

static cJSON *collect_window(void *meter, double seconds)
{
	g_autoptr(Run) run = model_new(run);
	run->metrics.window.seconds = seconds;
	bandwidth_meter.collect(meter, &(struct meter_output){ run });
	return model_to_json(run, run);
}

static cJSON *collect(void *meter)
{
	return collect_window(meter, NAN);
}

static cJSON *measure(const char *source, const char *events)
{
	void *meter = prepare(source, events);
	pass_window(meter);
	cJSON *run = collect(meter);
	bandwidth_meter.destroy(meter);
	return run;
}

/* -1 for null. */
static double bytes_of(const cJSON *rates, const char *key)
{
	double bytes = round(json_number(rates, key) * json_number(rates, "seconds"));
	return isnan(bytes) ? -1 : bytes;
}

#define assert_bytes(run, read, write, total)                                                      \
	do {                                                                                       \
		g_assert_cmpfloat(bytes_of(json_get(run, "bandwidth"), "read"), ==, read);         \
		g_assert_cmpfloat(bytes_of(json_get(run, "bandwidth"), "write"), ==, write);       \
		g_assert_cmpfloat(bytes_of(json_get(run, "bandwidth"), "total"), ==, total);       \
	} while (0)

/* Each event that was opened to count for the whole machine or the target, as TYPE:CONFIG@CPU. */
static char *opened_events(void)
{
	GString *text = g_string_new(" ");
	for (guint i = 0; i < fake.opened->len; i++) {
		const struct opened *event = &g_array_index(fake.opened, struct opened, i);
		if (event->pid == -1) {
			g_assert_false(event->attr.exclude_kernel || event->attr.exclude_guest ||
				       event->attr.exclude_hv);
			g_string_append_printf(text, "%u:%llx@%d ", event->attr.type,
					       event->attr.config, event->cpu);
		} else if (event->pid == TARGET) {
			g_assert_true(event->attr.inherit);
			g_string_append_printf(text, "%llx,%llx ", event->attr.config,
					       event->attr.config1);
		}
	}
	return g_string_free(text, false);
}

static const struct platform {
	const char *name, *cpu;
	const char *pmus[3][4];	   /* name, files, formats, events */
	const char *opens;	   /* among others */
	double read, write, total; /* bytes for one count of each counter */
} platforms[] = {
	{ "skylake",
	  INTEL("55"),
	  { { "uncore_imc_0", "type=20 cpumask=0,28", IMC_FORMATS, CAS_EVENTS },
	    { "uncore_imc_1", "type=21 cpumask=0,28", IMC_FORMATS, CAS_EVENTS },
	    { "uncore_imc_free_running_0", "type=22 cpumask=0,28", IMC_FORMATS,
	      FREE_RUNNING_EVENTS } },
	  " 20:304@0 20:304@28 20:c04@0 20:c04@28 21:304@0 ",
	  256,
	  256,
	  512 },
	{ "sapphire-rapids-without-names",
	  INTEL("8F"),
	  { { "uncore_imc_0", "type=20 cpumask=0", IMC_FORMATS, "" } },
	  " 20:cf05@0 20:f005@0 ",
	  64,
	  64,
	  128 },
	{ "granite-rapids",
	  INTEL("AD"),
	  { { "uncore_imc_0", "type=20 cpumask=0", IMC_FORMATS,
	      "cas_count_read_sch0=event=5,umask=0xcf cas_count_read_sch1=event=6,umask=0xcf "
	      "cas_count_write_sch0=event=5,umask=0xf0 cas_count_write_sch1=event=6,umask=0xf0" } },
	  " 20:cf05@0 20:cf06@0 20:f005@0 20:f006@0 ",
	  128,
	  128,
	  256 },
	{ "sierra-forest",
	  INTEL("AF"),
	  { { "uncore_imc_0", "type=20 cpumask=0", IMC_FORMATS, "" } },
	  " 20:cf05@0 20:cf06@0 20:f005@0 20:f006@0 ",
	  128,
	  128,
	  256 },
	{ "older-client",
	  INTEL("9E"),
	  { { "uncore_imc", "type=20 cpumask=0", "event=config:0-7",
	      "data_reads=event=1 data_writes=event=2" } },
	  " 20:1@0 20:2@0 ",
	  64,
	  64,
	  128 },
	{ "alder-lake",
	  INTEL("97"),
	  { { "uncore_imc_0", "type=20 cpumask=0", IMC_FORMATS, "" },
	    { "uncore_imc_free_running_0", "type=21 cpumask=0", IMC_FORMATS, FREE_RUNNING_EVENTS },
	    { "uncore_imc_free_running_1", "type=22 cpumask=0", IMC_FORMATS,
	      FREE_RUNNING_EVENTS } },
	  " 21:20ff@0 21:30ff@0 22:20ff@0 ",
	  128,
	  128,
	  256 },
	{ "zen3",
	  AMD("19", "01"),
	  { { "amd_df", "type=20 cpumask=0", "event=config:0-7,32-35,59-60 umask=config:8-15",
	      "" } },
	  " 20:38c7@0 20:100003807@0 ",
	  -1,
	  -1,
	  512 },
	{ "zen4-fabric",
	  AMD("19", "11"),
	  { { "amd_df", "type=20 cpumask=0", FABRIC_FORMATS, "" } },
	  " 20:20700fedf@0 20:b00fe1f@0 ",
	  1536,
	  1536,
	  3072 },
	{ "zen5-fabric",
	  AMD("1A", "02"),
	  { { "amd_df", "type=20 cpumask=0", FABRIC_FORMATS, "" } },
	  " 20:20f00fedf@0 20:f00ff1f@0 ",
	  768,
	  768,
	  1536 },
	{ "zen5-controllers",
	  AMD("1A", "02"),
	  { { "amd_df", "type=20 cpumask=0", FABRIC_FORMATS, "" },
	    { "amd_umc_0", "type=21 cpumask=0", "event=config:0-7 rdwrmask=config:8-9", "" },
	    { "amd_umc_12", "type=22 cpumask=96", "event=config:0-7 rdwrmask=config:8-9", "" } },
	  " 21:10a@0 21:20a@0 22:10a@96 ",
	  128,
	  128,
	  256 },
	{ "grace",
	  "0x410fd4f0",
	  { { "nvidia_scf_pmu_0", "type=20 cpumask=0", "event=config:0-32",
	      "cmem_rd_data=event=0x1a5 cmem_wr_total_bytes=event=0x1db" } },
	  " 20:1a5@0 20:1db@0 ",
	  32,
	  1,
	  33 },
	{ "yitian",
	  "0x410fd490",
	  { { "ali_drw_21000", "type=20 cpumask=0", "event=config:0-7",
	      "hif_wr=event=1 hif_rd=event=2 hif_rmw=event=3" } },
	  " 20:2@0 20:1@0 20:3@0 ",
	  64,
	  128,
	  192 },
	{ "kunpeng",
	  "0x481fd010",
	  { { "hisi_sccl1_ddrc0", "type=20 cpumask=0", "event=config:0-4",
	      "flux_wr=config=0x0 flux_rd=config=0x1" } },
	  " 20:1@0 20:0@0 ",
	  32,
	  32,
	  64 },
	{ "cmn",
	  NEOVERSE_N1,
	  { { "arm_cmn_0", "type=20 cpumask=0", "type=config:0-15 eventid=config:16-26",
	      "hnf_mc_reqs=type=0x5,eventid=0xd" } },
	  " 20:d0005@0 ",
	  -1,
	  -1,
	  64 },
};

static void build_platform(const struct platform *platform)
{
	new_machine(platform->cpu);
	for (size_t i = 0; i < G_N_ELEMENTS(platform->pmus) && platform->pmus[i][0]; i++)
		put_pmu(platform->pmus[i][0], platform->pmus[i][1], platform->pmus[i][2],
			platform->pmus[i][3]);
}

static void controllers_are_found_and_encoded(const void *data)
{
	const struct platform *platform = data;
	build_platform(platform);
	g_autoptr(cJSON) run = measure("auto", NULL);
	g_autofree char *opened = opened_events();
	assert_contains(opened, platform->opens);
	assert_bytes(run, fmax(1000 * platform->read, -1), fmax(1000 * platform->write, -1),
		     1000 * platform->total);
	const cJSON *bandwidth = json_get(run, "bandwidth");
	g_assert_cmpstr(json_text(bandwidth, "source"), ==, "uncore");
	g_assert_cmpstr(json_text(bandwidth, "scope"), ==, "socket");
	assert_contains(json_text(bandwidth, "bias"), "other processes");
	g_assert_cmpfloat(bytes_of(json_get(bandwidth, "idle"), "total"), ==,
			  1000 * platform->total);
	if (strstr(json_text(bandwidth, "bias"), "assumes"))
		g_assert_true(cJSON_IsTrue(json_get(bandwidth, "estimated")));
	g_assert_true((platform->read < 0) == (reason_for(run, "bandwidth.read") != NULL));
}

static void windows_add_up_and_rounds_start_afresh(void)
{
	build_platform(&platforms[1]);
	void *meter = prepare("uncore", NULL);
	pass_window(meter);
	bandwidth_meter.forget(meter, NULL);
	pass_window(meter);
	pass_window(meter);
	g_autoptr(cJSON) first = collect(meter);
	assert_bytes(first, 128000, 128000, 256000);
	g_assert_true(cJSON_IsFalse(json_get(json_get(first, "bandwidth"), "estimated")));

	pass_window(meter);
	g_autoptr(cJSON) second = collect_window(meter, 1e-6);
	assert_bytes(second, 64000, 64000, 128000);
	g_assert_true(cJSON_IsTrue(json_get(json_get(second, "bandwidth"), "estimated")));

	g_autoptr(cJSON) third = collect(meter);
	assert_contains(reason_for(third, "bandwidth"), "never opened");
	bandwidth_meter.destroy(meter);
}

static struct count step;

static struct count advance_by_step(const struct perf_event_attr *attr G_GNUC_UNUSED)
{
	return step;
}

static cJSON *measure_advancing_by(struct count each)
{
	build_platform(&platforms[1]);
	step = each;
	fake.advance = advance_by_step;
	return measure("uncore", NULL);
}

static void counters_that_take_turns_are_scaled_and_dead_ones_null(void)
{
	g_autoptr(cJSON) halved = measure_advancing_by((struct count){ 1000, 100, 50 });
	assert_bytes(halved, 128000, 128000, 256000);
	g_assert_cmpfloat(json_number(json_get(halved, "bandwidth"), "coverage"), ==, 0.5);
	g_autoptr(cJSON) starved = measure_advancing_by((struct count){ 0, 100, 0 });
	assert_contains(reason_for(starved, "bandwidth"), "take turns");
	g_autoptr(cJSON) dead = measure_advancing_by((struct count){ 0, 100, 100 });
	g_assert_true(cJSON_IsNull(json_get(dead, "bandwidth")));
	assert_contains(reason_for(dead, "bandwidth"), "do not count");
}

static void without_a_source_it_is_null_with_the_reason(void)
{
	new_machine(AMD("1A", "02"));
	g_autoptr(cJSON) unasked = measure("auto", NULL);
	g_assert_true(cJSON_IsNull(json_get(unasked, "bandwidth")));
	assert_contains(reason_for(unasked, "bandwidth"), "no PMU");
	g_assert_null(json_get(unasked, "warnings")->child);
	g_assert_null(json_get(unasked, "pcm"));
	g_autoptr(cJSON) asked = measure("uncore", NULL);
	assert_contains(reason_for(asked, "bandwidth"), "no memory controller");
	g_assert_nonnull(json_get(asked, "warnings"));

	build_platform(&platforms[0]);
	g_autoptr(cJSON) simulated = measure("simulate", NULL);
	g_assert_true(cJSON_IsNull(json_get(simulated, "bandwidth")));
	g_assert_null(reason_for(simulated, "bandwidth"));
	g_autoptr(cJSON) off = measure("none", NULL);
	assert_contains(reason_for(off, "bandwidth"), "switched off");
	g_assert_cmpuint(fake.opened->len, ==, 0);
}

static int refuse_uncore(const struct perf_event_attr *attr)
{
	return attr->type >= 20 ? EACCES : 0;
}

static void core_events_stand_in_only_where_they_fit(void)
{
	build_platform(&platforms[1]);
	put_pmu("cpu", "type=4", INTEL_CORE_FORMATS, "");
	fake.refuse = refuse_uncore;
	fake.largest_group = 8;
	g_autoptr(cJSON) beside = measure("auto", NULL);
	g_autofree char *opened = opened_events();
	g_assert_cmpstr(opened, ==, " 12a,73c004477 12a,fbff80822 ");
	assert_bytes(beside, 64000, 64000, 128000);
	g_assert_cmpstr(json_text(json_get(beside, "bandwidth"), "scope"), ==, "process");
	g_assert_true(cJSON_IsTrue(json_get(json_get(beside, "bandwidth"), "estimated")));

	fake.largest_group = 7;
	g_autoptr(cJSON) crowded = measure("auto", NULL);
	assert_contains(reason_for(crowded, "bandwidth"), "--bandwidth core");
	g_autoptr(cJSON) roomy = measure("auto", "cycles");
	assert_bytes(roomy, 128000, 64000, 192000);
	g_autoptr(cJSON) asked = measure("core", NULL);
	assert_bytes(asked, 128000, 64000, 192000);
}

static void core_events_fit_beside_the_standard_set_and_the_watchdog(void)
{
	static const char *const cpus[] = { INTEL("55"), AMD("1A", "02") };
	for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
		new_x86_machine(cpus[i]);
		fake.free_counters = 5;
		g_autoptr(cJSON) run = measure("auto", NULL);
		assert_bytes(run, 64000, -1, -1);
	}
}

static void core_events_claim_no_more_than_they_count(void)
{
	new_x86_machine(AMD("1A", "02"));
	g_autoptr(cJSON) zen = measure("core", NULL);
	assert_bytes(zen, 64000, -1, -1);
	assert_contains(reason_for(zen, "bandwidth.write"), "reads only");

	new_x86_machine(INTEL("3F"));
	g_autoptr(cJSON) unknown = measure("core", NULL);
	assert_contains(reason_for(unknown, "bandwidth"), "no event of this CPU");

	new_machine(NEOVERSE_N1);
	put_pmu("armv8_pmuv3_0", "type=8 cpus=0-3", "event=config:0-15", "");
	g_autoptr(cJSON) unimplemented = measure("core", NULL);
	g_assert_true(cJSON_IsNull(json_get(unimplemented, "bandwidth")));
	put_each("armv8_pmuv3_0", "events", "l2d_cache_refill=event=0x17 l2d_cache_wb=event=0x18");
	g_autoptr(cJSON) unasked = measure("auto", NULL);
	assert_contains(reason_for(unasked, "bandwidth"), "upper bound");
	g_autoptr(cJSON) asked = measure("core", NULL);
	assert_bytes(asked, 64000, 64000, 128000);
}

static void put_resctrl_counts(const char *first, const char *second)
{
	put(first, "fs/resctrl/mon_groups/shumai-exec-%d/mon_data/mon_L3_00/mbm_total_bytes",
	    getpid());
	put(second, "fs/resctrl/mon_groups/shumai-exec-%d/mon_data/mon_L3_01/mbm_total_bytes",
	    getpid());
}

static cJSON *measure_resctrl_until(const char *first, const char *second)
{
	put_resctrl_counts("1000", "50");
	void *meter = prepare("auto", NULL);
	bandwidth_meter.open(meter);
	put_resctrl_counts(first, second);
	bandwidth_meter.close(meter);
	cJSON *run = collect(meter);
	bandwidth_meter.destroy(meter);
	return run;
}

static void resctrl_sums_the_domains_of_a_group_of_its_own(void)
{
	new_machine(INTEL("55"));
	put("", "fs/resctrl/.keep");
	g_autoptr(cJSON) unmounted = measure("resctrl", NULL);
	assert_contains(reason_for(unmounted, "bandwidth"), "mount -t resctrl");

	put("llc_occupancy\nmbm_total_bytes\nmbm_local_bytes",
	    "fs/resctrl/info/L3_MON/mon_features");
	put("", "fs/resctrl/mon_groups/shumai-exec-%d/tasks", getpid());
	g_autofree char *groups = g_build_filename(fake.root, "fs/resctrl/mon_groups", NULL);
	g_autofree char *abandoned = g_strdup_printf("%s/shumai-exec-%d", groups, INT_MAX);
	g_autofree char *foreign = g_strdup_printf("%s/database", groups);
	g_mkdir_with_parents(abandoned, 0700);
	g_mkdir_with_parents(foreign, 0700);
	g_autoptr(cJSON) run = measure_resctrl_until("8000", "550");
	assert_bytes(run, -1, -1, 7500);
	g_assert_cmpstr(json_text(json_get(run, "bandwidth"), "source"), ==, "resctrl");
	g_assert_false(g_file_test(abandoned, G_FILE_TEST_EXISTS));
	g_assert_true(g_file_test(foreign, G_FILE_TEST_EXISTS));
	g_autofree char *path = g_strdup_printf("%s/shumai-exec-%d/tasks", groups, getpid()),
			*tasks = NULL;
	g_assert_true(g_file_get_contents(path, &tasks, NULL, NULL));
	g_assert_cmpstr(tasks, ==, "4242\n");

	g_autoptr(cJSON) lost = measure_resctrl_until("8000", "Unavailable");
	assert_contains(reason_for(lost, "bandwidth"), "Unavailable");
	g_autoptr(cJSON) reset = measure_resctrl_until("10", "550");
	assert_contains(reason_for(reset, "bandwidth"), "reset");
}

int main(int argc, char **argv)
{
	isolated_test_init(&argc, &argv);
	for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++) {
		g_autofree char *path =
			g_strconcat("/bandwidth/controllers/", platforms[i].name, NULL);
		g_test_add_data_func(path, &platforms[i], controllers_are_found_and_encoded);
	}
#define ADD(test) g_test_add_func("/bandwidth/" #test, test)
	ADD(windows_add_up_and_rounds_start_afresh);
	ADD(counters_that_take_turns_are_scaled_and_dead_ones_null);
	ADD(without_a_source_it_is_null_with_the_reason);
	ADD(core_events_stand_in_only_where_they_fit);
	ADD(core_events_fit_beside_the_standard_set_and_the_watchdog);
	ADD(core_events_claim_no_more_than_they_count);
	ADD(resctrl_sums_the_domains_of_a_group_of_its_own);
	return g_test_run();
}
