#include "store/profiles.h"

#include "analysis/growth.h"
#include "base/json.h"
#include "flamegraph/folded.h"
#include "flamegraph/functions.h"
#include "flamegraph/own_code.h"
#include "flamegraph/stored.h"
#include "flamegraph/svg.h"

enum {
	HOTTEST_COUNT = 10
};

static const struct kind {
	const char *file_name;
	const char *title;
	const char *count_name;
	const char *colors;
} kinds[] = {
	[PROFILE_CPU] = { "cpu", "on CPU" },
	[PROFILE_WAIT] = { "wait", "blocked", "µs", "io" },
	[PROFILE_BLAME] = { "blame", "what others waited for", "µs", "io" },
	[PROFILE_ALONE] = { "alone", "what ran while workers were idle", "µs" },
	[PROFILE_IDLE] = { "idle", "idle threads", "µs", "io" },
	[PROFILE_REGION] = { "region", "region" },
	[PROFILE_OTHER] = { "by", "by" },
	[PROFILE_HEAP] = { "heap", "bytes allocated, estimated", "bytes", "mem" },
	[PROFILE_HEAP_CALLS] = { "heap-calls", "allocations, estimated", "allocations", "mem" },
	[PROFILE_HEAP_PEAK] = { "heap-peak", "bytes live at the peak, estimated", "bytes", "mem" },
};

