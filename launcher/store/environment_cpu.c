#include "store/environment_cpu.h"

#include "base/cgroup.h"
#include "base/kernel_files.h"
#include "base/number_list.h"

#include <math.h>
#include <string.h>

/* Arm processors give their part number, and no name. */
static const struct {
	const char *implementer, *part, *name;
} arm_parts[] = {
	{ "0x41", "0xd03", "Arm Cortex-A53" },	{ "0x41", "0xd08", "Arm Cortex-A72" },
	{ "0x41", "0xd0b", "Arm Cortex-A76" },	{ "0x41", "0xd0c", "Arm Neoverse N1" },
	{ "0x41", "0xd40", "Arm Neoverse V1" }, { "0x41", "0xd49", "Arm Neoverse N2" },
	{ "0x41", "0xd4f", "Arm Neoverse V2" }, { "0x46", "0x001", "Fujitsu A64FX" },
};

static char *model_of(const char *cpuinfo)
{
	g_autofree char *implementer = kernel_field(cpuinfo, "CPU implementer");
	g_autofree char *part = kernel_field(cpuinfo, "CPU part");
	if (!implementer || !part)
		return kernel_field(cpuinfo, "model name");
	for (size_t i = 0; i < G_N_ELEMENTS(arm_parts); i++)
		if (g_str_equal(implementer, arm_parts[i].implementer) &&
		    g_str_equal(part, arm_parts[i].part))
			return g_strdup(arm_parts[i].name);
	return g_strdup_printf("Arm implementer %s, part %s", implementer, part);
}

/* Never NULL: a list that is missing is empty. */
static GArray *cpus_in(const char *list)
{
	GArray *cpus = list ? number_list_parse(list, 0, HIGHEST_CPU, NULL) : NULL;
	return cpus ? cpus : g_array_new(FALSE, FALSE, sizeof(int));
}

static double length_of(const char *folder, const char *name)
{
	g_autofree char *list = kernel_text_in(folder, name);
	g_autoptr(GArray) cpus = cpus_in(list);
	return cpus->len ? (double)cpus->len : NAN;
}

/* The affinity mask may name CPUs that are offline, or that could only be plugged in. */
static GArray *online_among(const char *list, const GArray *online)
{
	g_autofree gboolean *is_online = g_new0(gboolean, HIGHEST_CPU + 1);
	for (size_t i = 0; i < online->len; i++)
		is_online[g_array_index(online, int, i)] = TRUE;
	GArray *cpus = cpus_in(list);
	for (size_t i = cpus->len; online->len && i-- > 0;)
		if (!is_online[g_array_index(cpus, int, i)])
			g_array_remove_index(cpus, i);
	return cpus;
}

/* How many cores or sockets the CPUs lie in, given the file that lists a CPU's siblings. */
static double count_groups(const char *folder, const GArray *cpus, const char *siblings_file)
{
	g_autofree gboolean *counted = g_new0(gboolean, HIGHEST_CPU + 1);
	double groups = 0;
	for (size_t i = 0; i < cpus->len; i++) {
		int cpu = g_array_index(cpus, int, i);
		if (counted[cpu])
			continue;
		g_autofree char *name = g_strdup_printf("cpu%d/topology/%s", cpu, siblings_file);
		g_autofree char *list = kernel_text_in(folder, name);
		g_autoptr(GArray) siblings = cpus_in(list);
		if (!siblings->len)
			return NAN;
		for (size_t j = 0; j < siblings->len; j++)
			counted[g_array_index(siblings, int, j)] = TRUE;
		groups++;
	}
	return groups ? groups : NAN;
}

static void add_caches(struct environment *env, const char *cpu_folder)
{
	for (int index = 0;; index++) {
		g_autofree char *folder = g_strdup_printf("%s/cache/index%d", cpu_folder, index);
		g_autofree char *type = kernel_text_in(folder, "type");
		if (!type)
			break;
		struct cpu_cache *cache = model_append(cpu_cache, &env->caches);
		cache->level = kernel_number_in(folder, "level");
		text_take(&cache->type, g_ascii_strdown(type, -1));
		cache->bytes = kernel_number_in(folder, "size") * 1024;
		cache->line_bytes = kernel_number_in(folder, "coherency_line_size");
		cache->ways = kernel_number_in(folder, "ways_of_associativity");
		cache->shared_by = length_of(folder, "shared_cpu_list");
	}
}

static void add_clock(struct environment *env, const char *folder, const char *cpu_folder,
		      const char *cpuinfo)
{
	g_autofree char *listed = kernel_field(cpuinfo, "cpu MHz");
	double speed = listed ? g_ascii_strtod(listed, NULL)
			      : kernel_number_in(cpu_folder, "cpufreq/scaling_cur_freq") / 1000;
	env->cpu_speed = round(speed);
	env->cpu_max_speed = round(kernel_number_in(cpu_folder, "cpufreq/scaling_max_freq") / 1000);
	text_take(&env->governor, kernel_text_in(cpu_folder, "cpufreq/scaling_governor"));
	text_take(&env->frequency_driver, kernel_text_in(cpu_folder, "cpufreq/scaling_driver"));
	double no_turbo = kernel_number_in(folder, "intel_pstate/no_turbo");
	env->turbo = isnan(no_turbo) ? kernel_number_in(folder, "cpufreq/boost") : 1 - no_turbo;
}

void environment_add_cpu(struct environment *env, const char *root, const char *pid)
{
	g_autofree char *folder = g_strconcat(root, "/sys/devices/system/cpu", NULL);
	g_autofree char *process = g_strconcat(root, "/proc/", pid, NULL);
	g_autofree char *cpuinfo = kernel_text_in(root, "proc/cpuinfo");
	g_autofree char *status = kernel_text_in(process, "status");
	g_autofree char *online_list = kernel_text_in(folder, "online");
	g_autofree char *affinity = kernel_field(status, "Cpus_allowed_list");
	g_autoptr(GArray) online = cpus_in(online_list);
	g_autoptr(GArray) allowed = online_among(affinity ? affinity : online_list, online);
	double quota = cgroup_cpu_limit(root, pid);

	text_take(&env->cpu_model, model_of(cpuinfo));
	text_take(&env->microcode, kernel_field(cpuinfo, "microcode"));
	env->cpu_num = online->len ? online->len : g_get_num_processors();
	text_set(&env->affinity, affinity);
	env->cpu_quota = quota;
	env->usable_cpus = fmin(quota, allowed->len ? (double)allowed->len : NAN);
	env->cores = count_groups(folder, allowed, "thread_siblings_list");
	env->sockets = count_groups(folder, online, "core_siblings_list");
	env->numa_nodes = length_of(root, "sys/devices/system/node/online");
	env->smt = kernel_number_in(folder, "smt/active");

	g_autofree char *first = g_strdup_printf("%s/cpu%d", folder,
						 allowed->len ? g_array_index(allowed, int, 0) : 0);
	add_clock(env, folder, first, cpuinfo);
	add_caches(env, first);
}
