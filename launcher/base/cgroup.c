#include "base/cgroup.h"

#include "base/kernel_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* cgroup v1 has no word for "no limit", only a number near 2^63. */
#define UNLIMITED_BYTES 0x1p62

/* The limit that one cgroup's folder sets, in the files of v2 or v1; NAN if it sets none. */
typedef double (*limit_reader)(const char *folder);

static double cpu_limit_in(const char *folder)
{
	g_autofree char *both = kernel_text_in(folder, "cpu.max");
	const char *period = both ? strchr(both, ' ') : NULL;
	double cpus = period ? g_ascii_strtod(both, NULL) / g_ascii_strtod(period, NULL)
			     : kernel_number_in(folder, "cpu.cfs_quota_us") /
				       kernel_number_in(folder, "cpu.cfs_period_us");
	return cpus > 0 ? cpus : NAN;
}

static double memory_limit_in(const char *folder)
{
	double bytes = fmin(kernel_number_in(folder, "memory.max"),
			    kernel_number_in(folder, "memory.limit_in_bytes"));
	return bytes < UNLIMITED_BYTES ? bytes : NAN;
}

/* A container sees its own cgroup at the top of the mount, whatever path the kernel names. */
static double tightest_above(const char *mount, char *path, limit_reader read_limit)
{
	double limit = read_limit(mount);
	for (char *slash; (slash = strrchr(path, '/')) && slash[1]; *slash = '\0') {
		g_autofree char *folder = g_strconcat(mount, path, NULL);
		limit = fmin(limit, read_limit(folder));
	}
	return limit;
}

static double tightest(const char *root, const char *pid, const char *controller,
		       limit_reader read_limit)
{
	g_autofree char *name = g_strconcat("proc/", pid, "/cgroup", NULL);
	g_autofree char *text = kernel_text_in(root, name);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	double limit = NAN;
	for (char **line = lines; *line; line++) {
		/* ID:CONTROLLERS:PATH, where v2 names no controllers. */
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
		if (g_strv_length(fields) != 3)
			continue;
		g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
		if (*controllers && !g_strv_contains((const char **)controllers, controller))
			continue;
		g_autofree char *mount = g_strconcat(root, "/sys/fs/cgroup/", fields[1], NULL);
		limit = fmin(limit, tightest_above(mount, fields[2], read_limit));
	}
	return limit;
}

double cgroup_cpu_limit(const char *root, const char *pid)
{
	return tightest(root, pid, "cpu", cpu_limit_in);
}

double cgroup_memory_limit(const char *root, const char *pid)
{
	return tightest(root, pid, "memory", memory_limit_in);
}
