#include "meters/region_paths.h"

struct region_paths {
	GStringChunk *names;
	GPtrArray *paths;     /* each an array of names */
	GHashTable *path_ids; /* by "PARENT NAME" */
};

struct region_paths *region_paths_new(void)
{
	struct region_paths *regions = g_new(struct region_paths, 1);
	*regions = (struct region_paths){
		.names = g_string_chunk_new(1024),
		.paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
		.path_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	g_ptr_array_add(regions->paths, g_ptr_array_new());
	return regions;
}

void region_paths_free(struct region_paths *regions)
{
	g_string_chunk_free(regions->names);
	g_ptr_array_unref(regions->paths);
	g_hash_table_unref(regions->path_ids);
	g_free(regions);
}

char *region_paths_intern(struct region_paths *regions, const struct slot *slot, unsigned node)
{
	g_autofree char *bytes = g_strndup(slot->regions[node].name, REGION_NAME_SIZE - 1);
	g_autofree char *name = g_utf8_make_valid(bytes, -1);
	return g_string_chunk_insert_const(regions->names, name);
}

uint16_t region_paths_id(struct region_paths *regions, const struct slot *slot, unsigned node)
{
	if (!node || !slot || node >= slot_region_count(slot))
		return 0;
	uint16_t parent = region_paths_id(regions, slot, slot_region_parent(slot, node));
	char *name = region_paths_intern(regions, slot, node);
	g_autofree char *key = g_strdup_printf("%u %s", parent, name);
	guint path = GPOINTER_TO_UINT(g_hash_table_lookup(regions->path_ids, key));
	if (path || regions->paths->len > UINT16_MAX)
		return path ? path : parent;

	GPtrArray *names = g_ptr_array_copy(regions->paths->pdata[parent], NULL, NULL);
	if (!g_ptr_array_find(names, name, NULL))
		g_ptr_array_add(names, name);
	path = regions->paths->len;
	g_ptr_array_add(regions->paths, names);
	g_hash_table_insert(regions->path_ids, g_steal_pointer(&key), GUINT_TO_POINTER(path));
	return path;
}

const GPtrArray *region_paths_names(const struct region_paths *regions, uint16_t path)
{
	return regions->paths->pdata[path];
}
