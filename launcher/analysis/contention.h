/* A point's locks and waits, from those of its profiled runs. */
#ifndef ANALYSIS_CONTENTION_H
#define ANALYSIS_CONTENTION_H

#include "model/result.h"

void contention_derive(struct point *point);

#endif
