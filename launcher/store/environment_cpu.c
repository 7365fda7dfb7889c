#include "base/number_list.h"
#include "store/environment_parts.h"

#include <math.h>
#include <string.h>

static const char no_cpufreq[] = "the kernel does not control the clock speed here";
static const char no_topology[] = "/sys/devices/system/cpu does not say";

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
	g_autofree char *implementer = fact_field(cpuinfo, "CPU implementer");
	g_autofree char *part = fact_field(cpuinfo, "CPU part");
	if (!implementer || !part)
		return fact_field(cpuinfo, "model name");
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
	g_autofree char *list = fact_text(folder, name);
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

/* How many cores or sockets the CPUs lie in, given the file that lists a CPU's fellows. */
static double count_groups(const char *folder, const GArray *cpus, const char *fellows_file)
{
	g_autofree gboolean *counted = g_new0(gboolean, HIGHEST_CPU + 1);
	double groups = 0;
	for (size_t i = 0; i < cpus->len; i++) {
		int cpu = g_array_index(cpus, int, i);
		if (counted[cpu])
			continue;
		g_autofree char *name = g_strdup_printf("cpu%d/topology/%s", cpu, fellows_file);
		g_autofree char *list = fact_text(folder, name);
		g_autoptr(GArray) fellows = cpus_in(list);
		if (!fellows->len)
			return NAN;
		for (size_t j = 0; j < fellows->len; j++)
			counted[g_array_index(fellows, int, j)] = TRUE;
		groups++;
	}
	return groups ? groups : NAN;
}

static void add_caches(cJSON *env, const char *cpu_folder)
{
	cJSON *caches = json_array(env, "caches");
	for (int index = 0;; index++) {
		g_autofree char *folder = g_strdup_printf("%s/cache/index%d", cpu_folder, index);
		g_autofree char *type = fact_text(folder, "type");
		if (!type)
			break;
		cJSON *cache = cJSON_CreateObject();
		g_autofree char *lower = g_ascii_strdown(type, -1);
		json_set_number(cache, "level", fact_number(folder, "level"));
		json_set_text(cache, "type", lower);
		json_set_number(cache, "bytes", fact_number(folder, "size") * 1024);
		json_set_number(cache, "line_bytes", fact_number(folder, "coherency_line_size"));
		json_set_number(cache, "ways", fact_number(folder, "ways_of_associativity"));
		json_set_number(cache, "shared_by", length_of(folder, "shared_cpu_list"));
		cJSON_AddItemToArray(caches, cache);
	}
}

static void set_switch(cJSON *env, const char *key, double state, const char *reason)
{
	if (isnan(state))
		fact_set_number(env, key, NAN, reason);
	else
		json_set(env, key, cJSON_CreateBool(state != 0));
}

static void add_clock(cJSON *env, const char *folder, const char *cpu_folder, const char *cpuinfo)
{
	g_autofree char *listed = fact_field(cpuinfo, "cpu MHz");
	double speed = listed ? g_ascii_strtod(listed, NULL)
			      : fact_number(cpu_folder, "cpufreq/scaling_cur_freq") / 1000;
	fact_set_number(env, "cpu_speed", round(speed), no_cpufreq);
	fact_set_number(env, "cpu_max_speed",
			round(fact_number(cpu_folder, "cpufreq/scaling_max_freq") / 1000),
			no_cpufreq);
	fact_take_text(env, "governor", fact_text(cpu_folder, "cpufreq/scaling_governor"),
		       no_cpufreq);
	fact_take_text(env, "frequency_driver", fact_text(cpu_folder, "cpufreq/scaling_driver"),
		       no_cpufreq);
	double no_turbo = fact_number(folder, "intel_pstate/no_turbo");
	set_switch(env, "turbo",
		   isnan(no_turbo) ? fact_number(folder, "cpufreq/boost") : 1 - no_turbo,
		   no_cpufreq);
}

void environment_add_cpu(cJSON *env, const char *root, const char *pid)
{
	g_autofree char *folder = g_strconcat(root, "/sys/devices/system/cpu", NULL);
	g_autofree char *process = g_strconcat(root, "/proc/", pid, NULL);
	g_autofree char *cpuinfo = fact_text(root, "proc/cpuinfo");
	g_autofree char *status = fact_text(process, "status");
	g_autofree char *online_list = fact_text(folder, "online");
	g_autofree char *affinity = fact_field(status, "Cpus_allowed_list");
	g_autoptr(GArray) online = cpus_in(online_list);
	g_autoptr(GArray) allowed = online_among(affinity ? affinity : online_list, online);
	double quota = cgroup_cpu_limit(root, pid);

	fact_take_text(env, "cpu_model", model_of(cpuinfo), "/proc/cpuinfo names none");
	fact_take_text(env, "microcode", fact_field(cpuinfo, "microcode"),
		       "/proc/cpuinfo names none");
	json_set_number(env, "cpu_num", online->len ? online->len : g_get_num_processors());
	json_set_text(env, "affinity", affinity);
	json_set_number(env, "cpu_quota", quota);
	fact_set_number(env, "usable_cpus", fmin(quota, allowed->len ? (double)allowed->len : NAN),
			no_topology);
	fact_set_number(env, "cores", count_groups(folder, allowed, "thread_siblings_list"),
			no_topology);
	fact_set_number(env, "sockets", count_groups(folder, online, "core_siblings_list"),
			no_topology);
	fact_set_number(env, "numa_nodes", length_of(root, "sys/devices/system/node/online"),
			"the kernel has no NUMA support");
	set_switch(env, "smt", fact_number(folder, "smt/active"), no_topology);

	g_autofree char *first = g_strdup_printf("%s/cpu%d", folder,
						 allowed->len ? g_array_index(allowed, int, 0) : 0);
	add_clock(env, folder, first, cpuinfo);
	add_caches(env, first);
}
