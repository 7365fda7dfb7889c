#include "store/profiles.h"

#include "analysis/growth.h"
#include "analysis/point.h"
#include "base/error.h"
#include "flamegraph/folded.h"
#include "flamegraph/functions.h"
#include "flamegraph/stored.h"
#include "flamegraph/svg.h"
#include "store/result.h"

enum {
	HOTTEST_COUNT = 10
};

static const struct kind {
	const char *file_name;
	const char *key_prefix;
	const char *table; /* the member of "profile" that lists the named trees */
	const char *title;
	const char *count_name;
	const char *colors;
} kinds[] = {
	[PROFILE_CPU] = { "cpu", "", NULL, "on CPU" },
	[PROFILE_WAIT] = { "wait", "wait_", NULL, "blocked", "µs", "io" },
	[PROFILE_IDLE] = { "idle", "idle_", NULL, "idle threads", "µs", "io" },
	[PROFILE_REGION] = { "region", "", "regions", "region" },
	[PROFILE_OTHER] = { "by", "", "others", "by" },
};

struct entry {
	enum profile_kind kind;
	char *name;
	struct call_tree *tree;
};

struct profile_set {
	GPtrArray *entries;
};

struct drawing {
	const struct call_tree *tree;
	struct svg_options options;
};

static void print_stored(FILE *file, const void *drawing)
{
	stored_tree_write(((const struct drawing *)drawing)->tree, file);
}

static void print_folded(FILE *file, const void *drawing)
{
	folded_write(((const struct drawing *)drawing)->tree, file);
}

static void print_svg(FILE *file, const void *data)
{
	const struct drawing *drawing = data;
	svg_write(drawing->tree, &drawing->options, file);
}

/* The name is both the key of the path and the file's suffix. */
static const struct format {
	const char *name;
	void (*print)(FILE *, const void *);
} formats[] = { { "stacks", print_stored }, { "folded", print_folded }, { "svg", print_svg } };

static const char *path_in(const cJSON *profile, enum profile_kind kind, const char *name,
			   const char *format)
{
	if (kinds[kind].table)
		profile = json_get(json_get(profile, kinds[kind].table), name);
	g_autofree char *key = g_strconcat(kinds[kind].key_prefix, format, NULL);
	return json_text(profile, key);
}

bool profile_exists(const cJSON *point, enum profile_kind kind, const char *name)
{
	return path_in(json_get(point, "profile"), kind, name, "stacks") != NULL;
}

struct call_tree *profile_load(const struct folder *folder, const cJSON *point,
			       enum profile_kind kind, const char *name, GError **error)
{
	const char *path = path_in(json_get(point, "profile"), kind, name, "stacks");
	if (!path) {
		(void)FAIL(error, "the result has no %s profile",
			   name ? name : kinds[kind].file_name);
		return NULL;
	}
	g_autoptr(GBytes) bytes = folder_read(folder, path, error);
	if (!bytes)
		return NULL;
	struct call_tree *tree =
		stored_tree_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
	if (!tree)
		g_prefix_error(error, "%s/%s: ", folder_path(folder), path);
	return tree;
}

char *point_file_path(const cJSON *result, int threads, const char *name)
{
	if (threads)
		return g_strdup_printf("%s.files/t%d-%s", json_result_file_name(result), threads, name);
	return g_strdup_printf("%s.files/%s", json_result_file_name(result), name);
}

char *point_log_path(const cJSON *result, int threads, int run)
{
	g_autofree char *name = g_strdup_printf("run-%d.log", run);
	return point_file_path(result, threads, name);
}

static void entry_free(void *data)
{
	struct entry *entry = data;
	call_tree_free(entry->tree);
	g_free(entry->name);
	g_free(entry);
}

struct profile_set *profile_set_new(void)
{
	struct profile_set *set = g_new(struct profile_set, 1);
	set->entries = g_ptr_array_new_with_free_func(entry_free);
	return set;
}

void profile_set_free(struct profile_set *set)
{
	g_ptr_array_unref(set->entries);
	g_free(set);
}

static struct entry *find(const struct profile_set *set, enum profile_kind kind, const char *name)
{
	for (guint i = 0; i < set->entries->len; i++) {
		struct entry *entry = set->entries->pdata[i];
		if (entry->kind == kind && g_strcmp0(entry->name, name) == 0)
			return entry;
	}
	return NULL;
}

