/* What -e can count. */
#include <unistd.h>

#include "base/kernel_files.h"
#include "doctor/checkup.h"
#include "perf/events.h"
#include "perf/native.h"
#include "perf/pmu.h"

static void examine_accounting(struct checkup *checkup)
{
	const char *check = "kernel accounting";
	if (access("/proc/self/schedstat", R_OK) == 0)
		checkup_add(checkup, check, STATUS_OK, NULL,
			    "CPU time, faults, context switches and waits for a CPU");
	else
		checkup_add(checkup, check, STATUS_LIMITED, NULL,
			    "the kernel keeps no scheduler statistics (CONFIG_SCHED_INFO)");
}

static bool examine_pmu(struct checkup *checkup)
{
	const char *check = "hardware counters";
	struct event_status cycles = event_status_of("cycles");
	g_autofree char *reason = cycles.reason;
	g_free(cycles.label);
	if (reason) {
		checkup_add_missing(checkup, check, reason, NULL);
		return false;
	}
	g_auto(GStrv) cores = pmu_core_names();
	g_autofree char *names = g_strjoinv(", ", cores);
	int refusal = perf_access_probe(PERF_ACCESS_KERNEL);
	struct refusal why =
		refusal ? perf_refusal(refusal, PERF_ACCESS_KERNEL) : (struct refusal){ 0 };
	checkup_add(checkup, check, refusal ? STATUS_LIMITED : STATUS_OK, why.remedy, "%s, in %s",
		    names, refusal ? "user mode only" : "user and kernel mode");
	g_free(why.cause);
	g_free(why.remedy);
	return true;
}

/* User-space counter reads are set by a sysctl on arm64, and by a root-only sysfs file on x86. */
char *user_reads_remedy(void)
{
	g_auto(GStrv) cores = pmu_core_names();
	g_autofree char *path =
		sysfs_path("bus/event_source/devices/%s/rdpmc", *cores ? *cores : "cpu");
	if (kernel_file_number("/proc/sys/kernel/perf_user_access", 1) == 0)
		return g_strdup("sudo sysctl kernel.perf_user_access=1");
	return kernel_file_number(path, 1) == 0 ? g_strdup_printf("echo 1 | sudo tee %s", path)
						: NULL;
}

static void examine_user_reads(struct checkup *checkup)
{
	g_autofree char *remedy = user_reads_remedy();
	checkup_add(checkup, "user-space reads", remedy ? STATUS_MISSING : STATUS_OK, remedy, "%s",
		    remedy ? "counts of short windows and regions are estimates from some of their "
			     "entries"
			   : "markers read the counters without a system call");
}

static void examine_watchdog(struct checkup *checkup)
{
	if (kernel_file_number("/proc/sys/kernel/nmi_watchdog", 0) > 0)
		checkup_add(
			checkup, "NMI watchdog", STATUS_LIMITED,
			"sudo sysctl kernel.nmi_watchdog=0",
			"it holds one hardware counter, so one event fewer can be counted exactly");
}

static void count_event(const char *name G_GNUC_UNUSED, const char *description G_GNUC_UNUSED,
			void *count)
{
	++*(int *)count;
}

static void examine_vendor_events(struct checkup *checkup)
{
	int count = 0;
	native_events_visit(count_event, &count);
	if (count)
		checkup_add(checkup, "vendor's events", STATUS_OK, NULL,
			    "libpfm4 knows %d for this CPU", count);
	else
		checkup_add(checkup, "vendor's events", STATUS_MISSING, NULL,
			    "libpfm4 is missing, or older than this CPU. Generic names, presets "
			    "and raw codes work");
}

static void examine_tracepoints(struct checkup *checkup)
{
	struct event_status status = event_status_of("sched:sched_switch");
	if (status.reason)
		checkup_add_missing(checkup, "tracepoints", status.reason, NULL);
	else
		checkup_add(checkup, "tracepoints", STATUS_OK, NULL,
			    "such as -e sched:sched_switch");
	g_free(status.label);
	g_free(status.reason);
}

void examine_counters(struct checkup *checkup)
{
	examine_accounting(checkup);
	if (examine_pmu(checkup)) {
		examine_user_reads(checkup);
		examine_watchdog(checkup);
		examine_vendor_events(checkup);
	}
	examine_tracepoints(checkup);
}
