/* What flamegraphs need of perf_event. */
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/kernel_files.h"
#include "doctor/checkup.h"
#include "meters/ring_sizes.h"
#include "perf/access.h"

enum {
	DEFAULT_FREQUENCY = 997,
	/* A ring of this size loses no samples of a busy CPU. */
	AMPLE_RING_KIB = 2048,
	/* Each thread needs a few file descriptors, for its counters and its files in /proc. */
	AMPLE_DESCRIPTORS = 4096,
};

static void examine_sandbox(struct checkup *checkup)
{
	const char *container = checkup->machine->container;
	if (container || under_seccomp_filter())
		checkup_add(checkup, "sandbox",
			    perf_access_probe(PERF_ACCESS_USER) ? STATUS_LIMITED : STATUS_OK, NULL,
			    "%s%s, %s seccomp filter", container ? "inside " : "no container",
			    container ? container : "",
			    under_seccomp_filter() ? "under a" : "without a");
}

/* Whether perf_event_open is allowed. If it is not, this adds a finding that says so. */
static bool require_access(struct checkup *checkup, const char *check, enum perf_access access,
			   const char *loss)
{
	int refusal = perf_access_probe(access);
	if (refusal) {
		g_autofree char *reason = refusal_to_text(perf_refusal(refusal, access));
		checkup_add_missing(checkup, check, reason, loss);
	}
	return !refusal;
}

/* Under kptr_restrict, /proc/kallsyms gives every address as 0. */
static bool kernel_symbols_are_readable(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	unsigned long long address = 0;
	char kind = 0;
	while (file && kind != 'T' && kind != 't' &&
	       fscanf(file, "%llx %c%*[^\n]", &address, &kind) == 2)
		continue;
	if (file)
		fclose(file);
	return address != 0;
}

static void examine_kernel_frames(struct checkup *checkup)
{
	const char *check = "kernel frames";
	if (!require_access(checkup, check, PERF_ACCESS_KERNEL, "Kernel time is one row, [kernel]"))
		return;
	if (kernel_symbols_are_readable())
		checkup_add(checkup, check, STATUS_OK, NULL, "sampled and named");
	else
		checkup_add(checkup, check, STATUS_LIMITED,
			    "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
			    "sampled, but /proc/kallsyms hides their names");
}

static void examine_sample_rate(struct checkup *checkup)
{
	long most = kernel_file_number("/proc/sys/kernel/perf_event_max_sample_rate", -1);
	bool enough = most >= DEFAULT_FREQUENCY;
	if (most >= 0)
		checkup_add(checkup, "sample rate", enough ? STATUS_OK : STATUS_LIMITED,
			    enough ? NULL : "sudo sysctl kernel.perf_event_max_sample_rate=100000",
			    "up to %ld a second", most);
}

static void examine_locked_memory(struct checkup *checkup)
{
	const char *check = "locked memory";
	struct locked_memory allowed = locked_memory_allowed();
	if (allowed.of_process == SIZE_MAX) {
		checkup_add(checkup, check, STATUS_OK, NULL, "no limit on the sample buffers");
		return;
	}
	long each = (long)((allowed.of_user + allowed.of_process) / 1024) /
		    sysconf(_SC_NPROCESSORS_ONLN);
	g_autofree char *remedy =
		g_strdup_printf("sudo sysctl kernel.perf_event_mlock_kb=%d", 2 * AMPLE_RING_KIB);
	if (each > AMPLE_RING_KIB)
		checkup_add(checkup, check, STATUS_OK, NULL, "%ld KiB of sample buffer per CPU",
			    each);
	else
		checkup_add(checkup, check, STATUS_LIMITED, remedy,
			    "%ld KiB of sample buffer per CPU; a busy machine may lose samples",
			    each);
}

static void examine_descriptors(struct checkup *checkup)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	bool ample = limit.rlim_max >= AMPLE_DESCRIPTORS;
	checkup_add(checkup, "open files", ample ? STATUS_OK : STATUS_LIMITED,
		    ample ? NULL : MORE_OPEN_FILES, "up to %llu%s",
		    (unsigned long long)limit.rlim_max,
		    ample ? "" : ", which the counters of many threads use up");
}

void examine_sampling(struct checkup *checkup)
{
	examine_sandbox(checkup);
	bool allowed = require_access(checkup, "perf_event", PERF_ACCESS_USER,
				      "The signal sampler is used instead, and CPU time, faults "
				      "and context switches are still counted");
	if (allowed)
		checkup_add(checkup, "perf_event", STATUS_OK, NULL,
			    "kernel.perf_event_paranoid is %ld",
			    kernel_file_number("/proc/sys/kernel/perf_event_paranoid", 0));
	examine_kernel_frames(checkup);
	if (allowed) {
		examine_sample_rate(checkup);
		examine_locked_memory(checkup);
	}
	examine_descriptors(checkup);
}
