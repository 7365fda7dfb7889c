/*
 * Bytes and calls are sampled apart, so that neither large nor small blocks blur the other's total.
 * Each is cut into intervals, and one unit at a random place in each interval stands for it all.
 * That has no bias, and a thread's total is off by less than one interval.
 */
#include "preload/heap/sampler.h"

enum {
	/* The interval is doubled or halved after this many samples, to keep them this far apart.
	 */
	SAMPLES_PER_STEP = 32,
	SHORTEST_GAP_US = 125,
	LONGEST_GAP_US = 500,
	/* The interval of bytes also doubles for good with each further so many live samples. */
	BLOCKS_PER_DOUBLING = 8192,
};

/* The interval that a process's threads take next. An update lost to a race is harmless. */
struct pace {
	uint32_t shift;
	uint32_t samples;
	uint64_t since;
};

__thread struct sampler sampler __attribute__((tls_model("initial-exec")));
static const uint32_t no_epoch;
const volatile uint32_t *sampler_epoch = &no_epoch;

static struct pace byte_pace, call_pace;
static uint32_t pace_epoch, blocks_at_epoch;

/* SplitMix64. */
static uint64_t next_random(void)
{
	uint64_t bits = sampler.random += 0x9e3779b97f4a7c15U;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
	return bits ^ bits >> 31;
}

static void start_interval(struct countdown *countdown, const struct pace *pace)
{
	countdown->interval = UINT64_C(1) << __atomic_load_n(&pace->shift, __ATOMIC_RELAXED) % 64;
	countdown->left = next_random() & (countdown->interval - 1);
	countdown->rest = countdown->interval - 1 - countdown->left;
}

static void adjust_pace(struct pace *pace, bool is_crowded)
{
	const uint32_t longest_shift = 48;
	if (++pace->samples < SAMPLES_PER_STEP)
		return;
	uint64_t now = agent_now(), gap = (now - pace->since) / SAMPLES_PER_STEP;
	uint32_t shift = pace->shift;
	if (gap < ticks_of_us(SHORTEST_GAP_US) || is_crowded)
		shift += shift < longest_shift;
	for (; gap > ticks_of_us(LONGEST_GAP_US) && shift && !is_crowded; gap /= 2)
		shift--;
	*pace = (struct pace){ shift, 0, now };
}

/* Passes `units`. Whole intervals among them need no random place. */
static struct heap_weight count_down(struct countdown *countdown, const struct pace *pace,
				     uint64_t units)
{
	struct heap_weight passed = { 0, countdown->interval };
	while (units > countdown->left) {
		passed.weight += countdown->interval;
		uint64_t end = countdown->left + 1 + countdown->rest;
		start_interval(countdown, pace);
		if (units < end) {
			countdown->left += end - units;
			return passed;
		}
		passed.weight += (units - end) & -countdown->interval;
		units = (units - end) & (countdown->interval - 1);
	}
	countdown->left -= units;
	return passed;
}

/* An epoch starts by taking every allocation, so that a window with few of them is exact. */
static void start_epoch(uint32_t epoch)
{
	if (__atomic_exchange_n(&pace_epoch, epoch, __ATOMIC_RELAXED) != epoch) {
		byte_pace = call_pace = (struct pace){ .since = agent_now() };
		blocks_at_epoch = block_count;
	}
	sampler.epoch = epoch;
	sampler.random = agent_now() ^ (uintptr_t)&sampler << 16;
	start_interval(&sampler.bytes, &byte_pace);
	start_interval(&sampler.calls, &call_pace);
}

/* A heap that only grows would fill the table of blocks at any fixed rate of samples. */
static bool is_crowded(void)
{
	int32_t live = (int32_t)(block_count - blocks_at_epoch);
	return live / BLOCKS_PER_DOUBLING > (int32_t)byte_pace.shift / 2;
}

bool sampler_weigh(size_t size, struct heap_weight *bytes, struct heap_weight *calls)
{
	sampler.weighed++;
	sampler_epoch = &agent.shared->heap.epoch;
	if (sampler.epoch != *sampler_epoch || !sampler.calls.interval)
		start_epoch(*sampler_epoch);
	*bytes = count_down(&sampler.bytes, &byte_pace, size);
	*calls = count_down(&sampler.calls, &call_pace, 1);
	if (bytes->weight)
		adjust_pace(&byte_pace, is_crowded());
	if (calls->weight)
		adjust_pace(&call_pace, false);
	return (bytes->weight || calls->weight) && agent.shared->sampling;
}
