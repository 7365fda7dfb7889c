#include "store/environment_machine.h"

#include "base/cgroup.h"
#include "base/kernel_files.h"
#include "base/virtualization.h"
#include "store/environment_cpu.h"

#include <gnu/libc-version.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>

/* Why each of these members is null, if it is. */
static const struct {
	const char *text, *members[6];
} reasons[] = {
	{ "/etc/os-release names none", { "os" } },
	{ "there is no sign of a hypervisor, but on this architecture one need not show",
	  { "virtualization" } },
	{ "/sys does not say", { "clocksource" } },
	{ "the kernel has no perf events", { "perf_event_paranoid" } },
	{ "/proc/sys does not say", { "randomize_va_space" } },
	{ "/proc/meminfo does not say",
	  { "memory", "memory_available", "swap", "huge_pages", "huge_page_bytes" } },
	{ "the kernel has none", { "transparent_huge_pages" } },
	{ "/proc/cpuinfo names none", { "cpu_model", "microcode" } },
	{ "/sys/devices/system/cpu does not say", { "usable_cpus", "cores", "sockets", "smt" } },
	{ "the kernel has no NUMA support", { "numa_nodes" } },
	{ "the kernel does not control the clock speed here",
	  { "cpu_speed", "cpu_max_speed", "governor", "frequency_driver", "turbo" } },
};

static void explain_nulls(struct environment *env)
{
	for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
		for (const char *const *name = reasons[i].members; *name; name++) {
			const struct model_field *field = type_field(environment_type(), *name);
			if (!field_is_set(field, field_in(field, env)))
				reason_set(&env->unavailable, *name, REASON_UNSUPPORTED,
					   reasons[i].text);
		}
}

static char *distribution(const char *root)
{
	g_autofree char *release = kernel_text_in(root, "etc/os-release");
	g_autofree char *quoted = kernel_field(release, "PRETTY_NAME");
	return quoted ? g_shell_unquote(quoted, NULL) : NULL;
}

static double meminfo_number(const char *meminfo, const char *key)
{
	g_autofree char *value = kernel_field(meminfo, key);
	return value ? g_ascii_strtod(value, NULL) * (g_str_has_suffix(value, "kB") ? 1024 : 1)
		     : NAN;
}

/* Of "always [madvise] never", the one in brackets. */
static char *chosen_mode(const char *root, const char *file)
{
	g_autofree char *modes = kernel_text_in(root, file);
	const char *open = modes ? strchr(modes, '[') : NULL;
	return open ? g_strndup(open + 1, strcspn(open + 1, "]")) : NULL;
}

static void add_memory(struct environment *env, const char *root, const char *pid)
{
	g_autofree char *meminfo = kernel_text_in(root, "proc/meminfo");
	env->memory = meminfo_number(meminfo, "MemTotal");
	env->memory_available = meminfo_number(meminfo, "MemAvailable");
	env->memory_limit = cgroup_memory_limit(root, pid);
	env->swap = meminfo_number(meminfo, "SwapTotal");
	env->huge_pages = meminfo_number(meminfo, "HugePages_Total");
	env->huge_page_bytes = meminfo_number(meminfo, "Hugepagesize");
	text_take(&env->transparent_huge_pages,
		  chosen_mode(root, "sys/kernel/mm/transparent_hugepage/enabled"));
}

static void add_load(struct environment *env, const char *root)
{
	g_autofree char *averages = kernel_text_in(root, "proc/loadavg");
	char *cursor = averages;
	for (int i = 0; averages && i < 3; i++)
		numbers_add(&env->load, g_ascii_strtod(cursor, &cursor));
}

struct environment *environment_read_machine(const char *root, const char *pid)
{
	struct environment *env = model_new(environment);
	struct utsname kernel;
	uname(&kernel);
	text_set(&env->os_release, kernel.release);
	text_set(&env->kernel_build, kernel.version);
	text_take(&env->os, distribution(root));
	text_set(&env->glibc, gnu_get_libc_version());
	text_set(&env->architecture, kernel.machine);
	text_set(&env->hostname, kernel.nodename);
	text_set(&env->virtualization, hypervisor_name(root));
	text_set(&env->container, container_name(root));
	text_take(&env->clocksource,
		  kernel_text_in(
			  root, "sys/devices/system/clocksource/clocksource0/current_clocksource"));
	env->perf_event_paranoid = kernel_number_in(root, "proc/sys/kernel/perf_event_paranoid");
	env->randomize_va_space = kernel_number_in(root, "proc/sys/kernel/randomize_va_space");
	add_memory(env, root, pid);
	add_load(env, root);
	environment_add_cpu(env, root, pid);
	text_set(&env->shumai_version, SHUMAI_VERSION);
	explain_nulls(env);
	return env;
}
