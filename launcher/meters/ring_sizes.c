#include "meters/ring_sizes.h"

#include <linux/capability.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/kernel_files.h"
#include "perf/access.h"

enum {
	/* The most that is locked on one machine, unless that would make rings less than modest. */
	ALL_RINGS = 512 << 20,
	MODEST_RING = 128 << 10,
	/* The most that one launcher locks for CPUs that the target may never use. */
	ALL_SPARE_RINGS = 64 << 20,
};

struct locked_memory locked_memory_allowed(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	bool exempt = has_capability(CAP_IPC_LOCK) ||
		      kernel_file_number("/proc/sys/kernel/perf_event_paranoid", 0) < 0;
	size_t per_cpu = kernel_file_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * 1024;
	return (struct locked_memory){ per_cpu * sysconf(_SC_NPROCESSORS_ONLN),
				       exempt ? SIZE_MAX : limit.rlim_cur };
}

/* Each ring has a page for its header. */
static size_t cost(unsigned rings, size_t size)
{
	return size ? rings * (size + getpagesize()) : 0;
}

size_t rings_budget(struct locked_memory allowed, const unsigned cpus[CPU_USES], unsigned ranks)
{
	double usable = cpus[CPU_IN_AFFINITY] + cpus[CPU_IN_CPUSET];
	/* Other jobs have the CPUs outside the cpuset, and the memory that goes with them. */
	double share = MIN(1.0 / ranks, usable / (usable + cpus[CPU_ONLINE]));
	double of_user = (double)allowed.of_user * share, own = (double)allowed.of_process;
	double most = MAX(ALL_RINGS * share, (double)cost(cpus[CPU_IN_AFFINITY], MODEST_RING));
	/* A rank that counted on both would have its own part charged to the others' shares. */
	return (size_t)MIN(ranks > 1 ? MAX(of_user, own) : of_user + own, most);
}

static size_t largest_within(size_t budget, unsigned rings, size_t size)
{
	while (cost(rings, size) > budget)
		size /= 2;
	return size >= (size_t)getpagesize() ? size : 0;
}

/*
 * Half of the budget at most is set aside for CPUs outside the affinity. A page is enough for the
 * records of mappings and threads, so that is all that a CPU outside the cpuset gets.
 */
struct ring_sizes rings_share_out(size_t budget, const unsigned cpus[CPU_USES], size_t wanted)
{
	unsigned used = cpus[CPU_IN_AFFINITY], spare = cpus[CPU_IN_CPUSET];
	struct ring_sizes sizes = { 0 };
	sizes.of[CPU_ONLINE] = largest_within(budget / 2, spare + cpus[CPU_ONLINE], getpagesize());
	size_t left = budget - cost(cpus[CPU_ONLINE], sizes.of[CPU_ONLINE]);

	size_t even = largest_within(left, used + spare, wanted);
	size_t aside = cost(spare, largest_within(MIN(left / 2, ALL_SPARE_RINGS), spare, even));
	sizes.of[CPU_IN_AFFINITY] = largest_within(left - aside, used, wanted);
	left -= cost(used, sizes.of[CPU_IN_AFFINITY]);

	sizes.of[CPU_IN_CPUSET] =
		largest_within(MIN(left, ALL_SPARE_RINGS), spare, sizes.of[CPU_IN_AFFINITY]);
	sizes.total = budget - left + cost(spare, sizes.of[CPU_IN_CPUSET]);
	return sizes;
}
