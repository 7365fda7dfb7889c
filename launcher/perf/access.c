#include "perf/access.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/kernel_files.h"
#include "base/virtualization.h"
#include "perf/open.h"
#include "perf/pmu.h"

int perf_access_probe(enum perf_access access)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = 1,
		.exclude_kernel = access == PERF_ACCESS_USER,
	};
	int descriptor = perf_open(&attr, 0, -1, -1);
	if (descriptor < 0)
		return errno;
	close(descriptor);
	return 0;
}

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & 1U << capability % 32;
}

bool under_seccomp_filter(void)
{
	return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
}

static struct refusal refusal_of(const char *cause, const char *remedy)
{
	return (struct refusal){ g_strdup(cause), g_strdup(remedy) };
}

static struct refusal seccomp_refusal(void)
{
	const char *container = container_name("");
	const char *remedy = "docker run --cap-add PERFMON ... (or leave the sandbox)";
	if (g_strcmp0(container, "podman") == 0)
		remedy = "podman run --cap-add PERFMON ...";
	else if (g_strcmp0(container, "kubernetes") == 0)
		remedy = "add PERFMON to the container's securityContext.capabilities";
	return refusal_of("a seccomp filter denies perf_event_open", remedy);
}

static struct refusal denial(int error_number, enum perf_access wanted)
{
	/* The kernel's own check answers EACCES; filters mostly answer EPERM. */
	if (error_number == EPERM && under_seccomp_filter())
		return seccomp_refusal();
	long level = kernel_file_number("/proc/sys/kernel/perf_event_paranoid", wanted);
	/* A filter that answers EACCES hides even what the level allows. */
	bool filtered = under_seccomp_filter() && level <= PERF_ACCESS_USER &&
			perf_access_probe(PERF_ACCESS_USER) != 0;
	if (level > wanted && !filtered) {
		const char *container = container_name("");
		return (struct refusal){
			g_strdup_printf("kernel.perf_event_paranoid is %ld", level),
			g_strdup_printf("sudo sysctl kernel.perf_event_paranoid=%d%s", wanted,
					container ? "  # on the host" : ""),
		};
	}
	if (under_seccomp_filter())
		return seccomp_refusal();
	return refusal_of("a security module or kernel lockdown denies perf_event_open", NULL);
}

static struct refusal unsupported_event(void)
{
	g_auto(GStrv) cores = pmu_core_names();
	return refusal_of(*cores ? "this CPU does not count that event" : NO_PMU, NULL);
}

struct refusal perf_refusal(int error_number, enum perf_access wanted)
{
	switch (error_number) {
	case EPERM:
	case EACCES:
		return denial(error_number, wanted);
	case ENOSYS:
		if (under_seccomp_filter())
			return seccomp_refusal();
		return refusal_of("this kernel or sandbox has no perf_event_open", NULL);
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return unsupported_event();
	case EINVAL:
		return refusal_of("the kernel rejects that event on this CPU", NULL);
	case EMFILE:
		return refusal_of("too many files are open", MORE_OPEN_FILES);
	case EBUSY:
		return refusal_of("another program holds the PMU for itself", NULL);
	default:
		return (struct refusal){ g_strdup_printf("perf_event_open failed: %s",
							 g_strerror(error_number)) };
	}
}

char *refusal_to_text(struct refusal refusal)
{
	g_autofree char *cause = refusal.cause;
	g_autofree char *remedy = refusal.remedy;
	return g_strconcat(cause, remedy ? REMEDY_FOLLOWS : NULL, remedy, NULL);
}

char *perf_explain_refusal(int error_number)
{
	return refusal_to_text(perf_refusal(error_number, PERF_ACCESS_USER));
}
