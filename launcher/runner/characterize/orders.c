#include "runner/characterize/orders.h"

#include <unistd.h>

#include "base/nearest.h"
#include "hooks/binary.h"

enum {
	NAMED_KINDS = TOOL_HOOK_START - TOOL_HOOK_FUNCTION + 1
};

/* A hook at one of the file's own addresses. */
struct site {
	struct hook_order order;
	enum name_match match;
};

struct file_sites {
	struct elf_file *file; /* NULL if it is not ELF */
	GArray *sites;
	bool opens_windows;
};

struct orders {
	const char *names[NAMED_KINDS];
	bool found[NAMED_KINDS];
	const char *name_in_go;
	bool saw_removed_markers;
	GHashTable *files; /* by module */
};

static void free_file(void *pointer)
{
	struct file_sites *known = pointer;
	g_clear_pointer(&known->file, elf_file_free);
	g_array_unref(known->sites);
	g_free(known);
}

struct orders *orders_new(const struct settings *settings)
{
	struct orders *orders = g_new(struct orders, 1);
	*orders = (struct orders){
		.names = { settings->function, settings->stop_at, settings->start_at },
		.files = g_hash_table_new_full(NULL, NULL, NULL, free_file),
	};
	return orders;
}

void orders_free(struct orders *orders)
{
	g_hash_table_unref(orders->files);
	g_free(orders);
}

static struct site *add_site(GArray *sites, enum hook_kind kind, uint64_t address)
{
	struct site site = { .order = { .address = address, .kind = kind } };
	g_array_append_val(sites, site);
	return &g_array_index(sites, struct site, sites->len - 1);
}

static void add_markers(struct orders *orders, struct file_sites *known)
{
	struct markers markers;
	markers_find(known->file, &markers);
	if (markers.link)
		add_site(known->sites, TOOL_HOOK_LINK, markers.link);
	for (guint i = 0; i < markers.definitions->len; i++) {
		const struct marker_definition *definition =
			&g_array_index(markers.definitions, struct marker_definition, i);
		if (definition->marker <= MARKER_NOTE)
			add_site(known->sites, TOOL_HOOK_BEGIN + definition->marker,
				 definition->address);
	}
	known->opens_windows = markers.open_windows;
	orders->saw_removed_markers |= markers.removed;
	markers_clear(&markers);
}

static void add_named(struct orders *orders, struct module *module, const char *path,
		      const struct file_sites *known)
{
	for (int i = 0; i < NAMED_KINDS; i++) {
		if (!orders->names[i])
			continue;
		g_autoptr(GArray) functions = functions_named(module, path, orders->names[i]);
		orders->found[i] |= functions->len > 0;
		if (functions->len && binary_is_go(&(struct binary){ .file = known->file })) {
			orders->name_in_go = orders->names[i];
			continue;
		}
		for (guint j = 0; j < functions->len; j++) {
			const struct named_function *named =
				&g_array_index(functions, struct named_function, j);
			struct site *site = add_site(known->sites, TOOL_HOOK_FUNCTION + i,
						     named->function.address);
			site->order.indirect = named->function.indirect;
			site->match = named->match;
		}
	}
}

/* Fortran's MPI_SEND and omp_get_wtime_ end up in the C function, which is what counts. */
static bool is_runtime_call(const char *name)
{
	if (g_str_has_prefix(name, "MPI_"))
		return name[4] && g_ascii_islower(name[5]) && !strchr(name, '.');
	bool is_openmp = g_str_has_prefix(name, "GOMP_") || g_str_has_prefix(name, "__kmpc_") ||
			 g_str_has_prefix(name, "omp_");
	return is_openmp && !g_str_has_suffix(name, "_") && !strchr(name, '.');
}

static void add_runtime_call(void *sites, const struct function *function)
{
	if (!function->linkage_name || function->indirect ||
	    !is_runtime_call(function->linkage_name))
		return;
	char *name = add_site(sites, TOOL_HOOK_RUNTIME_CALL, function->address)->order.name;
	g_strlcpy(name, function->linkage_name, NAME_BYTES);
	name[strcspn(name, "@")] = '\0';
}

