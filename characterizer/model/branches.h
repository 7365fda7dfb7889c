/* Counts which way branches go after each history. The launcher makes entropies of that. */
#ifndef CHARACTERIZER_MODEL_BRANCHES_H
#define CHARACTERIZER_MODEL_BRANCHES_H

#include "characterizer/model/block.h"
#include "characterizer/model/counts.h"

/* The branch at an address. It outlasts the translations of its code. */
struct branch *branch_at(Addr address);
void branches_add(struct branch *branch, bool taken);
void branches_report(const struct count_set *count_set);

#endif
