/* The memory controllers' own counters. */
#include <string.h>

#include "base/error.h"
#include "base/pattern.h"
#include "meters/bandwidth/event_sum.h"
#include "perf/access.h"
#include "perf/cpu_kind.h"
#include "perf/pmu.h"

#define WHOLE_SOCKET "includes other processes and devices"

/* The data fabric numbers a channel's event this far from the one before. */
enum {
	CHANNEL_STRIDE = 0x40
};

struct controller {
	const char *pmus; /* a pattern for their whole names */
	int cpus;
	/* For each direction, events that add up, with blanks between them. */
	const char *events[DIRECTION_COUNT];
	double bytes[DIRECTION_COUNT]; /* per count, unless sysfs gives a scale in MiB */
	const char *bias;
	int channels; /* each event is counted once per channel, from `first_event` on */
	int first_event;
	bool approximate;
};

/* The first row that fits is used alone: several of a machine's PMUs see the same traffic. */
static const struct controller controllers[] = {
	{ "uncore_imc_\\d+$",
	  CPU_ANY,
	  { "cas_count_read_sch0 cas_count_read_sch1",
	    "cas_count_write_sch0 cas_count_write_sch1" },
	  { 64, 64 },
	  WHOLE_SOCKET },
	{ "uncore_imc_\\d+$",
	  CPU_GRANITE_RAPIDS | CPU_SIERRA_FOREST,
	  { "event=0x05,umask=0xcf event=0x06,umask=0xcf",
	    "event=0x05,umask=0xf0 event=0x06,umask=0xf0" },
	  { 64, 64 },
	  WHOLE_SOCKET },
	{ "uncore_imc_\\d+$",
	  CPU_ANY,
	  { "cas_count_read", "cas_count_write" },
	  { 64, 64 },
	  WHOLE_SOCKET ", and the reads that complete a partial write" },
	{ "uncore_imc_\\d+$",
	  CPU_SAPPHIRE_RAPIDS,
	  { "event=0x05,umask=0xcf", "event=0x05,umask=0xf0" },
	  { 64, 64 },
	  WHOLE_SOCKET ", and the reads that complete a partial write" },
	{ "uncore_imc$",
	  CPU_ANY,
	  { "data_reads", "data_writes" },
	  { 64, 64 },
	  WHOLE_SOCKET ", graphics too" },
	{ "uncore_imc_free_running(_\\d+)?$",
	  CPU_ANY,
	  { "data_read", "data_write" },
	  { 64, 64 },
	  WHOLE_SOCKET ", graphics too" },
	{ "amd_umc_\\d+$",
	  CPU_ANY,
	  { "event=0x0a,rdwrmask=1", "event=0x0a,rdwrmask=2" },
	  { 64, 64 },
	  WHOLE_SOCKET },
	{ "amd_df$",
	  CPU_ZEN5_SERVER,
	  { "umask=0xffe", "umask=0xfff" },
	  { 64, 64 },
	  WHOLE_SOCKET,
	  12,
	  0x1f },
	{ "amd_df$",
	  CPU_ZEN4_SERVER,
	  { "umask=0x7fe umask=0xbfe", "umask=0x7ff umask=0xbff" },
	  { 64, 64 },
	  "includes other processes, but not devices",
	  12,
	  0x1f },
	{ "amd_df$",
	  CPU_ZEN2 | CPU_ZEN3,
	  { [TRAFFIC_TOTAL] = "umask=0x38" },
	  { [TRAFFIC_TOTAL] = 64 },
	  WHOLE_SOCKET "; approximate, and defined for one NUMA node per socket",
	  8,
	  0x07,
	  .approximate = true },
	{ "nvidia_scf_pmu_\\d+$",
	  CPU_ANY,
	  { "cmem_rd_data", "cmem_wr_total_bytes" },
	  { 32, 1 },
	  WHOLE_SOCKET "; CPU memory only" },
	{ "ali_drw_[0-9a-f]+$", CPU_ANY, { "hif_rd", "hif_wr hif_rmw" }, { 64, 64 }, WHOLE_SOCKET },
	{ "hisi_sccl\\d+_ddrc\\d+(_\\d+)?$",
	  CPU_ANY,
	  { "flux_rd", "flux_wr" },
	  { 32, 32 },
	  WHOLE_SOCKET "; assumes 32 bytes per transfer",
	  .approximate = true },
	{ "arm_cmn_\\d+$",
	  CPU_ANY,
	  { [TRAFFIC_TOTAL] = "hnf_mc_reqs" },
	  { [TRAFFIC_TOTAL] = 64 },
	  WHOLE_SOCKET "; assumes 64 bytes per request to memory",
	  .approximate = true },
};

struct encoded_event {
	const char *pmu;
	enum direction direction;
	double bytes;
	struct perf_event_attr attr;
};

