/* What threads and ranks pass to each other. */
#ifndef RUNNER_CHARACTERIZE_COMMUNICATION_H
#define RUNNER_CHARACTERIZE_COMMUNICATION_H

#include "model/model.h"
#include "runner/characterize/findings.h"

/* `rows` gives each struct found_thread that is listed its index in "threads", plus 1. */
void communication_fill(const struct findings *findings, GHashTable *rows,
			struct communication *into);

#endif
