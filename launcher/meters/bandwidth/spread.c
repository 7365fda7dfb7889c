#include "meters/bandwidth/spread.h"

#include "perf/sysfs.h"
#include "plan/number_list.h"

static const char *const sharing_files[] = {
	"topology/thread_siblings_list",
	"cache/index3/shared_cpu_list",
	"topology/core_siblings_list",
};

/* For each thing that CPUs share, how many of the usable ones come before this one. */
struct place {
	int ranks[G_N_ELEMENTS(sharing_files)];
	int cpu;
};

static int rank_among_sharers(int cpu, const char *file, GHashTable *usable)
{
	g_autofree char *list = sysfs_read("devices/system/cpu/cpu%d/%s", cpu, file);
	g_autoptr(GArray) sharers = list ? number_list_parse(list, 0, G_MAXUINT16, NULL) : NULL;
	int rank = 0;
	for (guint i = 0; sharers && i < sharers->len; i++) {
		int *sharer = &g_array_index(sharers, int, i);
		rank += *sharer < cpu && g_hash_table_contains(usable, sharer);
	}
	return rank;
}

static int compare_places(const void *left, const void *right)
{
	const struct place *first = left, *second = right;
	for (size_t i = 0; i < G_N_ELEMENTS(first->ranks); i++) {
		if (first->ranks[i] != second->ranks[i])
			return first->ranks[i] - second->ranks[i];
	}
	return first->cpu - second->cpu;
}

void cpus_spread(GArray *cpus)
{
	g_autoptr(GHashTable) usable = g_hash_table_new(g_int_hash, g_int_equal);
	for (guint i = 0; i < cpus->len; i++)
		g_hash_table_add(usable, &g_array_index(cpus, int, i));
	g_autofree struct place *places = g_new(struct place, cpus->len);
	for (guint i = 0; i < cpus->len; i++) {
		places[i].cpu = g_array_index(cpus, int, i);
		for (size_t file = 0; file < G_N_ELEMENTS(sharing_files); file++)
			places[i].ranks[file] =
				rank_among_sharers(places[i].cpu, sharing_files[file], usable);
	}
	qsort(places, cpus->len, sizeof *places, compare_places);
	for (guint i = 0; i < cpus->len; i++)
		g_array_index(cpus, int, i) = places[i].cpu;
}
