/* Tells the ends of windows that were open when we attached from markers that do not pair up. */
#ifndef RUNNER_ATTACH_BALANCE_H
#define RUNNER_ATTACH_BALANCE_H

#include "runner/inferior.h"

struct balance;

struct balance *balance_new(struct inferior *inferior);
void balance_free(struct balance *balance);

/* Takes those lone ends out of the threads' counts of mismatches. */
void balance_poll(struct balance *balance);
/* Fails the session if weak undefined markers, of which we may miss some, did not pair up. */
void balance_finish(struct balance *balance);

#endif