static bool encode_event(const struct controller *row, struct encoded_event event,
			 const char *terms, GArray *encoded)
{
	for (int channel = 0; channel < MAX(row->channels, 1); channel++) {
		g_autofree char *all =
			row->channels ? g_strdup_printf("event=%d,%s",
							row->first_event + channel * CHANNEL_STRIDE,
							terms)
				      : g_strdup(terms);
		double scale;
		g_autofree char *unit = NULL;
		if (!pmu_encode(event.pmu, all, &event.attr, &scale, &unit, NULL))
			return false;
		event.bytes = g_strcmp0(unit, "MiB") == 0 ? scale * (1 << 20)
							  : row->bytes[event.direction];
		g_array_append_val(encoded, event);
	}
	return true;
}

/* NULL unless the PMU has all the row's events. */
static GArray *encode_pmu(const struct controller *row, const char *pmu)
{
	g_autoptr(GArray) encoded = g_array_new(false, false, sizeof(struct encoded_event));
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		g_auto(GStrv) events =
			g_strsplit(row->events[direction] ? row->events[direction] : "", " ", -1);
		for (char **terms = events; *terms; terms++) {
			if (!encode_event(row, (struct encoded_event){ pmu, direction }, *terms,
					  encoded))
				return NULL;
		}
	}
	return g_steal_pointer(&encoded);
}

/* On exactly the CPUs that the PMU names: any other is redirected to them, and counts again. */
static bool open_event(struct event_sum *event_sum, const struct encoded_event *event,
		       GError **error)
{
	g_autoptr(GArray) cpus = pmu_socket_cpus(event->pmu);
	if (!cpus)
		return FAIL(error, "%s names no CPU to count on", event->pmu);
	for (guint i = 0; i < cpus->len; i++) {
		event_sum_add(event_sum, event->direction, event->bytes);
		int refusal =
			event_sum_open(event_sum, &event->attr, -1, g_array_index(cpus, int, i));
		if (refusal) {
			g_autofree char *reason =
				refusal_to_text(perf_refusal(refusal, PERF_ACCESS_MACHINE));
			return FAIL(error, "%s", reason);
		}
	}
	return true;
}

static bool open_pmu(struct event_sum *event_sum, const struct controller *row, const char *pmu,
		     GError **error)
{
	g_autoptr(GArray) events = encode_pmu(row, pmu);
	if (!events)
		return FAIL(error, "%s lacks events that the other controllers have", pmu);
	for (guint i = 0; i < events->len; i++) {
		if (!open_event(event_sum, &g_array_index(events, struct encoded_event, i), error))
			return false;
	}
	return true;
}

/* The PMUs of this row, if the first of them has its events; otherwise none. */
static GPtrArray *pmus_of(const struct controller *row, char **pmus)
{
	GPtrArray *found = g_ptr_array_new();
	g_autofree char *anchored = g_strconcat("^", row->pmus, NULL);
	size_t literal = strcspn(row->pmus, "\\[($");
	for (; *pmus; pmus++) {
		/* Most machines have none, and are spared compiling the pattern. */
		if (strncmp(*pmus, row->pmus, literal) == 0 && pattern_matches(anchored, *pmus))
			g_ptr_array_add(found, *pmus);
	}
	g_autoptr(GArray) events = found->len ? encode_pmu(row, found->pdata[0]) : NULL;
	if (!events)
		g_ptr_array_set_size(found, 0);
	return found;
}

static void explain_absence(enum cpu_kind kind, GError **error)
{
	g_auto(GStrv) cores = pmu_core_names();
	const char *driver = kind & CPU_ZEN	? "amd-uncore"
			     : kind & CPU_INTEL ? "intel-uncore"
						: NULL;
	if (*cores && driver)
		(void)FAIL(
			error,
			"the kernel shows no memory controller that we know: this is a guest, or "
			"the driver is not loaded" REMEDY_FOLLOWS "sudo modprobe %s",
			driver);
	else
		(void)ABSENT(error, "the kernel shows no memory controller that we know");
}

static void *start(const struct meter_context *context G_GNUC_UNUSED, bool asked G_GNUC_UNUSED,
		   GError **error)
{
	g_auto(GStrv) all = pmu_names();
	enum cpu_kind kind = cpu_kind_detect();
	for (const struct controller *row = controllers;
	     row < controllers + G_N_ELEMENTS(controllers); row++) {
		g_autoptr(GPtrArray) pmus = row->cpus & kind ? pmus_of(row, all) : NULL;
		if (!pmus || !pmus->len)
			continue;
		g_autoptr(Tally) event_sum = event_sum_new(row->bias, row->approximate);
		for (guint i = 0; i < pmus->len; i++) {
			if (!open_pmu(event_sum, row, pmus->pdata[i], error))
				return NULL;
		}
		return g_steal_pointer(&event_sum);
	}
	explain_absence(kind, error);
	return NULL;
}

const struct bandwidth_source uncore_source = {
	.kind = BANDWIDTH_UNCORE,
	.whole_socket = true,
	.start = start,
	.read = event_sum_read,
	.take = event_sum_take,
	.stop = event_sum_free,
};
