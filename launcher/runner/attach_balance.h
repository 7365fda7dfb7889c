/* Tells the ends of windows that were open when we attached from markers that do not pair up. */
#ifndef RUNNER_ATTACH_BALANCE_H
#define RUNNER_ATTACH_BALANCE_H

#include "runner/inferior.h"

struct balance {
	struct inferior *inferior;
	GHashTable *
		forgiven; /* by thread ID: how many of its ends had their begin before the attach */
	bool is_off;
};

/* Takes the ends whose begins we missed out of the threads' counts of mismatches. */
void balance_poll(struct balance *balance);
/* Fails the session if weak undefined markers, of which we may miss some, did not pair up. */
void balance_finish(struct balance *balance);

#endif
