/* What is known about each ELF file that the target maps. It is learnt once, for all runs. */
#ifndef HOOKS_BINARY_H
#define HOOKS_BINARY_H

#include <elfutils/libdw.h>

#include "hooks/markers.h"
#include "target/code.h"

struct binary {
	char *path;
	const char *name; /* the path's last part */
	struct elf_file *file;
	struct markers markers;
	bool debug_file_consulted;
	/* The following are NULL until they are needed. */
	struct module *module;
	GHashTable *patches; /* by function address */
	GHashTable *taken;   /* the addresses of all bytes that those change or move */
	Dwarf_CFI *frame_rules;
	uint8_t *branch_targets; /* a bit for each byte of code that may be jumped to from afar */
	GArray *far_branches;	 /* where those jumps may be */
	GArray *runtime_hooks;
};

/* A binary in a process. */
struct loaded {
	struct binary *binary;
	uint64_t bias; /* what turns the file's addresses into the process's */
};

/* A table that owns binaries. */
GHashTable *binaries_new(void);
/* The file at a path, which may be a link; NULL unless it is ELF for this machine. */
struct binary *binaries_open(GHashTable *binaries, const char *path);
/* Those that a process has mapped, or `only` that one, with their modules; without the agent. */
GArray *binaries_loaded(GHashTable *binaries, struct code *code, struct process *process,
			const GArray *mappings, const struct binary *only);
/* Whether any that has been met can open a window. */
bool binaries_have_markers(GHashTable *binaries);
/* For a binary that is not running yet. */
void binary_need_module(struct binary *binary, struct symbolizer *symbolizer);
/* Looks in its separate debug file for markers that it has lost. */
void binary_consult_debug_file(struct binary *binary, struct symbolizer *symbolizer);

bool binary_is_go(const struct binary *binary);
bool binary_has_interpreter(const struct binary *binary);
/* A static program whose symbols show that it starts no other. */
bool binary_runs_alone(const struct binary *binary);

/* What to add to the file's addresses. The mapping may start in the page before its segment. */
bool mapping_find_bias(const struct mapping *mapping, const struct elf_file *file, uint64_t *bias);

#endif
