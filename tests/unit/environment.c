/* The machine's description, from /proc and /sys trees made for each case. */
#include "base/cgroup.h"
#include "store/environment_machine.h"
#include "synthetic.h"

#include <math.h>

#define CPU "sys/devices/system/cpu/"

static void put(const char *path, const char *text)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_mkdir_with_parents(folder, 0700);
	g_assert_true(
		g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Two sockets of two cores; CPU n and n + 4 share a core. */
static void put_topology(void)
{
	put(CPU "online", "0-7\n");
	put(CPU "smt/active", "1\n");
	for (int cpu = 0; cpu < 8; cpu++) {
		g_autofree char *threads =
			g_strdup_printf(CPU "cpu%d/topology/thread_siblings_list", cpu);
		g_autofree char *cores =
			g_strdup_printf(CPU "cpu%d/topology/core_siblings_list", cpu);
		g_autofree char *siblings = g_strdup_printf("%d,%d\n", cpu % 4, cpu % 4 + 4);
		put(threads, siblings);
		put(cores, cpu % 4 < 2 ? "0-1,4-5\n" : "2-3,6-7\n");
	}
}

static void server(void)
{
	put_topology();
	put("proc/cpuinfo",
	    "model\t\t: 85\nmodel name\t: Some CPU\ncpu MHz\t\t: 2893.7\nflags\t: fpu\n");
	put("proc/self/status", "Cpus_allowed:\t26\nCpus_allowed_list:\t1-2,5,8-63\n");
	put("proc/meminfo", "MemTotal:  2048 kB\nHugePages_Total:  3\n");
	put("etc/os-release", "NAME=x\nPRETTY_NAME=\"Some OS 1\"\n");
	put("sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n");
	put(CPU "intel_pstate/no_turbo", "1\n");
	put(CPU "cpu1/cpufreq/scaling_governor", "powersave\n");
	put(CPU "cpu1/cache/index0/type", "Data\n");
	put(CPU "cpu1/cache/index0/size", "48K\n");
	put(CPU "cpu1/cache/index0/shared_cpu_list", "1,5\n");

	g_autoptr(Environment) env = environment_read_machine(".", "self");
	g_assert_cmpstr(env->cpu_model, ==, "Some CPU");
	g_assert_cmpstr(env->os, ==, "Some OS 1");
	g_assert_cmpstr(env->governor, ==, "powersave");
	g_assert_cmpstr(env->virtualization, ==, "none");
	g_assert_cmpstr(env->transparent_huge_pages, ==, "madvise");
	g_assert_cmpfloat(env->cpu_speed, ==, 2894);
	g_assert_cmpfloat(env->cpu_num, ==, 8);
	g_assert_cmpfloat(env->usable_cpus, ==, 3);
	g_assert_cmpfloat(env->cores, ==, 2);
	g_assert_cmpfloat(env->sockets, ==, 2);
	g_assert_cmpfloat(env->memory, ==, 2 << 20);
	g_assert_cmpfloat(env->huge_pages, ==, 3);
	g_assert_cmpfloat(env->smt, ==, 1);
	g_assert_cmpfloat(env->turbo, ==, 0);
	const struct cpu_cache *cache = env->caches.items[0];
	g_assert_cmpstr(cache->type, ==, "data");
	g_assert_cmpfloat(cache->bytes, ==, 48 << 10);
	g_assert_cmpfloat(cache->shared_by, ==, 2);
}

static void arm(void)
{
	put("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n");
	put(CPU "cpu0/cpufreq/scaling_cur_freq", "2600000\n");
	put(CPU "cpufreq/boost", "1\n");

	g_autoptr(Environment) env = environment_read_machine(".", "self");
	g_assert_cmpstr(env->cpu_model, ==, "Arm Neoverse V1");
	g_assert_cmpfloat(env->cpu_speed, ==, 2600);
	g_assert_cmpfloat(env->turbo, ==, 1);
	g_assert_null(env->virtualization);
}

static void unknown_is_null(void)
{
	g_autoptr(Environment) env = environment_read_machine(".", "self");
	static const char *const keys[] = { "cpu_model", "cpu_speed",	"governor", "turbo", "smt",
					    "cores",	 "usable_cpus", "memory",   "os" };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		const struct model_field *field = type_field(environment_type(), keys[i]);
		g_assert_false(field_is_set(field, field_in(field, env)));
		g_assert_nonnull(reason_text(&env->unavailable, keys[i]));
	}
}

static void cgroup_v2(void)
{
	put_topology();
	put("proc/self/cgroup", "0::/outer/inner\n");
	put("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
	put("sys/fs/cgroup/outer/inner/memory.max", "max\n");
	g_assert_true(isnan(cgroup_cpu_limit(".", "self")));
	g_assert_true(isnan(cgroup_memory_limit(".", "self")));

	put("sys/fs/cgroup/outer/cpu.max", "150000 100000\n");
	put("sys/fs/cgroup/outer/memory.max", "4096\n");
	g_autoptr(Environment) env = environment_read_machine(".", "self");
	g_assert_cmpfloat(env->usable_cpus, ==, 1.5);
	g_assert_cmpfloat(env->memory_limit, ==, 4096);
}

static void cgroup_v1_in_container(void)
{
	put("proc/self/cgroup",
	    "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n");
	put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
	put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
	g_assert_true(isnan(cgroup_cpu_limit(".", "self")));
	g_assert_true(isnan(cgroup_memory_limit(".", "self")));

	put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
	g_assert_cmpfloat(cgroup_cpu_limit(".", "self"), ==, 0.5);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("environment", server);
	ADD_TEST("environment", arm);
	ADD_TEST("environment", unknown_is_null);
	ADD_TEST("environment", cgroup_v2);
	ADD_TEST("environment", cgroup_v1_in_container);
	return g_test_run();
}
