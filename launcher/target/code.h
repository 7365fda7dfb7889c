/* Finds the very files that a process has mapped, and keeps its address space up to date. */
#ifndef TARGET_CODE_H
#define TARGET_CODE_H

#include "target/tasks.h"

/* How the name of each build of the preloaded library starts. */
#define PRELOAD_LIBRARY "libshumai-preload"

struct code;

/* For one run of the target. */
struct code *code_new(struct symbolizer *symbolizer);
void code_free(struct code *code);

/* Opens the mapped file, even if it was deleted or lies in another mount namespace; or -1. */
int code_open_mapped_file(const struct code *code, pid_t pid, const struct mapping *mapping);
struct module *code_module(struct code *code, struct process *process,
			   const struct mapping *mapping);

/* An executable mapping has appeared. */
void code_map(struct code *code, struct process *process, const struct mapping *mapping);
/* The process runs another program now. */
void code_forget(struct code *code, struct process *process);
/* Takes the mappings from /proc. Returns whether they had changed. */
bool code_reread(struct code *code, struct process *process, uint64_t now);

/* The names of all files that were seen mapped. The array borrows them. */
GPtrArray *code_module_names(const struct code *code);

/* Says whether the process writes its perf map only because we asked, from now on. */
void code_claim_perf_map(struct code *code, struct process *process, bool is_ours);
/* Opens the claimed maps that have appeared, and unlinks them, so that even a kill leaves none. */
void code_take_perf_maps(struct code *code);
/* Hands the perf maps that the processes have written to the symbolizer. False if there is none. */
bool code_load_perf_maps(struct code *code);

#endif
