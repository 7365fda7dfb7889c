/* The counters that differ between two points. */
#ifndef ANALYSIS_DIFFERENCES_H
#define ANALYSIS_DIFFERENCES_H

#include "analysis/change.h"

/*
 * Lists those that moved by more than they vary between runs, the largest move first. Where the
 * result is a rate, they are per operation.
 */
void differences_of_counters(struct moved_counter_list *list, const struct point_pair *pair);

#endif
