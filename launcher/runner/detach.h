/* Takes our hooks and our memory out of the processes that we leave running. */
#ifndef RUNNER_DETACH_H
#define RUNNER_DETACH_H

#include "runner/injection.h"

void detach_all(struct injection *injection);

#endif
