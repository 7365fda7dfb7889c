/* The machine and the program that a result came from: its "env". */
#ifndef STORE_ENVIRONMENT_H
#define STORE_ENVIRONMENT_H

#include "model/model.h"
#include "plan/plan.h"

/*
 * Never fails: what cannot be found out is null, with the reason under "unavailable". The machine,
 * each repository and each version of a binary are looked at once per process, so the first call
 * belongs before the first run. For the main thread only, like the call below.
 */
struct environment *environment_describe(const struct plan *plan,
					 const struct configuration *configuration);

/* The machine's part alone, as this process may use it. */
const struct environment *environment_machine(void);

#endif
