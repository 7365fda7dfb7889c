#include "base/virtualization.h"

#include "base/kernel_files.h"

/* If the file holds the text, we run under the named hypervisor or container. */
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

static const char *first_sign(const char *root, const struct sign *signs)
{
	for (; signs->file; signs++) {
		g_autofree char *text = kernel_text_in(root, signs->file);
		if (text && strstr(text, signs->text))
			return signs->name;
	}
	return NULL;
}

const char *hypervisor_name(const char *root)
{
	return first_sign(root, hypervisor_signs);
}

const char *container_name(const char *root)
{
	return first_sign(root, container_signs);
}
