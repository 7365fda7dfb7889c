#include "store/environment_parts.h"

#include <gnu/libc-version.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>

/* A file that gives a hypervisor or container away, by holding this text. The first one counts. */
struct sign {
	const char *file, *text, *name;
};

static const struct sign hypervisor_signs[] = {
	{ "sys/hypervisor/type", "xen", "xen" },
	{ "sys/devices/system/clocksource/clocksource0/available_clocksource", "kvm", "kvm" },
	{ "sys/devices/system/clocksource/clocksource0/available_clocksource", "hyperv",
	  "hyper-v" },
	{ "sys/class/dmi/id/sys_vendor", "VMware", "vmware" },
	{ "sys/class/dmi/id/sys_vendor", "QEMU", "qemu" },
	{ "sys/firmware/devicetree/base/compatible", "dummy-virt", "qemu" },
	{ "proc/cpuinfo", " hypervisor", "unknown hypervisor" },
	/* Only x86 has this line, and there every hypervisor sets the flag above. */
	{ "proc/cpuinfo", "\nflags", "none" },
	{ NULL },
};

static const struct sign container_signs[] = {
	{ "proc/self/cgroup", "kubepods", "kubernetes" },
	{ ".dockerenv", "", "docker" },
	{ "run/.containerenv", "", "podman" },
	{ ".singularity.d/runscript", "", "apptainer" },
	{ "run/systemd/container", "lxc", "lxc" },
	{ "run/systemd/container", "nspawn", "systemd-nspawn" },
	{ NULL },
};

static char *first_sign(const char *root, const struct sign *signs)
{
	for (; signs->file; signs++) {
		g_autofree char *text = fact_text(root, signs->file);
		if (text && strstr(text, signs->text))
			return g_strdup(signs->name);
	}
	return NULL;
}

static char *distribution(const char *root)
{
	g_autofree char *release = fact_text(root, "etc/os-release");
	g_autofree char *quoted = fact_field(release, "PRETTY_NAME");
	return quoted ? g_shell_unquote(quoted, NULL) : NULL;
}

static double meminfo_number(const char *meminfo, const char *key)
{
	g_autofree char *value = fact_field(meminfo, key);
	return value ? g_ascii_strtod(value, NULL) * (g_str_has_suffix(value, "kB") ? 1024 : 1)
		     : NAN;
}

/* Of "always [madvise] never", the one in brackets. */
static char *chosen_mode(const char *root, const char *file)
{
	g_autofree char *modes = fact_text(root, file);
	const char *open = modes ? strchr(modes, '[') : NULL;
	return open ? g_strndup(open + 1, strcspn(open + 1, "]")) : NULL;
}

static void add_memory(cJSON *env, const char *root, const char *pid)
{
	static const char missing[] = "/proc/meminfo does not say";
	g_autofree char *meminfo = fact_text(root, "proc/meminfo");
	fact_set_number(env, "memory", meminfo_number(meminfo, "MemTotal"), missing);
	fact_set_number(env, "memory_available", meminfo_number(meminfo, "MemAvailable"), missing);
	json_set_number(env, "memory_limit", cgroup_memory_limit(root, pid));
	fact_set_number(env, "swap", meminfo_number(meminfo, "SwapTotal"), missing);
	fact_set_number(env, "huge_pages", meminfo_number(meminfo, "HugePages_Total"), missing);
	fact_set_number(env, "huge_page_bytes", meminfo_number(meminfo, "Hugepagesize"), missing);
	fact_take_text(env, "transparent_huge_pages",
		       chosen_mode(root, "sys/kernel/mm/transparent_hugepage/enabled"),
		       "the kernel has none");
}

static void add_load(cJSON *env, const char *root)
{
	g_autofree char *averages = fact_text(root, "proc/loadavg");
	cJSON *load = json_array(env, "load");
	char *cursor = averages;
	for (int i = 0; averages && i < 3; i++)
		cJSON_AddItemToArray(load, cJSON_CreateNumber(g_ascii_strtod(cursor, &cursor)));
}

void environment_add_system(cJSON *env, const char *root, const char *pid)
{
	struct utsname kernel;
	uname(&kernel);
	json_set_text(env, "os_release", kernel.release);
	json_set_text(env, "kernel_build", kernel.version);
	fact_take_text(env, "os", distribution(root), "/etc/os-release names none");
	json_set_text(env, "glibc", gnu_get_libc_version());
	json_set_text(env, "architecture", kernel.machine);
	json_set_text(env, "hostname", kernel.nodename);
	fact_take_text(
		env, "virtualization", first_sign(root, hypervisor_signs),
		"there is no sign of a hypervisor, but on this architecture one need not show");
	g_autofree char *container = first_sign(root, container_signs);
	json_set_text(env, "container", container);
	fact_take_text(
		env, "clocksource",
		fact_text(root, "sys/devices/system/clocksource/clocksource0/current_clocksource"),
		"/sys does not say");
	fact_set_number(env, "perf_event_paranoid",
			fact_number(root, "proc/sys/kernel/perf_event_paranoid"),
			"the kernel has no perf events");
	fact_set_number(env, "randomize_va_space",
			fact_number(root, "proc/sys/kernel/randomize_va_space"),
			"/proc/sys does not say");
	add_memory(env, root, pid);
	add_load(env, root);
}