/* Most files have neither, and listing their functions would mean reading their debug files. */
static bool may_hold_runtime(struct elf_file *file)
{
	static const char *const tables[] = { ".dynstr", ".strtab" };
	static const char *const signs[] = { "GOMP_parallel", "__kmpc_fork_call", "MPI_Init" };
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		GElf_Shdr header;
		if (!elf_file_section(file, tables[i], &header))
			continue;
		struct bytes names = elf_file_section_bytes(file, &header);
		for (size_t j = 0; names.size && j < G_N_ELEMENTS(signs); j++)
			if (memmem(names.data, names.size, signs[j], strlen(signs[j])))
				return true;
	}
	return false;
}

static const struct file_sites *examine(struct orders *orders, struct module *module, int fd,
					const char *path)
{
	struct file_sites *known = g_hash_table_lookup(orders->files, module);
	if (known) {
		close(fd);
		return known;
	}
	known = g_new(struct file_sites, 1);
	*known = (struct file_sites){ elf_file_open(fd),
				      g_array_new(false, false, sizeof(struct site)) };
	g_hash_table_insert(orders->files, module, known);
	if (!known->file)
		return known;
	add_markers(orders, known);
	add_named(orders, module, path, known);
	if (may_hold_runtime(known->file))
		module_each_function(module, add_runtime_call, known->sites);
	return known;
}

/* A name that lacks its namespace counts only as long as no function has just that name. */
static bool is_best_match(struct site *site, struct matches *matches)
{
	if (site->match == MATCH_NONE)
		return true;
	enum name_match *best = &matches->best[site->order.kind - TOOL_HOOK_FUNCTION];
	site->order.supersedes = site->match > *best;
	*best = MAX(*best, site->match);
	return site->match == *best;
}

GArray *orders_for_mapping(struct orders *orders, struct module *module, int fd,
			   const struct mapping_message *mapping, struct matches *matches)
{
	const struct file_sites *known = examine(orders, module, fd, mapping->path);
	GArray *given = g_array_new(false, false, sizeof(struct hook_order));
	uint64_t bias;
	struct mapping range = { mapping->start, mapping->end, mapping->offset };
	if (!known->file || !mapping_find_bias(&range, known->file, &bias))
		return given;
	for (guint i = 0; i < known->sites->len; i++) {
		struct site site = g_array_index(known->sites, struct site, i);
		site.order.address += bias;
		bool is_here =
			site.order.address >= mapping->start && site.order.address < mapping->end;
		if ((is_here || site.order.kind == TOOL_HOOK_LINK) && is_best_match(&site, matches))
			g_array_append_val(given, site.order);
	}
	return given;
}

bool orders_saw_markers(const struct orders *orders, const struct module *module)
{
	const struct file_sites *known = g_hash_table_lookup(orders->files, module);
	return known && known->opens_windows;
}

bool orders_saw_removed_markers(const struct orders *orders)
{
	return orders->saw_removed_markers;
}

char *orders_explain_bad_name(const struct orders *orders)
{
	if (orders->name_in_go)
		return g_strdup_printf("cannot follow %s: Go moves its calls between stacks and "
				       "threads; use --start-on and --stop-on",
				       orders->name_in_go);
	for (int i = 0; i < NAMED_KINDS; i++) {
		if (!orders->names[i] || orders->found[i])
			continue;
		g_autoptr(GPtrArray) similar = g_ptr_array_new_with_free_func(g_free);
		g_autoptr(GList) modules = g_hash_table_get_keys(orders->files);
		for (const GList *module = modules; module; module = module->next)
			names_collect_similar(module->data, orders->names[i], similar);
		g_autofree char *hint = nearest_names(orders->names[i],
						      (const char **)similar->pdata, similar->len);
		return g_strdup_printf(
			"no function is named \"%s\" in the program or its libraries%s",
			orders->names[i], *hint ? hint : "; it may be inlined or stripped");
	}
	return NULL;
}