/* One tree of a run or of a point. Only a point's has a `profile`. */
struct entry {
	enum profile_kind kind;
	const char *name;
	const struct call_tree *tree;
	struct profile *profile;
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

static const struct format {
	const char *suffix;
	size_t path; /* its offset in struct profile */
	void (*print)(FILE *, const void *);
} formats[] = {
	{ ".stacks", offsetof(struct profile, stacks), print_stored },
	{ ".folded", offsetof(struct profile, folded), print_folded },
	{ ".svg", offsetof(struct profile, svg), print_svg },
};

char *point_file_path(const struct result *result, int threads, const char *name)
{
	if (threads)
		return g_strdup_printf("%s.files/t%d-%s", result->plan.file_name, threads, name);
	return g_strdup_printf("%s.files/%s", result->plan.file_name, name);
}

char *point_log_path(const struct result *result, int threads, int run)
{
	g_autofree char *name = g_strdup_printf("run-%d.log", run);
	return point_file_path(result, threads, name);
}

static void list_profile(GArray *entries, const struct point *point, enum profile_kind kind,
			 const char *name)
{
	struct entry entry = { kind, name, .profile = point_profile(point, kind, name) };
	if (entry.profile)
		g_array_append_val(entries, entry);
}

static GArray *entries_of_point(const struct point *point)
{
	GArray *entries = g_array_sized_new(true, false, sizeof(struct entry), 4);
	for (enum profile_kind kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		if (point_unnamed_profile(point, kind))
			list_profile(entries, point, kind, NULL);
	}
	FOR_EACH(region, point->profile.regions)
		list_profile(entries, point, PROFILE_REGION, region->name);
	FOR_EACH(other, point->profile.others)
		list_profile(entries, point, PROFILE_OTHER, other->name);
	return entries;
}

static void list_tree(GArray *entries, enum profile_kind kind, const char *name,
		      const struct call_tree *tree)
{
	bool is_optional = kind == PROFILE_IDLE || kind == PROFILE_BLAME || kind == PROFILE_ALONE;
	if (tree && (!is_optional || call_tree_total(tree) > 0))
		g_array_append_vals(entries, &(struct entry){ kind, name, tree }, 1);
}

static void list_named_trees(GArray *entries, enum profile_kind kind, GHashTable *trees)
{
	g_autoptr(GList) names =
		trees ? g_list_sort(g_hash_table_get_keys(trees), (GCompareFunc)strcmp) : NULL;
	for (const GList *name = names; name; name = name->next)
		list_tree(entries, kind, name->data, g_hash_table_lookup(trees, name->data));
}

static GArray *entries_of_run(const struct run_profiles *profiles)
{
	GArray *entries = g_array_sized_new(true, false, sizeof(struct entry), 4);
	if (!profiles)
		return entries;
	list_tree(entries, PROFILE_CPU, NULL, profiles->cpu);
	list_tree(entries, PROFILE_WAIT, NULL, profiles->wait);
	list_tree(entries, PROFILE_BLAME, NULL, profiles->blame);
	list_tree(entries, PROFILE_ALONE, NULL, profiles->alone);
	list_tree(entries, PROFILE_IDLE, NULL, profiles->idle);
	list_tree(entries, PROFILE_HEAP, NULL, profiles->heap);
	list_tree(entries, PROFILE_HEAP_CALLS, NULL, profiles->heap_calls);
	list_tree(entries, PROFILE_HEAP_PEAK, NULL, profiles->heap_peak);
	list_named_trees(entries, PROFILE_REGION, profiles->regions);
	list_named_trees(entries, PROFILE_OTHER, profiles->others);
	return entries;
}

/* Takes the array, which ends with a zeroed entry. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_ENTRY(name, listed)                                                               \
	g_autoptr(GArray) name##_array = (listed);                                                 \
	for (struct entry *name = (struct entry *)name##_array->data; name->tree || name->profile; \
	     name++)
// NOLINTEND(bugprone-macro-parentheses)

static struct call_tree *read_tree(const struct folder *folder, const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = folder_read(folder, path, error);
	if (!bytes)
		return NULL;
	struct call_tree *tree =
		stored_tree_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
	if (!tree)
		g_prefix_error(error, "%s/%s: ", folder_path(folder), path);
	return tree;
}

bool profile_fetch(const struct folder *folder, struct profile *profile, GError **error)
{
	return !profile || profile->tree || !profile->stacks ||
	       (profile->tree = read_tree(folder, profile->stacks, error));
}

struct call_tree *profile_load(const struct folder *folder, const struct profile *profile,
			       GError **error)
{
	if (!profile->tree)
		return read_tree(folder, profile->stacks, error);
	struct call_tree *copy = call_tree_new();
	call_tree_merge(copy, profile->tree);
	return copy;
}

void profiles_drop(struct result *result)
{
	FOR_EACH(point, result->points) {
		if (point->profile.held)
			continue;
		FOR_EACH_ENTRY(entry, entries_of_point(point))
		g_clear_pointer(&entry->profile->tree, call_tree_free);
	}
}

static bool add(const struct folder *folder, struct point *point, const struct entry *entry,
		GError **error)
{
	struct point_profiles *all = &point->profile;
	struct profile_list *named = entry->kind == PROFILE_REGION ? &all->regions : &all->others;
	struct profile *profile = entry->name ? map_item(profile, named, entry->name)
					      : point_unnamed_profile(point, entry->kind);
	if (!profile_fetch(folder, profile, error))
		return false;
	if (!profile->tree)
		profile->tree = call_tree_new();
	call_tree_merge(profile->tree, entry->tree);
	return true;
}

bool profiles_add_run(const struct folder *folder, struct point *point,
		      const struct run_profiles *profiles, GError **error)
{
	point->profile.held = true;
	FOR_EACH_ENTRY(entry, entries_of_run(profiles))
	{
		if (!add(folder, point, entry, error))
			return false;
	}
	return true;
}

bool profiles_add_point(struct point *into, const struct folder *folder, const struct point *from,
			GError **error)
{
	FOR_EACH_ENTRY(entry, entries_of_point(from))
	{
		g_autoptr(CallTree) tree = profile_load(folder, entry->profile, error);
		if (!tree ||
		    !add(NULL, into, &(struct entry){ entry->kind, entry->name, tree }, error))
			return false;
	}
	return true;
}

GBytes *profiles_pack(const struct run_profiles *profiles, cJSON *index)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *file = open_memstream(&bytes, &size);
	FOR_EACH_ENTRY(entry, entries_of_run(profiles))
	{
		long start = ftell(file);
		stored_tree_write(entry->tree, file);
		cJSON *item = json_append(index);
		json_set_number(item, "kind", entry->kind);
		json_set_text(item, "name", entry->name);
		json_set_number(item, "bytes", (double)(ftell(file) - start));
	}
	fclose(file);
	return g_bytes_new_take(bytes, size);
}

bool profiles_add_packed(const struct folder *folder, struct point *point, const cJSON *index,
			 GBytes *packed, GError **error)
{
	point->profile.held = true;
	size_t size;
	const char *bytes = g_bytes_get_data(packed, &size);
	const cJSON *item;
	cJSON_ArrayForEach(item, index) {
		size_t kind = json_count(item, "kind"), length = json_count(item, "bytes");
		const char *name = json_text(item, "name");
		if (kind >= G_N_ELEMENTS(kinds) || !name == !point_unnamed_profile(point, kind) ||
		    !length || length > size)
			return false;
		g_autoptr(CallTree) tree = stored_tree_parse(bytes, length, NULL);
		if (!tree || !add(folder, point, &(struct entry){ kind, name, tree }, error))
			return false;
		bytes += length;
		size -= length;
	}
	return true;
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

static bool write_entry(const struct entry *entry, const struct folder *folder,
			const struct result *result, const struct point *point, GArray *replaced,
			GError **error)
{
	const struct kind *kind = &kinds[entry->kind];
	g_autofree char *label = point_label(result, point);
	g_autofree char *title =
		g_strconcat(label, ": ", kind->title, entry->name ? " " : NULL, entry->name, NULL);
	struct drawing drawing = { entry->profile->tree,
				   { .title = title,
				     .count_name = entry->kind == PROFILE_OTHER ? entry->name
										: kind->count_name,
				     .colors = kind->colors } };
	g_autofree char *after = g_strdup_printf("after-%u-", point->runs.len);
	g_autofree char *stem = file_stem(entry, point->profile.interim ? after : "");
	for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
		g_autofree char *name = g_strconcat(stem, formats[f].suffix, NULL);
		g_autofree char *path = point_file_path(result, point->threads, name);
		if (!folder_write(folder, path, formats[f].print, &drawing, error))
			return false;
		char **member = G_STRUCT_MEMBER_P(entry->profile, formats[f].path);
		if (g_strcmp0(*member, path) == 0)
			continue;
		g_array_append_vals(replaced, &(struct replaced_path){ member, *member }, 1);
		*member = g_steal_pointer(&path);
	}
	return true;
}

static void list_hottest_own(struct own_function_list *list, const struct call_tree *tree)
{
	model_truncate(own_function, list, 0);
	g_autoptr(GArray) costs = call_tree_own_functions(tree);
	for (guint i = 0; i < MIN(costs->len, HOTTEST_COUNT); i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		if (!(cost->self > 0))
			break;
		struct own_function *function = model_append(own_function, list);
		code_place_set(&function->place, cost->name, cost->file, cost->line);
		text_set(&function->call, function_main_call(cost));
		function->share = cost->self / call_tree_total(tree);
	}
}

void profiles_list_hottest(struct point *point)
{
	if (point->profile.heap.tree)
		list_hottest_own(&point->profile.allocators, point->profile.heap.tree);
	const struct call_tree *tree = point->profile.cpu.tree;
	if (!tree)
		return;
	list_hottest_own(&point->profile.hottest_own, tree);
	model_truncate(hot_function, &point->profile.hottest, 0);
	g_autoptr(GArray) costs = call_tree_functions(tree);
	double total = call_tree_total(tree);
	for (guint i = 0; i < MIN(costs->len, HOTTEST_COUNT); i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		if (!(cost->self > 0))
			break;
		struct hot_function *function = model_append(hot_function, &point->profile.hottest);
		code_place_set(&function->place, cost->name, cost->file, cost->line);
		function->share = cost->self / total;
	}
}

bool profiles_write(const struct folder *folder, const struct result *result, struct point *point,
		    bool interim, GArray *replaced, GError **error)
{
	point->profile.interim = interim;
	FOR_EACH_ENTRY(entry, entries_of_point(point))
	{
		if (!profile_fetch(folder, entry->profile, error) ||
		    !write_entry(entry, folder, result, point, replaced, error))
			return false;
	}
	profiles_list_hottest(point);
	point->profile.held = false;
	return true;
}

void profiles_settle(const struct folder *folder, GArray *replaced, bool written)
{
	for (guint i = 0; i < replaced->len; i++) {
		const struct replaced_path *change =
			&g_array_index(replaced, struct replaced_path, i);
		g_autofree char *unused = written ? change->old : *change->path;
		if (!written)
			*change->path = change->old;
		if (unused)
			folder_remove(folder, unused);
	}
}

void profiles_remove_interim(const struct folder *folder, const struct result *result)
{
	g_autofree char *files = g_strconcat(result->plan.file_name, ".files", NULL);
	folder_remove_leftovers(folder, files,
				"?(t+([0-9])-)after-+([0-9])-*.@(stacks|folded|svg)");
}

bool profiles_are_final(const struct point *point)
{
	FOR_EACH_ENTRY(entry, entries_of_point(point))
	{
		if (entry->profile->stacks)
			return !point->profile.interim;
	}
	return false;
}
