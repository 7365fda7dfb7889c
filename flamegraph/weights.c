#include "flamegraph/weights.h"

#include <glib.h>
#include <math.h>
#include <string.h>

void weights_clear(struct weights *weights)
{
	id_set_clear(&weights->items);
	id_set_clear(&weights->threads);
	*weights = WEIGHTS_EMPTY;
}

double weights_slice_seconds(const struct weights *weights)
{
	return SHORTEST_SLICE_SECONDS * (1 << weights->doublings);
}

const struct profile_thread *weights_thread(const struct weights *weights, uint32_t thread)
{
	return thread ? id_set_at(&weights->threads, thread) : NULL;
}

/* 0 if the thread is new and the table has `most` threads already. */
static uint32_t thread_within(struct id_set *threads, const struct profile_thread *thread,
			      uint32_t most)
{
	return threads->count < most ? id_set_intern(threads, thread)
				     : id_set_find(threads, thread);
}

static uint32_t intern_thread(struct id_set *threads, struct profile_thread thread)
{
	uint32_t id = thread_within(threads, &thread, MOST_SINGLE_THREADS);
	thread.tid = 0;
	id = id ?: thread_within(threads, &thread, MOST_SINGLE_THREADS * 3 / 2);
	if (id)
		return id;
	thread.pid = 0;
	for (size_t end = strlen(thread.name); end > 1 && g_ascii_isdigit(thread.name[end - 1]);)
		thread.name[--end] = '\0';
	return thread_within(threads, &thread, MOST_THREADS - 1)
		       ?: id_set_intern(threads, &(struct profile_thread){ "[other]", "[other]" });
}

static void add(struct id_set *items, struct weight weight)
{
	double value = weight.value;
	weight.value = 0;
	((struct weight *)id_set_at(items, id_set_intern(items, &weight)))->value += value;
}

static void double_slices(struct weights *weights)
{
	struct id_set merged = WEIGHTS_EMPTY.items;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		weight.slice >>= 1;
		add(&merged, weight);
	}
	id_set_clear(&weights->items);
	weights->items = merged;
	weights->first_slice >>= 1;
	weights->last_slice >>= 1;
	weights->doublings++;
}

/* Times are clamped to four months, which keeps slices and doublings within their bounds. */
static int32_t slice_at(const struct weights *weights, double seconds)
{
	return (int32_t)floor(CLAMP(seconds, -1e7, 1e7) / weights_slice_seconds(weights));
}

static int64_t slice_count(const struct weights *weights)
{
	return (int64_t)weights->last_slice - weights->first_slice + 1;
}

void weights_cover(struct weights *weights, double seconds)
{
	int32_t slice = slice_at(weights, seconds);
	bool is_first = slice_count(weights) <= 0;
	weights->first_slice = is_first ? slice : MIN(weights->first_slice, slice);
	weights->last_slice = is_first ? slice : MAX(weights->last_slice, slice);
	while (slice_count(weights) > MOST_SLICES)
		double_slices(weights);
}

void weights_add(struct weights *weights, uint64_t key, double from, double to, double value)
{
	weights_cover(weights, from);
	weights_cover(weights, to);
	weights_thin(weights, MOST_WEIGHTS);

	int32_t slice = slice_at(weights, from);
	for (int32_t last = slice_at(weights, to); slice < last; slice++) {
		double end = (slice + 1) * weights_slice_seconds(weights);
		double part = to > from ? value * CLAMP((end - from) / (to - from), 0, 1) : 0;
		add(&weights->items, (struct weight){ key, 0, slice, part });
		value -= part;
		from = end;
	}
	add(&weights->items, (struct weight){ key, 0, slice, value });
}

struct timed_weight weights_timed(const struct weights *weights, struct weight weight)
{
	return (struct timed_weight){ weights_thread(weights, weight.thread),
				      (weight.slice + 0.5) * weights_slice_seconds(weights),
				      weights->doublings, weight.value };
}

void weights_add_timed(struct weights *weights, uint64_t key, struct timed_weight weight)
{
	if (!(weight.value > 0))
		return;
	while (weights->doublings < weight.doublings)
		double_slices(weights);
	weights_cover(weights, weight.seconds);
	weights_thin(weights, MOST_WEIGHTS);
	uint32_t thread = weight.thread ? intern_thread(&weights->threads, *weight.thread) : 0;
	add(&weights->items,
	    (struct weight){ key, thread, slice_at(weights, weight.seconds), weight.value });
}
