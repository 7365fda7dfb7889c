#include "perf/group.h"

#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf/open.h"
#include "perf/pmu.h"

static bool is_hybrid(const struct cores *cores)
{
	return g_strv_length(cores->pmus) > 1;
}

static int hybrid_pmu_type(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	return (int)(generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type);
}

bool on_same_core_pmu(const struct cores *cores, const struct perf_event_attr *one,
		      const struct perf_event_attr *other)
{
	return !is_hybrid(cores) || hybrid_pmu_type(one) == hybrid_pmu_type(other);
}

static void close_descriptor(void *descriptor)
{
	close(*(int *)descriptor);
}

static bool leader_runs(int leader)
{
	uint64_t value_and_times[3];
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	return read(leader, value_and_times, sizeof value_and_times) > 0 && value_and_times[2] > 0;
}

/* Opens the attrs of one PMU, or all with a `type` of -1, as a group on the calling thread. */
static bool group_fits(const GArray *attrs, int type, bool can_run)
{
	g_autoptr(GArray) group = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(group, close_descriptor);
	for (guint i = 0; i < attrs->len; i++) {
		struct perf_event_attr attr = g_array_index(attrs, struct perf_event_attr, i);
		if (type >= 0 && hybrid_pmu_type(&attr) != type)
			continue;
		attr.disabled = group->len == 0;
		attr.precise_ip = 0;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		int descriptor =
			perf_open(&attr, 0, -1, group->len ? g_array_index(group, int, 0) : -1);
		if (descriptor < 0)
			return false;
		g_array_append_val(group, descriptor);
	}
	return !group->len || !can_run || leader_runs(g_array_index(group, int, 0));
}

/* False if the calling thread's cpuset has no core of that kind. */
static bool move_to_cores_of(const char *pmu)
{
	g_autoptr(GArray) cpus = pmu_core_cpus(pmu);
	cpu_set_t set = { 0 };
	for (guint i = 0; cpus && i < cpus->len; i++)
		CPU_SET(g_array_index(cpus, int, i), &set);
	return sched_setaffinity(0, sizeof set, &set) == 0;
}

bool groups_fit(const struct cores *cores, const GArray *attrs)
{
	if (!is_hybrid(cores))
		return group_fits(attrs, -1, true);
	cpu_set_t original;
	bool may_move = attrs->len && sched_getaffinity(0, sizeof original, &original) == 0;
	bool fit = true;
	for (char **pmu = cores->pmus; *pmu && fit; pmu++)
		fit = group_fits(attrs, pmu_type(*pmu), may_move && move_to_cores_of(*pmu));
	if (may_move)
		sched_setaffinity(0, sizeof original, &original);
	return fit;
}
