#include "characterizer/translate/clusters.h"

struct open_cluster {
	struct sum word; /* its base is invalid if nothing may join */
	struct access *last;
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

enum {
	MOST_LAYERS = 127
};

/* Fails if the bytes of `inner` would not all be in equally many accesses. */
static bool add_bytes(struct cluster *cluster, const struct access *access, int64_t distance)
{
	int64_t below = cluster->low - distance;
	if (below > 0) {
		cluster->bytes <<= below;
		cluster->inner <<= below;
		cluster->span += below;
		cluster->low -= below;
	}
	unsigned offset = distance - cluster->low;
	uint64_t bytes = ~(uint64_t)0 >> (LINE_BYTES - VG_MIN(access->size, LINE_BYTES));
	uint64_t inner = bytes >> 1 << offset;
	if (inner && inner == cluster->inner && cluster->layers < MOST_LAYERS)
		cluster->layers++;
	else if (inner && (inner & cluster->inner || cluster->layers > 1))
		return false;
	cluster->bytes |= bytes << offset;
	cluster->inner |= inner;
	cluster->span = VG_MAX(cluster->span, offset + access->size);
	cluster->use = access->is_write;
	cluster->needs = line_needs(cluster->use);
	return true;
}

/* A write may join a cluster that reads exactly its bytes: recording a write covers the read. */
static bool may_join(const struct cluster *cluster, const struct access *access, int64_t distance)
{
	if (distance < cluster->low + cluster->span - LINE_BYTES ||
	    distance > cluster->low + LINE_BYTES - access->size)
		return false;
	return cluster->use == access->is_write ||
	       (access->is_write && distance == cluster->low && access->size == cluster->span &&
		cluster->bytes == ~(uint64_t)0 >> (LINE_BYTES - cluster->span));
}

/* A read after the thread's own write is no communication, so those two must keep their order. */
static bool must_follow(const struct cluster *cluster, const struct access *access,
			int64_t distance)
{
	return (cluster->use == USE_WRITE || access->is_write) &&
	       distance > cluster->low - access->size && distance < cluster->low + cluster->span;
}

static bool join(struct clusterer *clusterer, struct access *access, struct sum address)
{
	for (unsigned i = clusterer->count; i-- > clusterer->first_open;) {
		struct open_cluster *open = &clusterer->open[i];
		struct cluster *cluster = &clusterer->block->clusters[i], joined = *cluster;
		int64_t distance = (uint64_t)address.constant - open->word.constant;
		if (open->word.base != address.base)
			continue;
		if (may_join(cluster, access, distance) && add_bytes(&joined, access, distance)) {
			*cluster = joined;
			access->word = i;
			access->displacement = distance;
			open->last->next = access - open->last;
			open->last = access;
			return true;
		}
		if (must_follow(cluster, access, distance))
			break;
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
	*cluster = (struct cluster){ .noted = NOT_NOTED,
				     .layers = 1,
				     .first = access - clusterer->block->accesses };
	add_bytes(cluster, access, 0);
	if (!is_plain)
		cluster->needs = LINE_NEVER;
	access->word = clusterer->count;
	clusterer->open[clusterer->count++] = (struct open_cluster){ address, access };
	return true;
}

const struct cluster *clusterer_close(struct clusterer *clusterer)
{
	clusterer->first_open = clusterer->count;
	return clusterer->block->clusters + clusterer->count;
}
