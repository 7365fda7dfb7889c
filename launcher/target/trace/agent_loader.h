/* Maps the agent's image into a seized process. */
#ifndef TARGET_TRACE_AGENT_LOADER_H
#define TARGET_TRACE_AGENT_LOADER_H

#include "preload/inject/entry.h"
#include "target/trace/ptrace_stop.h"

/* For a result of `ptrace_stop_syscall`: sets the error and is true if it is a failure. */
bool remote_failed(long result, const char *attempt, GError **error);

/*
 * An mmap that mlockall(MCL_FUTURE) does not populate. With `fd` -1 the memory is private and
 * anonymous.
 */
long remote_map(struct ptrace_stop *stopped, size_t size, int protection, long fd);

/* The mapping of the agent's code among these, or NULL. */
const struct mapping *agent_code_among(const GArray *mappings);
/* Returns the address at which the image starts, or 0. */
uint64_t agent_load(struct ptrace_stop *stopped, GError **error);
/* Memory of the image that starts there, free for any use between calls. */
uint64_t agent_scratch(uint64_t base);
uint64_t agent_zero_word(uint64_t base);
/* Runs `inject_entry` in the image that starts there. */
long agent_call(struct ptrace_stop *stopped, uint64_t base, const struct inject_request *request);

#endif
