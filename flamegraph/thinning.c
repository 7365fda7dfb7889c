/*
 * Keeps a table of weights small by pivotal sampling: of two small weights with one key, one is
 * drawn in proportion to its value and gets the sum. So each key's total stays exact, no key comes
 * to a thread or slice that did not have it, and any part of the table is an unbiased estimate, as
 * if it had been sampled less often. Large weights are left alone.
 *
 * Keys that differ in their upper 32 bits may have different units.
 */
#include "flamegraph/weights.h"

#include <glib.h>
#include <math.h>

enum {
	/* A stream keeps one in so many of its weights, and one more for each rare key. */
	REDUCTION = 4,
	LEAST_PER_THREAD = 2 * MOST_SLICES,
};

/* The weights of one thread in one unit. */
struct stream {
	uint32_t thread, unit;
	uint32_t count;
	double total;
	double small; /* weights below this are drawn */
	double owed;  /* what the draws have taken from it, less what they gave */
};

/* The same debt for a slice. A pool is the streams whose weights may be drawn against each other.
 */
struct slice_debt {
	uint32_t pool, unit;
	int32_t slice;
	double owed;
};

/* The small weight that waits for the next of its key and pool. */
struct waiting {
	uint64_t key;
	uint32_t pool;
	uint32_t weight;
};

struct thinning {
	struct id_set *items;
	struct id_set streams, debts;
	uint32_t *stream_of; /* by weight */
	uint32_t left;
	uint64_t draws;
};

static struct weight *weight_at(const struct thinning *thinning, uint32_t id)
{
	return id_set_at(thinning->items, id);
}

static struct stream *stream_of(const struct thinning *thinning, uint32_t id)
{
	return id_set_at(&thinning->streams, thinning->stream_of[id]);
}

static void find_streams(struct thinning *thinning, uint32_t most)
{
	struct id_set *streams = &thinning->streams;
	for (uint32_t id = 1; id <= thinning->items->count; id++) {
		const struct weight *weight = weight_at(thinning, id);
		thinning->stream_of[id] = id_set_intern(
			streams, &(struct stream){ weight->thread, weight->key >> 32 });
		stream_of(thinning, id)->count++;
		stream_of(thinning, id)->total += weight->value;
	}
	double fair_share = (double)most / REDUCTION / streams->count;
	for (uint32_t id = 1; id <= streams->count; id++) {
		struct stream *stream = id_set_at(streams, id);
		if (stream->count > fair_share)
			stream->small =
				stream->total / fmax((double)stream->count / REDUCTION, fair_share);
	}
}

static uint32_t debt_of(struct thinning *thinning, uint32_t pool, uint32_t id)
{
	return id_set_intern(&thinning->debts,
			     &(struct slice_debt){ pool, stream_of(thinning, id)->unit,
						   weight_at(thinning, id)->slice });
}

/*
 * Returns the weight that has won. The odds lean towards the thread and the slice that are owed
 * more, which keeps the totals of those far closer than chance would. The draws are the same every
 * time, so that a result reads the same every time.
 */
static uint32_t draw(struct thinning *thinning, uint32_t pool, const uint32_t ids[2])
{
	uint32_t debt_ids[2] = { debt_of(thinning, pool, ids[0]), debt_of(thinning, pool, ids[1]) };
	double *values[2], *slice_owed[2], *thread_owed[2];
	for (int i = 0; i < 2; i++) {
		values[i] = &weight_at(thinning, ids[i])->value;
		slice_owed[i] =
			&((struct slice_debt *)id_set_at(&thinning->debts, debt_ids[i]))->owed;
		thread_owed[i] = &stream_of(thinning, ids[i])->owed;
	}
	double lesser = fmin(*values[0], *values[1]);
	double lean = (*slice_owed[0] - *slice_owed[1] + *thread_owed[0] - *thread_owed[1]) / 4;
	double chance = ldexp((double)hash_mix(0, hash_mix(0, ++thinning->draws)), -64);
	int winner =
		chance * (*values[0] + *values[1]) >= *values[0] + CLAMP(lean, -lesser, lesser);
	double moved = *values[!winner];
	*values[winner] += moved;
	*values[!winner] = 0;
	*slice_owed[winner] -= moved;
	*slice_owed[!winner] += moved;
	*thread_owed[winner] -= moved;
	*thread_owed[!winner] += moved;
	thinning->left--;
	return ids[winner];
}

/*
 * A thread's weights are in the order of time, so those drawn against each other are close in time.
 * Threads share a pool only if their weights are alike, since a light thread would vanish
 * otherwise.
 */
static void draw_all(struct thinning *thinning, bool across_threads)
{
	struct id_set all_waiting = ID_MAP(struct waiting, weight);
	for (uint32_t id = 1; id <= thinning->items->count; id++) {
		const struct weight *weight = weight_at(thinning, id);
		double small = stream_of(thinning, id)->small;
		if (!(weight->value > 0 && weight->value < small))
			continue;
		uint32_t pool = across_threads ? (uint32_t)ilogb(small) : weight->thread;
		uint32_t place =
			id_set_intern(&all_waiting, &(struct waiting){ weight->key, pool });
		struct waiting *waiting = id_set_at(&all_waiting, place);
		uint32_t winner =
			waiting->weight ? draw(thinning, pool, (uint32_t[]){ waiting->weight, id })
					: id;
		waiting->weight = weight_at(thinning, winner)->value < small ? winner : 0;
	}
	id_set_clear(&all_waiting);
	id_set_clear(&thinning->debts);
}

static void drop_empty(struct id_set *items)
{
	uint32_t count = 0;
	for (uint32_t id = 1; id <= items->count; id++) {
		const struct weight *weight = id_set_at(items, id);
		if (weight->value > 0)
			*(struct weight *)id_set_at(items, ++count) = *weight;
	}
	items->count = count;
}

void weights_thin(struct weights *weights, uint32_t most)
{
	struct id_set *items = &weights->items;
	if (items->count <= MAX(most, weights->after_thinning / 2 * 3))
		return;
	id_set_drop_index(items);
	g_autofree uint32_t *streams = g_new(uint32_t, items->count + 1);
	struct thinning thinning = { items,
				     ID_MAP(struct stream, count),
				     { sizeof(struct slice_debt), 3 * sizeof(uint32_t) },
				     streams,
				     items->count,
				     (uint64_t)weights->after_thinning << 32 };
	find_streams(&thinning, most);
	draw_all(&thinning, false);
	if (thinning.left > most / 3 * 2 && weights->threads.count > 1)
		draw_all(&thinning, true);
	id_set_clear(&thinning.streams);
	drop_empty(items);
	weights->after_thinning = items->count;
}

uint32_t weights_most_per_thread(uint32_t threads)
{
	return MAX(MOST_WEIGHTS / 4 / MAX(threads, 1), LEAST_PER_THREAD);
}
