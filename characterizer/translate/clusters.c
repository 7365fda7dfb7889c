#include "characterizer/translate/clusters.h"

struct open_cluster {
	struct sum word; /* its base is invalid if nothing may join */
	struct access *last;
};

void clusterer_start(struct clusterer *clusterer, const IRSB *code, struct cluster *clusters)
{
	*clusterer = (struct clusterer){
		.temporaries = LibVEX_Alloc(code->tyenv->types_used * sizeof(struct sum)),
		.clusters = clusters,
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

static void add_bytes(struct cluster *cluster, const struct access *access, int distance)
{
	if (distance < cluster->low) {
		cluster->touched <<= cluster->low - distance;
		cluster->written <<= cluster->low - distance;
		cluster->low = distance;
	}
	cluster->high = VG_MAX(cluster->high, distance + access->size - 1);
	uint64_t bytes = ~(uint64_t)0 >> (LINE_BYTES - access->size) << (distance - cluster->low);
	cluster->touched |= bytes;
	cluster->written |= access->is_write ? bytes : 0;
}

static bool join(struct clusterer *clusterer, struct access *access, struct sum address)
{
	for (unsigned i = clusterer->first_open; i < clusterer->count; i++) {
		struct open_cluster *open = &clusterer->open[i];
		struct cluster *cluster = &clusterer->clusters[i];
		int64_t distance = (uint64_t)address.constant - open->word.constant;
		if (open->word.base != address.base || distance <= cluster->high - LINE_BYTES ||
		    distance > cluster->low + LINE_BYTES - access->size)
			continue;
		add_bytes(cluster, access, distance);
		access->word = i;
		access->displacement = distance;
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

	struct cluster *cluster = &clusterer->clusters[clusterer->count];
	*cluster = (struct cluster){ .first = access, .high = is_plain ? 0 : LINE_BYTES };
	if (is_plain)
		add_bytes(cluster, access, 0);
	access->word = clusterer->count;
	clusterer->open[clusterer->count++] = (struct open_cluster){ address, access };
	return true;
}

const struct cluster *clusterer_close(struct clusterer *clusterer)
{
	clusterer->first_open = clusterer->count;
	return clusterer->clusters + clusterer->count;
}