static void add(struct profile_set *set, enum profile_kind kind, const char *name,
		const struct call_tree *tree)
{
	if (!tree)
		return;
	g_autofree char *valid = name ? g_utf8_make_valid(name, -1) : NULL;
	struct entry *entry = find(set, kind, valid);
	if (!entry) {
		entry = g_new(struct entry, 1);
		*entry = (struct entry){ kind, g_steal_pointer(&valid), call_tree_new() };
		g_ptr_array_add(set->entries, entry);
	}
	call_tree_merge(entry->tree, tree);
}

static void add_named(struct profile_set *set, enum profile_kind kind, GHashTable *trees)
{
	g_autoptr(GList) names = NULL;
	if (trees)
		names = g_list_sort(g_hash_table_get_keys(trees), (GCompareFunc)strcmp);
	for (const GList *name = names; name; name = name->next)
		add(set, kind, name->data, g_hash_table_lookup(trees, name->data));
}

void profile_set_add_run(struct profile_set *set, const struct run_profiles *profiles)
{
	if (!profiles)
		return;
	add(set, PROFILE_CPU, NULL, profiles->cpu);
	add(set, PROFILE_WAIT, NULL, profiles->wait);
	if (profiles->idle && call_tree_total(profiles->idle) > 0)
		add(set, PROFILE_IDLE, NULL, profiles->idle);
	add_named(set, PROFILE_REGION, profiles->regions);
	add_named(set, PROFILE_OTHER, profiles->others);
}

/* The trees that a "profile" object lists, as entries that borrow their names and hold no tree. */
static GArray *listed_in(const cJSON *profile)
{
	GArray *listed = g_array_new(false, false, sizeof(struct entry));
	for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		if (!kinds[kind].table) {
			if (path_in(profile, kind, NULL, "stacks"))
				g_array_append_vals(listed, &(struct entry){ kind }, 1);
			continue;
		}
		const cJSON *named;
		cJSON_ArrayForEach(named, json_members(profile, kinds[kind].table))
			g_array_append_vals(listed, &(struct entry){ kind, named->string }, 1);
	}
	return listed;
}

bool profile_set_add_stored(struct profile_set *set, const struct folder *folder,
			    const cJSON *point, GError **error)
{
	g_autoptr(GArray) listed = listed_in(json_get(point, "profile"));
	for (guint i = 0; i < listed->len; i++) {
		const struct entry *entry = &g_array_index(listed, struct entry, i);
		g_autoptr(CallTree) tree =
			profile_load(folder, point, entry->kind, entry->name, error);
		if (!tree)
			return false;
		add(set, entry->kind, entry->name, tree);
	}
	return true;
}

void profile_remove_files(const struct folder *folder, const cJSON *profile)
{
	g_autoptr(GArray) listed = listed_in(profile);
	for (guint i = 0; i < listed->len; i++) {
		const struct entry *entry = &g_array_index(listed, struct entry, i);
		for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
			const char *path =
				path_in(profile, entry->kind, entry->name, formats[f].name);
			if (path)
				folder_remove(folder, path);
		}
	}
}

/* A name that had to change gets its hash, so that no two names share a file. */
static char *file_stem(const struct entry *entry, const char *prefix)
{
	GString *stem = g_string_new(prefix);
	g_string_append(stem, kinds[entry->kind].file_name);
	if (entry->name) {
		g_autofree char *safe = g_strcanon(g_strndup(entry->name, 60),
						   G_CSET_a_2_z G_CSET_DIGITS "_-", '_');
		g_autofree char *hash =
			g_compute_checksum_for_string(G_CHECKSUM_SHA1, entry->name, -1);
		g_string_append_printf(stem, "-%s", safe);
		if (!g_str_equal(safe, entry->name))
			g_string_append_printf(stem, ".%.10s", hash);
	}
	return g_string_free(stem, false);
}

/* The object within "profile" that has the entry's paths. */
static cJSON *paths_of(const struct entry *entry, cJSON *profile)
{
	const char *table = kinds[entry->kind].table;
	return table ? json_object(json_object(profile, table), entry->name) : profile;
}

static bool write_entry(const struct entry *entry, const struct folder *folder, const cJSON *result,
			const cJSON *point, cJSON *profile, GError **error)
{
	const struct kind *kind = &kinds[entry->kind];
	g_autofree char *label = json_point_label(result, point);
	g_autofree char *title =
		g_strconcat(label, ": ", kind->title, entry->name ? " " : NULL, entry->name, NULL);
	struct drawing drawing = { entry->tree,
				   { .title = title,
				     .count_name = entry->kind == PROFILE_OTHER ? entry->name
										: kind->count_name,
				     .colors = kind->colors } };
	g_autofree char *after = g_strdup_printf("after-%d-", point_run_count(point));
	g_autofree char *stem = file_stem(entry, json_flag(profile, "interim") ? after : "");
	cJSON *paths = paths_of(entry, profile);
	for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
		g_autofree char *name = g_strconcat(stem, ".", formats[f].name, NULL);
		g_autofree char *path = point_file_path(result, point_threads(point), name);
		g_autofree char *key = g_strconcat(kind->key_prefix, formats[f].name, NULL);
		if (!folder_write(folder, path, formats[f].print, &drawing, error))
			return false;
		json_set_text(paths, key, path);
	}
	return true;
}

