#include "characterizer/translate/clusters.h"

/* A longer one would straddle two lines more often than not. */
enum {
	MOST_BYTES = 32
};

struct open_cluster {
	struct sum word; /* its base is invalid if nothing may join */
	struct access *last;
	int64_t end; /* from the word to past the last byte */
};

void clusterer_start(struct clusterer *clusterer, const IRSB *code, const struct block *block)
{
	*clusterer = (struct clusterer){
		.temporaries = LibVEX_Alloc(code->tyenv->types_used * sizeof(struct sum)),
		.block = block,
		/* A statement may both read and write. */
		.open = LibVEX_Alloc(2 * code->stmts_used * sizeof(struct open_cluster)),
	};
	for (int i = 0; i < code->tyenv->types_used; i++)
		clusterer->temporaries[i] = (struct sum){ .base = i };
}

void clusterer_follow(struct clusterer *clusterer, const IRStmt *statement)
{
	if (statement->tag != Ist_WrTmp)
		return;
	const IRExpr *data = statement->Ist.WrTmp.data;
	IROp op = operation_of(data);
	if ((op != Iop_Add64 && op != Iop_Sub64) || data->Iex.Binop.arg1->tag != Iex_RdTmp ||
	    data->Iex.Binop.arg2->tag != Iex_Const)
		return;
	struct sum sum = clusterer->temporaries[data->Iex.Binop.arg1->Iex.RdTmp.tmp];
	uint64_t constant = data->Iex.Binop.arg2->Iex.Const.con->Ico.U64;
	sum.constant = (uint64_t)sum.constant + (op == Iop_Add64 ? constant : -constant);
	clusterer->temporaries[statement->Ist.WrTmp.tmp] = sum;
}

static void add_bytes(struct cluster *cluster, const struct access *access)
{
	if ((int64_t)access->displacement < cluster->low) {
		cluster->bytes <<= cluster->low - access->displacement;
		cluster->inner <<= cluster->low - access->displacement;
		cluster->low = access->displacement;
	}
	uint64_t bytes = ~(uint64_t)0 >> (LINE_BYTES - access->size);
	cluster->bytes |= bytes << (access->displacement - cluster->low);
	cluster->inner |= (bytes - 1) << (access->displacement - cluster->low);
}

/* A write may join the reads of just its bytes: what is known for writing is for reading too. */
static bool may_join(const struct cluster *cluster, const struct open_cluster *open,
		     const struct access *access, int64_t distance)
{
	if (distance < open->end - MOST_BYTES ||
	    distance > cluster->low + MOST_BYTES - access->size)
		return false;
	return cluster->use == access->is_write || (access->is_write && distance == cluster->low &&
						    distance + access->size == open->end);
}

static bool join(struct clusterer *clusterer, struct access *access, struct sum address)
{
	for (unsigned i = clusterer->first_open; i < clusterer->count; i++) {
		struct open_cluster *open = &clusterer->open[i];
		struct cluster *cluster = &clusterer->block->clusters[i];
		int64_t distance = (uint64_t)address.constant - open->word.constant;
		if (open->word.base != address.base || !may_join(cluster, open, access, distance))
			continue;
		access->word = i;
		access->displacement = distance;
		cluster->use = access->is_write;
		add_bytes(cluster, access);
		open->end = VG_MAX(open->end, distance + access->size);
		open->last->next = access - open->last;
		open->last = access;
		return true;
	}
	return false;
}

bool clusterer_add(struct clusterer *clusterer, struct access *access,
		   const struct memory_effect *effect)
{
	bool is_plain = !access->is_streaming && access->size <= LINE_BYTES;
	struct sum address = { IRTemp_INVALID };
	if (is_plain && !effect->guard && effect->address->tag == Iex_RdTmp) {
		address = clusterer->temporaries[effect->address->Iex.RdTmp.tmp];
		if (join(clusterer, access, address))
			return false;
	} else if (is_plain && !effect->guard) {
		access->word = NO_WORD;
		access->displacement = effect->address->Iex.Const.con->Ico.U64;
		return false;
	}

	struct cluster *cluster = &clusterer->block->clusters[clusterer->count];
	*cluster = (struct cluster){ .use = access->is_write,
				     .first = access - clusterer->block->accesses };
	if (is_plain)
		add_bytes(cluster, access);
	else
		cluster->low = NEVER_RECENT;
	access->word = clusterer->count;
	clusterer->open[clusterer->count++] =
		(struct open_cluster){ address, access, access->size };
	return true;
}

const struct cluster *clusterer_close(struct clusterer *clusterer)
{
	clusterer->first_open = clusterer->count;
	return clusterer->block->clusters + clusterer->count;
}
