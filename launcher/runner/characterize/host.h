/* This machine's caches and peaks, to which a characterization is compared. */
#ifndef RUNNER_CHARACTERIZE_HOST_H
#define RUNNER_CHARACTERIZE_HOST_H

#include <stdint.h>

#include "model/model.h"

/* Whether the kernel describes the caches. If not, the model assumes a common size. */
bool host_knows_caches(void);
/* The last-level cache that this many threads have between them, if each gets its own. */
uint64_t host_cache_bytes(const struct environment *machine, int threads);
/* Sets the roofline's peaks for this many threads. False if no bandwidth has been measured. */
bool host_roofs(int threads, struct roofs *roofs);

/* The rest differs per architecture. */

/* Runs some microseconds of the widest double-precision arithmetic; returns its operations. */
double host_run_flops(void);
/* Names the instruction and the remedy; NULL if it is one that is meant to trap. */
char *host_explain_instruction(const uint8_t code[16]);

#endif
