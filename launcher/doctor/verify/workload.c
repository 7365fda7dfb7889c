#include "doctor/verify/workload.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "doctor/verify/loop.h"
#include "meters/bandwidth/kernels.h"

/* The header's markers would leave their ELF note, and every subcommand would seem to mark. */
#define SHUMAI_AGENT_TYPE_ONLY
#include "preload/shumai.h"

/* Makes read(2) fail. A counter whose page is mapped goes on counting, for user-space reads. */
static void close_perf_descriptors(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		int descriptor = (int)g_ascii_strtoll(name, NULL, 10);
		uint64_t id;
		if (ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0)
			close(descriptor);
	}
}

static void run_marked(const struct shumai_agent *agent, uint64_t iterations, bool user_read)
{
	agent->begin();
	if (user_read)
		close_perf_descriptors();
	known_loop(iterations);
	agent->end();
}

/* Keeps to one last-level cache and to local memory. */
static void stay_on_this_cpu(void)
{
	cpu_set_t own = { 0 };
	CPU_SET(sched_getcpu(), &own);
	sched_setaffinity(0, sizeof own, &own);
}

static bool run_stream(const struct shumai_agent *agent, size_t bytes, GError **error)
{
	const struct kernel_style style = { .streams = 1, .past_caches = true };
	kernel *const *kernels = kernels_for_this_cpu();
	stay_on_this_cpu();
	char *buffer =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buffer == MAP_FAILED)
		return FAIL(error, "cannot map %zu bytes: %s", bytes, g_strerror(errno));
	madvise(buffer, bytes, MADV_HUGEPAGE);
	/* The pages are faulted in, and their dirty lines evicted, before the window. */
	kernels[KERNEL_WRITE](buffer, bytes, style);
	kernels[KERNEL_READ](buffer, bytes, style);

	agent->begin();
	for (int pass = 0; pass < STREAM_WRITES; pass++)
		kernels[KERNEL_WRITE](buffer, bytes, style);
	for (int pass = 0; pass < STREAM_READS; pass++)
		kernels[KERNEL_READ](buffer, bytes, style);
	agent->end();
	munmap(buffer, bytes);
	return true;
}

bool workload_run(const char *name_and_size, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(name_and_size, "=", 2);
	guint64 size;
	if (g_strv_length(parts) != 2 ||
	    !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT64, &size, NULL))
		return FAIL(error, "--workload takes NAME=N, not \"%s\"", name_and_size);
	const char *name = parts[0];
	if (g_str_equal(name, WORKLOAD_PLAIN)) {
		known_loop(size);
		return true;
	}
	const struct shumai_agent *agent = dlsym(RTLD_DEFAULT, "shumai_agent_v1");
	if (!agent)
		return FAIL(error, "the agent was not preloaded into the workload");
	if (g_str_equal(name, WORKLOAD_STREAM) && size % KERNEL_GRAIN == 0)
		return run_stream(agent, size, error);
	if (!g_str_equal(name, WORKLOAD_MARKED) && !g_str_equal(name, WORKLOAD_USER_READ))
		return FAIL(error, "there is no workload \"%s\"", name_and_size);
	run_marked(agent, size, g_str_equal(name, WORKLOAD_USER_READ));
	return true;
}
