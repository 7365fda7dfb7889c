#include "target/cpu_use.h"

#include <sched.h>
#include <unistd.h>

#include "base/kernel_files.h"
#include "base/number_list.h"
#include "target/proc.h"

typedef cpu_set_t cpu_mask[(HIGHEST_CPU + 1) / CPU_SETSIZE];

static bool read_list(const char *path, cpu_mask mask)
{
	g_autofree char *text = kernel_file_read(path);
	g_autoptr(GArray) cpus = text ? number_list_parse(text, 0, HIGHEST_CPU, NULL) : NULL;
	for (guint i = 0; cpus && i < cpus->len; i++)
		CPU_SET_S(g_array_index(cpus, int, i), sizeof(cpu_mask), mask);
	return cpus != NULL;
}

/* From cgroup v2 or v1. */
static bool read_cpuset(pid_t pid, cpu_mask mask)
{
	g_autofree char *file = g_strdup_printf("/proc/%d/cpuset", pid);
	g_autofree char *group = kernel_file_read(file);
	if (!group)
		return false;
	g_autofree char *v2 = g_strdup_printf("/sys/fs/cgroup%s/cpuset.cpus.effective", group);
	g_autofree char *v1 =
		g_strdup_printf("/sys/fs/cgroup/cpuset%s/cpuset.effective_cpus", group);
	return read_list(v2, mask) || read_list(v1, mask);
}

static void add_affinity(pid_t tid, cpu_mask mask)
{
	cpu_mask own;
	if (sched_getaffinity(tid, sizeof own, own) == 0)
		CPU_OR_S(sizeof own, mask, mask, own);
}

static void read_affinities(pid_t pid, cpu_mask mask)
{
	g_autoptr(GArray) family = proc_tree(pid);
	for (guint i = 0; i < family->len; i++) {
		g_autoptr(GArray) tids = proc_threads(g_array_index(family, pid_t, i));
		for (guint j = 0; j < tids->len; j++)
			add_affinity(g_array_index(tids, pid_t, j), mask);
	}
	if (!CPU_COUNT_S(sizeof(cpu_mask), mask))
		add_affinity(0, mask);
}

GArray *cpu_use_of(pid_t pid)
{
	cpu_mask affinity = { 0 }, cpuset = { 0 }, online = { 0 };
	read_affinities(pid, affinity);
	bool has_cpuset = read_cpuset(pid, cpuset);
	long assumed_online = read_list("/sys/devices/system/cpu/online", online)
				      ? 0
				      : sysconf(_SC_NPROCESSORS_CONF);
	GArray *cpus = g_array_new(false, false, sizeof(struct online_cpu));
	for (int number = 0; number <= HIGHEST_CPU; number++) {
		struct online_cpu cpu = { number, CPU_ONLINE };
		if (CPU_ISSET_S(number, sizeof affinity, affinity))
			cpu.use = CPU_IN_AFFINITY;
		else if (number >= assumed_online && !CPU_ISSET_S(number, sizeof online, online))
			continue;
		else if (!has_cpuset || CPU_ISSET_S(number, sizeof cpuset, cpuset))
			cpu.use = CPU_IN_CPUSET;
		g_array_append_val(cpus, cpu);
	}
	return cpus;
}
