#include "target/cpus.h"

#include <sched.h>

#include "plan/error.h"
#include "plan/number_list.h"

struct ranked_place {
	int keys[3];
	struct cpu_place place;
};

static int by_keys(const void *a, const void *b)
{
	const int *left = ((const struct ranked_place *)a)->keys;
	const int *right = ((const struct ranked_place *)b)->keys;
	int i = 0;
	while (i < 2 && left[i] == right[i])
		i++;
	return left[i] - right[i];
}

void cpus_sort(GArray *places, bool spread)
{
	struct cpu_place *all = (struct cpu_place *)(void *)places->data;
	g_autofree struct ranked_place *ranked = g_new(struct ranked_place, places->len + 1);
	for (guint i = 0; i < places->len; i++) {
		int sibling = 0, in_package = 0;
		for (guint j = 0; j < i; j++)
			sibling += all[j].package == all[i].package && all[j].core == all[i].core;
		for (guint j = 0; j < i; j++)
			in_package +=
				all[j].package == all[i].package && ranked[j].keys[0] == sibling;
		ranked[i] = (struct ranked_place){ { sibling, spread ? in_package : all[i].package,
						     spread ? all[i].package : in_package },
						   all[i] };
	}
	qsort(ranked, places->len, sizeof *ranked, by_keys);
	for (guint i = 0; i < places->len; i++)
		all[i] = ranked[i].place;
}

/* The first number in one of the CPU's topology files. */
static int topology_number(int cpu, const char *file, int fallback)
{
	g_autofree char *path =
		g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/%s", cpu, file);
	g_autofree char *text = NULL;
	return g_file_get_contents(path, &text, NULL, NULL) ? (int)g_ascii_strtoll(text, NULL, 10)
							    : fallback;
}

static GArray *listed_cpus(const char *pin, const cpu_set_t *allowed, GError **error)
{
	g_autoptr(GArray) cpus = number_list_parse(pin, 0, CPU_SETSIZE - 1, error);
	for (guint i = 0; cpus && i < cpus->len; i++) {
		int cpu = g_array_index(cpus, int, i);
		if (!CPU_ISSET(cpu, allowed)) {
			(void)FAIL(
				error,
				"CPU %d is offline, or not among those that this process may use",
				cpu);
			return NULL;
		}
	}
	return g_steal_pointer(&cpus);
}

GArray *cpus_in_order(const char *pin, GError **error)
{
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
		(void)FAIL(error, "threads cannot be placed on a machine with over %d CPUs",
			   CPU_SETSIZE);
		return NULL;
	}
	if (pin && g_ascii_isdigit(pin[0]))
		return listed_cpus(pin, &allowed, error);

	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct cpu_place));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		struct cpu_place place = { cpu, topology_number(cpu, "physical_package_id", 0),
					   topology_number(cpu, "thread_siblings_list", cpu) };
		g_array_append_val(places, place);
	}
	cpus_sort(places, g_strcmp0(pin, "spread") == 0);
	GArray *cpus = g_array_new(false, false, sizeof(int));
	for (guint i = 0; i < places->len; i++)
		g_array_append_val(cpus, g_array_index(places, struct cpu_place, i).cpu);
	return cpus;
}
