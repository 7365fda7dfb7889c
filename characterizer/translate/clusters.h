/* Groups a block's accesses whose addresses differ by small constants. */
#ifndef CHARACTERIZER_TRANSLATE_CLUSTERS_H
#define CHARACTERIZER_TRANSLATE_CLUSTERS_H

#include "characterizer/model/block.h"
#include "characterizer/translate/operands.h"

/* A value as another temporary plus a constant. */
struct sum {
	IRTemp base;
	int64_t constant;
};

struct clusterer {
	struct sum *temporaries;
	const struct block *block;
	struct open_cluster *open;
	unsigned first_open;
	unsigned count;
};

/* The block has room for a cluster to each access. This lasts until the translation is done. */
void clusterer_start(struct clusterer *clusterer, const IRSB *code, const struct block *block);
void clusterer_follow(struct clusterer *clusterer, const IRStmt *statement);
/* Says where the access's address comes from. Returns whether it starts a new cluster. */
bool clusterer_add(struct clusterer *clusterer, struct access *access,
		   const struct memory_effect *effect);
/* At an exit: no later access joins an earlier one. Returns the end of the clusters so far. */
const struct cluster *clusterer_close(struct clusterer *clusterer);

#endif
