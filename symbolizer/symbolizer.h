/*
 * Modules, unwinding and names. Knows nothing of perf or processes: bytes in, frames out.
 * One thread at a time may use a symbolizer and what belongs to it.
 */
#ifndef SYMBOLIZER_SYMBOLIZER_H
#define SYMBOLIZER_SYMBOLIZER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "flamegraph/breakdown.h"

/* Owns the modules and their caches. It lasts for a whole sweep, so that no file is read twice. */
struct symbolizer;
struct module;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);
/* Lets it ask the servers in DEBUGINFOD_URLS. Otherwise it never connects to anything. */
void symbolizer_allow_debuginfod(struct symbolizer *symbolizer, bool allowed);

/*
 * The module for an open ELF file; takes the descriptor. The same file gives the same module.
 * `path` is its name as the target sees it, and `root_fd` (borrowed; -1 for our own) the target's
 * root folder, in which separate debug files are sought. Reads no more than headers until asked.
 */
struct module *symbolizer_open_file(struct symbolizer *symbolizer, int fd, const char *path,
				    int root_fd);
/* An ELF image that has no file, such as the vdso. The bytes are copied. */
struct module *symbolizer_open_image(struct symbolizer *symbolizer, const char *name,
				     const void *bytes, size_t size);
/* A file that could not be opened: its code is named by offset. */
struct module *symbolizer_open_missing(struct symbolizer *symbolizer, const char *path);
/* One process's generated code, "[anon]" unless a perf map names it. Each call gives a new one. */
struct module *symbolizer_open_jit(struct symbolizer *symbolizer);

struct jit_name {
	char *function;
	char *file; /* or NULL */
};

/* Turns a perf map's name into the one to show, in new strings. False keeps the name as it is. */
typedef bool (*jit_name_reader)(const char *text, struct jit_name *name);
/*
 * Names that code from a perf map; takes the descriptor. Call it before asking for names.
 * `read_name` may be NULL.
 */
void module_set_perf_map(struct module *jit, int fd, jit_name_reader read_name);

/* Whether its file was written over in place: a new mapping of that file is another module. */
bool module_was_overwritten(struct module *module);

/* The executable mappings of one process. A new mapping replaces whatever it overlaps. */
struct address_space;

struct address_space *address_space_new(struct symbolizer *symbolizer);
struct address_space *address_space_fork(const struct address_space *parent);
void address_space_free(struct address_space *space);
void address_space_map(struct address_space *space, uint64_t start, uint64_t end,
		       uint64_t file_offset, struct module *module);
bool address_space_covers(const struct address_space *space, uint64_t address);

/*
 * Code that the launcher added to a target stands for other code. For each address that is new to
 * it, the unwinder asks for the original one: the true return address behind a hook's stub, or the
 * home of a moved instruction. 0 means none. Answers are kept until the mappings change or the
 * translator is set again.
 */
typedef uint64_t (*address_translator)(void *context, uint64_t address, bool is_return_address);
void address_space_set_translator(struct address_space *space, address_translator translate,
				  void *context);

/* DWARF register numbers: x86-64's 0 to 15, or arm64's x0 to x30 and sp. */
enum {
	SNAPSHOT_REGISTERS = 32
};

struct stack_piece {
	uint64_t address;
	size_t size;
	const void *bytes;
};

/*
 * A thread's state at one moment. The stack pointer is always known. Of a sleeping thread, whose
 * state comes from /proc, few other registers are.
 */
struct snapshot {
	uint64_t pc;
	uint64_t registers[SNAPSHOT_REGISTERS];
	uint32_t known_registers;     /* a bit each */
	struct stack_piece pieces[2]; /* the second: the stack that a signal handler left */
	/* For a thread that is standing still: reads what the pieces lack. May be NULL. */
	bool (*read_word)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

/* A place in some module's code, valid for the symbolizer's life whatever is mapped later. */
typedef uint64_t location_t;

enum unwind_end {
	UNWIND_ROOT,
	UNWIND_OUT_OF_SNAPSHOT, /* a larger copy of the stack would have gone further */
	UNWIND_LOST,		/* no rule, or a rule that led nowhere */
};

struct chain {
	GArray *locations; /* of location_t, innermost first; the caller makes it */
	/* How far from the stack pointer the unwinder read; UINT64_MAX if on another stack. */
	uint64_t reach;
};

/*
 * Replaces the chain with the snapshot's. Whatever the result, it holds every frame recovered and
 * no guessed one; anything but UNWIND_ROOT means that callers are missing.
 */
enum unwind_end unwind(struct address_space *space, const struct snapshot *snapshot,
		       struct chain *chain);

/* The location of an address without unwinding: a return address stands for the call before it. */
location_t address_space_locate(struct address_space *space, uint64_t address, bool is_return);
location_t symbolizer_locate_kernel(struct symbolizer *symbolizer, uint64_t address,
				    bool is_return);
/* The frame `[shumai-exec]`, which stands for any of our own code in a target. */
location_t symbolizer_locate_profiler(struct symbolizer *symbolizer);

/*
 * The frames at a location, outermost first: at least one. They live as long as the symbolizer.
 * Each name is demangled, or is MODULE+0xFUNCTION_START.
 */
const struct frame *symbolizer_resolve(struct symbolizer *symbolizer, location_t location,
				       size_t *count);
/* False too where the bounds of the functions are not known. */
bool locations_share_function(location_t one, location_t other);
/* Resolves all locations in files, in the order that takes the least memory. */
void symbolizer_resolve_all(struct symbolizer *symbolizer);
/* The same while more locations are to come, so the debug information stays in memory. */
void symbolizer_resolve_so_far(struct symbolizer *symbolizer);
/*
 * The own frame (flamegraph/own_code.h) of these locations, innermost first; NULL if all are
 * library code. One chain shows no other callers, so a call tree reveals more wrappers.
 */
const struct frame *symbolizer_own_frame(struct symbolizer *symbolizer, const location_t *locations,
					 size_t count);
struct module *symbolizer_module_of(struct symbolizer *symbolizer, location_t location);
/* Sets `address` and `is_call`, and returns the mapping, whose texts are the symbolizer's. */
struct code_mapping symbolizer_address_of(location_t location, struct address_node *node);

/* What the user should know about names (a stale debug file, a missing .dwo); strings, borrowed. */
const GPtrArray *symbolizer_notes(const struct symbolizer *symbolizer);

/* A function as the file's symbols or unwind ranges give it. Addresses are the file's own. */
struct function {
	const char *linkage_name; /* NULL in stripped code */
	uint64_t address;
	uint64_t size;
	bool indirect; /* a GNU ifunc: the address is its resolver's */
};

/* Visits every function symbol, aliases too, in the module's and its debug files' tables. */
void module_each_function(struct module *module,
			  void (*visit)(void *context, const struct function *function),
			  void *context);
/* The function around an address, by symbol or else by unwind range. */
bool module_function_at(struct module *module, uint64_t address, struct function *function);
/* The name as frames show it. Free it with g_free. */
char *symbolizer_demangle(const char *linkage_name);

#endif
