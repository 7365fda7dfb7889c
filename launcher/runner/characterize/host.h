/* What of this machine a characterization is set against. `machine` is from environment_machine. */
#ifndef RUNNER_CHARACTERIZE_HOST_H
#define RUNNER_CHARACTERIZE_HOST_H

#include <stdint.h>

#include "base/json.h"

/* Whether the kernel describes the caches. If not, the model assumes a common size. */
bool host_knows_caches(const cJSON *machine);
/* The last-level cache that this many threads have between them, if each gets its own. */
uint64_t host_cache_bytes(const cJSON *machine, int threads);
/* Adds "peak": the roofs for this many threads, or the reason why they are not known. */
void host_add_roofs(const cJSON *machine, int threads, cJSON *found, cJSON *run);

/* The rest differs per architecture. */

/* Runs some microseconds of the widest double-precision arithmetic; returns its operations. */
double host_run_flops(void);
/* Names the instruction and the remedy; NULL if it is one that is meant to trap. */
char *host_explain_instruction(const uint8_t code[16]);

#endif
