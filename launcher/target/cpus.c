#include "target/cpus.h"

#include <sched.h>

#include "base/error.h"
#include "base/kernel_files.h"
#include "base/number_list.h"

struct place {
	int keys[4]; /* most significant first; the last is the CPU */
};

/* Among the usable CPUs that share something with a given one. */
struct standing {
	int lowest;
	int before_it;
};

static struct standing standing_of(int cpu, const char *sharers_file, GHashTable *usable)
{
	g_autofree char *list = sysfs_read("devices/system/cpu/cpu%d/%s", cpu, sharers_file);
	g_autoptr(GArray) sharers = list ? number_list_parse(list, 0, G_MAXUINT16, NULL) : NULL;
	struct standing standing = { cpu, 0 };
	for (guint i = 0; sharers && i < sharers->len; i++) {
		int *sharer = &g_array_index(sharers, int, i);
		if (*sharer < cpu && g_hash_table_contains(usable, sharer))
			standing = (struct standing){ MIN(standing.lowest, *sharer),
						      standing.before_it + 1 };
	}
	return standing;
}

static struct place place_of(int cpu, enum cpu_order order, GHashTable *usable)
{
	struct standing core = standing_of(cpu, "topology/thread_siblings_list", usable);
	struct standing package = standing_of(cpu, "topology/core_siblings_list", usable);
	if (order == CPUS_COMPACT)
		return (struct place){ { core.before_it, package.lowest, 0, cpu } };
	struct standing cache = standing_of(cpu, "cache/index3/shared_cpu_list", usable);
	return (struct place){ { core.before_it, cache.before_it, package.before_it, cpu } };
}

static int by_keys(const void *a, const void *b)
{
	const int *left = ((const struct place *)a)->keys, *right = ((const struct place *)b)->keys;
	int i = 0;
	while (i < 3 && left[i] == right[i])
		i++;
	return left[i] - right[i];
}

void cpus_sort(GArray *cpus, enum cpu_order order)
{
	g_autoptr(GHashTable) usable = g_hash_table_new(g_int_hash, g_int_equal);
	for (guint i = 0; i < cpus->len; i++)
		g_hash_table_add(usable, &g_array_index(cpus, int, i));
	g_autofree struct place *places = g_new(struct place, cpus->len + 1);
	for (guint i = 0; i < cpus->len; i++)
		places[i] = place_of(g_array_index(cpus, int, i), order, usable);
	qsort(places, cpus->len, sizeof *places, by_keys);
	for (guint i = 0; i < cpus->len; i++)
		g_array_index(cpus, int, i) = places[i].keys[3];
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

	GArray *cpus = g_array_new(false, false, sizeof(int));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed))
			g_array_append_val(cpus, cpu);
	}
	cpus_sort(cpus, g_strcmp0(pin, "spread") == 0 ? CPUS_SPREAD : CPUS_COMPACT);
	return cpus;
}

bool cpus_of_list(const char *list, cpu_set_t *set, GError **error)
{
	g_autoptr(GArray) cpus = cpus_in_order(list, error);
	CPU_ZERO(set);
	for (guint i = 0; cpus && i < cpus->len; i++)
		CPU_SET(g_array_index(cpus, int, i), set);
	return cpus != NULL;
}
