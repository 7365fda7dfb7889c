#include "characterizer/model/loops.h"

#include "characterizer/model/memory.h"

enum {
	LEAST_ROUNDS = 12,
	MOST_CLUSTERS = 32,
	BATCH_WORDS = 32, /* checked with vector instructions */
};

/* A cluster's words in successive rounds. */
struct walk {
	struct cluster *cluster;
	Addr first;
	int64_t step;
};

/* Zero if the word lies as far from the one a round before it as that does from its own. */
static inline uint64_t unevenness(const uint64_t *word, size_t width)
{
	return word[2 * width] - 2 * word[width] + word[0];
}

/* How many rounds in a row take the path, with each word moving by a step of its own. */
static size_t even_rounds(const struct path *path, const uint64_t *word, size_t width, size_t most)
{
	if (most < LEAST_ROUNDS || word[0] != (uint64_t)path || word[width] != (uint64_t)path)
		return 0;
	size_t even = 0, length = (most - 2) * width;
	for (; even + BATCH_WORDS <= length; even += BATCH_WORDS) {
		uint64_t uneven = 0;
		for (size_t i = 0; i < BATCH_WORDS; i++)
			uneven |= unevenness(word + even + i, width);
		if (uneven)
			break;
	}
	while (even < length && !unevenness(word + even, width))
		even++;
	return 2 + even / width;
}

static Addr lowest_word(const struct walk *walk, size_t rounds)
{
	return walk->first + (rounds - 1) * VG_MIN(walk->step, 0);
}

static uint64_t stride_of(const struct walk *walk)
{
	return walk->step < 0 ? -(uint64_t)walk->step : (uint64_t)walk->step;
}

static bool ends_below(const struct walk *lower, const struct walk *upper, size_t rounds)
{
	const struct cluster *cluster = lower->cluster;
	return lowest_word(lower, rounds) + (rounds - 1) * stride_of(lower) + cluster->low +
		       cluster->span <=
	       lowest_word(upper, rounds) + upper->cluster->low;
}

/* A read after the thread's own write is no communication, so those two must keep their order. */
static bool may_come_first(const struct walk *early, const struct walk *late, size_t rounds)
{
	if ((early->cluster->use == USE_READ && late->cluster->use == USE_READ) ||
	    ends_below(early, late, rounds) || ends_below(late, early, rounds))
		return true;
	return early->first + early->cluster->low == late->first + late->cluster->low &&
	       early->step == late->step &&
	       stride_of(early) >= VG_MAX(early->cluster->span, late->cluster->span);
}

static bool are_independent(const struct walk *walks, size_t count, size_t rounds)
{
	for (size_t late = 1; late < count; late++)
		for (size_t early = 0; early < late; early++)
			if (!may_come_first(&walks[early], &walks[late], rounds))
				return false;
	return true;
}

/* Whether the rounds leave no byte out, and treat all of them alike. */
static bool is_dense(const struct walk *walk, const struct access *first)
{
	const struct cluster *cluster = walk->cluster;
	if (stride_of(walk) != cluster->span || cluster->span > LINE_BYTES || !walk->first ||
	    cluster->bytes != ~(uint64_t)0 >> (LINE_BYTES - cluster->span))
		return false;
	return first->is_write == cluster->use || first->size == cluster->span;
}

static void take_walk(const struct walk *walk, size_t rounds, const struct path *path)
{
	if (is_dense(walk, &path->block->accesses[walk->cluster->first]))
		memory_access_array(lowest_word(walk, rounds), rounds, walk->cluster, path);
	else
		for (size_t i = 0; i < rounds; i++)
			memory_access_cluster(walk->first + i * walk->step, walk->cluster, path);
}

size_t loop_repeat(const struct path *path, const uint64_t *word, size_t most)
{
	size_t count = path->clusters_end - path->clusters, width = count + 1;
	size_t rounds = even_rounds(path, word, width, most);
	if (rounds < LEAST_ROUNDS || count > MOST_CLUSTERS)
		return 0;
	struct walk walks[MOST_CLUSTERS];
	for (size_t i = 0; i < count; i++)
		walks[i] = (struct walk){ &path->clusters[i], word[1 + i],
					  word[1 + i + width] - word[1 + i] };
	if (!are_independent(walks, count, rounds))
		return 0;
	for (size_t i = 0; i < count; i++)
		take_walk(&walks[i], rounds, path);
	return rounds;
}
