/* The symbolizer, its modules, and the places (addresses) seen in each. */
#ifndef SYMBOLIZER_MODULE_H
#define SYMBOLIZER_MODULE_H

#include "elf_file.h"
#include "flamegraph/id_table.h"
#include "rule.h"
#include "symbolizer.h"

enum module_kind {
	MODULE_ELF,
	MODULE_MISSING, /* its addresses are file offsets */
	MODULE_JIT,	/* the addresses of this kind and the following are absolute */
	MODULE_KERNEL,
	MODULE_UNMAPPED,
};

/* Each part is read when first needed, by the file of its name, and is NULL until then. */
struct module {
	struct symbolizer *symbolizer;
	enum module_kind kind;
	char *path;
	const char *name; /* the path's last part */
	int root_fd;	  /* the symbolizer's; -1 for our own root */
	struct elf_file *file;
	const char *build_id; /* in hexadecimal, once it has been asked for */
	bool overwritten;
	struct id_set places;	  /* of struct keyed_place */
	uint32_t resolved_places; /* symbolizer_resolve_all has seen so many */

	struct cfi *cfi;
	struct debug_files *debug_files;
	struct debug_info *debug_info;
	struct go_table *go_table;
	struct perf_map *perf_map;
	struct plt *plt;
	struct symbol_table *symbol_table;
	struct range_index *unwind_ranges;
};

/* How code comes to be the target of a return. */
enum arrival {
	ARRIVAL_NONE,	    /* no known way: a word that points here is no return address */
	ARRIVAL_CALL,	    /* it follows a call, or is a signal's return */
	ARRIVAL_PLANTED,    /* it is where a coroutine's first function would return to */
	ARRIVAL_UNREADABLE, /* the code cannot be seen */
};

/* A recently seen address of some address space. */
struct recent_place {
	uint64_t key;
	uint64_t layout;
	struct place *place;
	enum arrival arrival;
};

/* All that is known about one address of a module. A location_t points to one. */
struct place {
	uint64_t address;
	bool is_call; /* the address is the last byte of a call, not an instruction's first */
	struct module *module;
	struct recent_place caller; /* where its function returned to, when last unwound */
	struct rule rule;
	const struct frame *symbols;
	size_t symbol_count;
};

/* Locations point to places, so places cannot move with a set's items. */
struct keyed_place {
	uint64_t key;
	struct place *place;
};

enum {
	RECENT_PLACE_BITS = 14
};

struct symbolizer {
	GPtrArray *modules;
	GHashTable *modules_by_identity;
	GHashTable *roots; /* descriptors, by identity */
	struct module *kernel, *unmapped, *profiler;
	struct kernel_symbols *kernel_symbols;
	bool debuginfod_allowed;
	GPtrArray *notes;
	GStringChunk *strings; /* names and file names, each once */
	GPtrArray *retired;    /* frames that were handed out and then replaced */
	struct recent_place *recent;
	uint64_t last_layout;
};

/* The place at an address, made if new. */
struct place *module_place(struct module *module, uint64_t address, bool is_call);
/* Whether the module's file can be read. Ask before each piece of work on it. */
bool module_is_readable(struct module *module);
/* Tells the user, once, something about this module's names. */
void module_note(struct module *module, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A copy that lives as long as the symbolizer; NULL for NULL. */
const char *module_keep_string(struct module *module, const char *text);

/* For DWARF's addresses: linkers move discarded code to 0 or 1, where a segment may begin too. */
static inline bool module_has_code_at(const struct module *module, uint64_t address)
{
	return address > 1 && elf_file_code_at(module->file, address).size;
}

static inline struct place *place_of(location_t location)
{
	return (struct place *)(uintptr_t)location;
}

#endif
