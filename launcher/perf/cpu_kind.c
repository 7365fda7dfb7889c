#include "perf/cpu_kind.h"

#include <stdio.h>

#include "base/kernel_files.h"

/* The kernel's vendor numbers, as it prints them in the CPU's modalias. */
enum {
	VENDOR_INTEL = 0,
	VENDOR_AMD = 2,
};

static enum cpu_kind intel_kind(unsigned family, unsigned model)
{
	static const struct {
		enum cpu_kind kind;
		unsigned char models[16];
	} kinds[] = {
		{ CPU_SANDY_BRIDGE,
		  { 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56 } },
		{ CPU_SKYLAKE, { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 } },
		{ CPU_SKYLAKE_SERVER, { 0x55 } },
		{ CPU_ICE_LAKE, { 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 } },
		{ CPU_ICE_LAKE_SERVER, { 0x6a, 0x6c } },
		{ CPU_SAPPHIRE_RAPIDS, { 0x8f, 0xcf } },
		{ CPU_GRANITE_RAPIDS, { 0xad, 0xae } },
		{ CPU_SIERRA_FOREST, { 0xaf } },
	};
	for (size_t i = 0; family == 6 && i < G_N_ELEMENTS(kinds); i++) {
		for (const unsigned char *known = kinds[i].models; *known; known++) {
			if (*known == model)
				return kinds[i].kind;
		}
	}
	return CPU_OTHER_INTEL;
}

static enum cpu_kind amd_kind(unsigned family, unsigned model)
{
	switch (family) {
	case 0x17:
		return model < 0x30 ? CPU_ZEN1 : CPU_ZEN2;
	case 0x19:
		if (model < 0x10 || (model >= 0x20 && model < 0x60))
			return CPU_ZEN3;
		return model >= 0x60 && model < 0xa0 ? CPU_ZEN4_CLIENT : CPU_ZEN4_SERVER;
	case 0x1a:
		if (model < 0x20)
			return CPU_ZEN5_SERVER;
		/* The rest of the family is a later core, with other encodings. */
		return model < 0x50 || (model >= 0x60 && model < 0x80) ? CPU_ZEN5_CLIENT
								       : CPU_UNKNOWN;
	default:
		return CPU_UNKNOWN;
	}
}

static enum cpu_kind arm_kind(guint64 midr)
{
	/* Neoverse N1, V1, N2, V2, V3 and N3, by Arm's own part numbers. */
	static const unsigned parts[] = { 0xd0c, 0xd40, 0xd49, 0xd4f, 0xd84, 0xd8e };
	bool by_arm = (midr >> 24 & 0xff) == 'A';
	for (size_t i = 0; by_arm && i < G_N_ELEMENTS(parts); i++) {
		if (parts[i] == (midr >> 4 & 0xfff))
			return CPU_NEOVERSE;
	}
	return CPU_OTHER_ARM;
}

enum cpu_kind cpu_kind_detect(void)
{
	g_autofree char *alias = sysfs_read("devices/system/cpu/modalias");
	unsigned vendor, family, model;
	if (alias &&
	    sscanf(alias, "cpu:type:x86,ven%4xfam%4xmod%4x", &vendor, &family, &model) == 3) {
		if (vendor == VENDOR_INTEL)
			return intel_kind(family, model);
		return vendor == VENDOR_AMD ? amd_kind(family, model) : CPU_UNKNOWN;
	}
	g_autofree char *midr = sysfs_read("devices/system/cpu/cpu0/regs/identification/midr_el1");
	return midr ? arm_kind(g_ascii_strtoull(midr, NULL, 16)) : CPU_UNKNOWN;
}
