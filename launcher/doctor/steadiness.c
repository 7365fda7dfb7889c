/* What makes repeats differ, or bends a scaling curve. */
#include <math.h>

#include "base/kernel_files.h"
#include "doctor/checkup.h"

#define CPUS "/sys/devices/system/cpu"

/* Of the CPUs, the share that others may keep busy before the load counts as a limit. */
static const double QUIET_SHARE = 0.1;

static void examine_cpus(struct checkup *checkup)
{
	double usable = checkup->machine->usable_cpus;
	double online = checkup->machine->cpu_num;
	if (!(usable < online))
		checkup_add(checkup, "CPUs", STATUS_OK, NULL, "all %g are usable", online);
	else
		checkup_add(checkup, "CPUs", STATUS_LIMITED, NULL, "%g of %g are usable, by %s",
			    usable, online,
			    checkup->machine->cpu_quota <= usable ? "a cgroup's quota"
								  : "this process's affinity");
}

static void examine_governor(struct checkup *checkup)
{
	const char *governor = checkup->machine->governor;
	if (!governor)
		checkup_add(checkup, "governor", STATUS_LIMITED, NULL,
			    "this kernel does not set the clock speed");
	else if (g_str_equal(governor, "performance") || g_str_equal(governor, "userspace"))
		checkup_add(checkup, "governor", STATUS_OK, NULL, "%s", governor);
	else
		checkup_add(checkup, "governor", STATUS_LIMITED,
			    "echo performance | sudo tee " CPUS "/cpu*/cpufreq/scaling_governor",
			    "%s: the clock speed follows the load", governor);
}

/* Reports a CPU feature whose state is 1, 0 or unknown. `remedy` switches the feature off. */
static void examine_switch(struct checkup *checkup, const char *check, double state,
			   const char *effect, const char *remedy)
{
	if (state == 1)
		checkup_add(checkup, check, STATUS_LIMITED, remedy, "on: %s", effect);
	else if (state == 0)
		checkup_add(checkup, check, STATUS_OK, NULL, "off");
}

static void examine_neighbours(struct checkup *checkup)
{
	const char *hypervisor = checkup->machine->virtualization;
	if (hypervisor && !g_str_equal(hypervisor, "none"))
		checkup_add(checkup, "virtual machine", STATUS_LIMITED, NULL,
			    "%s: other guests may share its cores, caches and memory", hypervisor);
	double load = checkup->machine->load.len ? checkup->machine->load.items[0]->value : NAN;
	bool busy = load > fmax(QUIET_SHARE * checkup->machine->cpu_num, 0.5);
	if (!isnan(load))
		checkup_add(checkup, "load", busy ? STATUS_LIMITED : STATUS_OK, NULL,
			    "%.2f over the last minute%s", load,
			    busy ? ": other work competes for the CPUs" : "");
}

void examine_steadiness(struct checkup *checkup)
{
	examine_cpus(checkup);
	examine_governor(checkup);
	examine_switch(checkup, "turbo", checkup->machine->turbo,
		       "fewer threads get a faster clock, which lowers speed-ups",
		       sysfs_exists("devices/system/cpu/intel_pstate/no_turbo")
			       ? "echo 1 | sudo tee " CPUS "/intel_pstate/no_turbo"
			       : "echo 0 | sudo tee " CPUS "/cpufreq/boost");
	examine_switch(checkup, "SMT", checkup->machine->smt,
		       "with more threads than cores, two threads share a core",
		       "echo off | sudo tee " CPUS "/smt/control");
	examine_neighbours(checkup);
}