static void list_hottest(cJSON *profile, const struct profile_set *set)
{
	const struct entry *cpu = find(set, PROFILE_CPU, NULL);
	if (!cpu)
		return;
	const struct call_tree *tree = cpu->tree;
	cJSON *hottest = cJSON_CreateArray();
	json_set(profile, "hottest", hottest);
	g_autoptr(GArray) costs = call_tree_functions(tree);
	double total = call_tree_total(tree);
	for (guint i = 0; i < MIN(costs->len, HOTTEST_COUNT); i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		if (!(cost->self > 0))
			break;
		cJSON *function = json_append(hottest);
		function_describe(function, cost);
		json_set_number(function, "share", cost->self / total);
	}
}

bool profile_set_write(const struct profile_set *set, const struct folder *folder,
		       const cJSON *result, cJSON *point, bool interim, GError **error)
{
	g_autoptr(cJSON) profile = cJSON_CreateObject();
	json_set(profile, "interim", cJSON_CreateBool(interim));
	static const char *const promised[] = { "folded", "svg", "wait_folded" };
	for (size_t i = 0; i < G_N_ELEMENTS(promised); i++)
		json_set_text(profile, promised[i], NULL);
	for (guint i = 0; i < set->entries->len; i++) {
		if (!write_entry(set->entries->pdata[i], folder, result, point, profile, error)) {
			profile_remove_files(folder, profile);
			return false;
		}
	}
	list_hottest(profile, set);
	json_set(point, "profile", g_steal_pointer(&profile));
	return true;
}

static GBytes *stored_bytes(const struct call_tree *tree)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *file = open_memstream(&bytes, &size);
	stored_tree_write(tree, file);
	fclose(file);
	return g_bytes_new_take(bytes, size);
}

void profile_set_hold(const struct profile_set *set, const struct folder *folder,
		      const cJSON *result, cJSON *point)
{
	cJSON *profile = json_object(point, "profile");
	json_set(profile, "held", cJSON_CreateTrue());
	for (guint i = 0; i < set->entries->len; i++) {
		const struct entry *entry = set->entries->pdata[i];
		if (!path_in(profile, entry->kind, entry->name, "stacks")) {
			g_autofree char *stem = file_stem(entry, "held-");
			g_autofree char *path = point_file_path(result, point_threads(point), stem);
			g_autofree char *key =
				g_strconcat(kinds[entry->kind].key_prefix, "stacks", NULL);
			json_set_text(paths_of(entry, profile), key, path);
		}
		g_autoptr(GBytes) bytes = stored_bytes(entry->tree);
		folder_hold(folder, path_in(profile, entry->kind, entry->name, "stacks"), bytes);
	}
	list_hottest(profile, set);
}

bool profile_is_held(const cJSON *point)
{
	return json_flag(json_get(point, "profile"), "held");
}

GBytes *profile_set_pack(const struct profile_set *set, cJSON *index)
{
	GByteArray *packed = g_byte_array_new();
	for (guint i = 0; i < set->entries->len; i++) {
		const struct entry *entry = set->entries->pdata[i];
		g_autoptr(GBytes) bytes = stored_bytes(entry->tree);
		g_byte_array_append(packed, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
		cJSON *item = json_append(index);
		json_set_number(item, "kind", entry->kind);
		json_set_text(item, "name", entry->name);
		json_set_number(item, "bytes", (double)g_bytes_get_size(bytes));
	}
	return g_byte_array_free_to_bytes(packed);
}

bool profile_set_add_packed(struct profile_set *set, const cJSON *index, const char *bytes,
			    size_t size)
{
	const cJSON *item;
	cJSON_ArrayForEach(item, index) {
		size_t kind = json_count(item, "kind"), length = json_count(item, "bytes");
		const char *name = json_text(item, "name");
		if (kind >= G_N_ELEMENTS(kinds) || !name != !kinds[kind].table || length > size)
			return false;
		g_autoptr(CallTree) tree = stored_tree_parse(bytes, length, NULL);
		if (!tree)
			return false;
		add(set, kind, name, tree);
		bytes += length;
		size -= length;
	}
	return true;
}
