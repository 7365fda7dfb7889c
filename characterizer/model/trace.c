#include "characterizer/model/trace.h"

#include "characterizer/base/arch.h"
#include "characterizer/base/channel.h"
#include "characterizer/model/branches.h"
#include "characterizer/model/ilp.h"
#include "characterizer/model/loops.h"
#include "characterizer/model/memory.h"
#include "characterizer/model/stacks.h"
#include "characterizer/model/targets.h"

enum {
	/* A burst stands for at most this share of what its thread has run so far... */
	BURSTS_IN_RUN = 48,
	/* ...and for at most this many times its own length. */
	MAX_BURST_WEIGHT = 2048,
	/* Beyond so many threads, each gets fewer bursts, down to the second figure. */
	FEW_THREADS = 32,
	LEAST_BURSTS_IN_RUN = 3,
	/* Lines at constant addresses are refreshed in the cache model this often. */
	STRETCHES_PER_SETTLING = 128,
	MAX_UNSETTLED = 1 << 15,
};

uint64_t trace[TRACE_WORDS + TRACE_SLACK] __attribute__((aligned(64)));

static struct path *unsettled[MAX_UNSETTLED + LENGTH(trace)];
static size_t unsettled_count;
static unsigned unsettled_stretches;
/* The instructions of the paths in `unsettled`. */
static uint64_t unsettled_instructions;
static bool was_in_burst;

void trace_settle(void)
{
	while (unsettled_count) {
		struct path *path = unsettled[--unsettled_count];
		for (int i = 0; i < COUNTS; i++)
			current->totals.counts[i] += (uint64_t)(path->reruns + 1) * path->counts[i];
		path->reruns = -1;
		if (path->loops)
			path_expect_loop(path);
		for (struct cluster *cluster = path->clusters; cluster != path->clusters_end;
		     cluster++)
			cluster->noted = NOT_NOTED;
	}
	unsettled_stretches = 0;
	unsettled_instructions = 0;
}

void trace_release(void)
{
	trace_settle();
	memory_flush();
	current = NULL;
	was_in_burst = false;
}

/* Only a path's first run records its accesses at constant addresses; repeats would add nothing. */
__attribute__((noinline)) static void run_first_time(struct path *path)
{
	unsettled[unsettled_count++] = path;
	for (unsigned i = 0; path->has_constant_access && i < path->access_count; i++) {
		const struct access *access = &path->block->accesses[i];
		if (access->word == NO_WORD)
			memory_access(access->displacement, access, path);
	}
}

/* Samples the path's instructions; `left` is negative. Returns how many may pass till the next. */
__attribute__((noinline)) static int64_t sample_path(const struct path *path, int64_t left)
{
	const struct instruction *end = path->block->instructions + path->instruction_count;
	int64_t *until = &until_sample[WEIGHT_INSTRUCTIONS];
	for (*until = left; *until < 0;)
		stacks_sample(WEIGHT_INSTRUCTIONS, path->block->address + end[*until].offset);
	unsettled_instructions += *until - left;
	return *until;
}

static inline void follow_flow(const struct path *path, Addr stack_pointer)
{
	if (path->flow == FLOW_CALL)
		stack_call(call_stack, path->block->end - 1, stack_pointer + arch.call_push_bytes);
	else
		stack_return(call_stack, stack_pointer);
}

static inline const uint64_t *run_in_burst(struct path *path, const uint64_t *word)
{
	static Addr addresses[MAX_ACCESSES];
	if (!++path->reruns)
		unsettled[unsettled_count++] = path;
	for (unsigned i = 0; i < path->access_count; i++) {
		const struct access *access = &path->block->accesses[i];
		addresses[i] =
			access->displacement + (access->word == NO_WORD ? 0 : word[access->word]);
		memory_access_in_burst(addresses[i], access, path);
	}
	ilp_add(path, addresses);
	if (path->branch)
		branches_add(path->branch, path->taken);
	return word + (path->clusters_end - path->clusters);
}

/* `left` is how many instructions may pass till a stack is sampled. Returns what remains of it. */
static inline int64_t pass(const struct path *path, int64_t left)
{
	left -= path->instruction_count;
	return UNLIKELY(left < 0) ? sample_path(path, left) : left;
}

/* Returns how many more rounds of a loop it took, short of the next sample of the stack. */
__attribute__((noinline)) static size_t repeat_path(struct path *path, const uint64_t *word,
						    const uint64_t *end, int64_t left)
{
	size_t width = 1 + (path->clusters_end - path->clusters);
	size_t rounds = loop_repeat(
		path, word, VG_MIN((end - word) / width, (size_t)left / path->instruction_count));
	path->reruns += rounds;
	if (rounds)
		path_expect_loop(path);
	else if (!--path->patience)
		path->flow = FLOW_PLAIN;
	return rounds;
}

/* Nearly all of the tool's own time is spent here. */
__attribute__((noinline)) static void run_paths(const uint64_t *word, const uint64_t *end)
{
	/* A sentinel path ends the trace, so that the loop needs no bounds check. */
	static struct path last;
	last.reruns = -1;
	trace[end - trace] = (uint64_t)&last;
	int64_t left = until_sample[WEIGHT_INSTRUCTIONS];
	unsettled_instructions += left;
	for (;;) {
		struct path *path = (struct path *)*word++;
		if (UNLIKELY(!++path->reruns)) {
			if (path == &last)
				break;
			run_first_time(path);
		}
		const struct cluster *clusters_end = path->clusters_end;
		for (struct cluster *cluster = path->clusters; cluster != clusters_end; cluster++) {
			memory_access_cluster(*word++, cluster, path);
			/* Keeps the next path's address from depending on loads from this path. */
			__asm__("" : "+r"(word));
		}
		left = pass(path, left);
		if (LIKELY(!path->flow))
			continue;
		if (path->flow == FLOW_LOOP) {
			size_t rounds = repeat_path(path, word, end, left);
			word += rounds * (1 + (path->clusters_end - path->clusters));
			left -= rounds * path->instruction_count;
		} else {
			follow_flow(path, *word++);
		}
	}
	until_sample[WEIGHT_INSTRUCTIONS] = left;
	unsettled_instructions -= left;
}

static uint64_t instructions_so_far(void)
{
	return current->totals.counts[COUNT_INSTRUCTIONS] + unsettled_instructions;
}

static void start_burst(uint64_t position)
{
	static UInt seed;
	if (position == 0 || position > current->burst_end)
		ilp_resume();
	unsigned bursts = BURSTS_IN_RUN * FEW_THREADS / VG_MAX(count_sets_kept, FEW_THREADS);
	double weight =
		(double)position / (VG_MAX(bursts, LEAST_BURSTS_IN_RUN) * BURST_INSTRUCTIONS);
	weight = settings.exact ? 1 : VG_MIN(VG_MAX(weight, 1), MAX_BURST_WEIGHT);
	/* Even gaps could fall in step with the program's phases. */
	double jitter = 0.5 + (double)VG_(random)(&seed) / UINT32_MAX;
	current->burst_weight = weight;
	current->burst_end = position + BURST_INSTRUCTIONS;
	current->next_burst = current->burst_end + (weight - 1) * BURST_INSTRUCTIONS * jitter;
}

/* Runs paths until the burst or the stretch ends, and returns the next word. */
static const uint64_t *run_burst(const uint64_t *word, const uint64_t *end)
{
	uint64_t start = instructions_so_far(), position = start;
	int64_t left = until_sample[WEIGHT_INSTRUCTIONS];
	unsettled_instructions += left;
	if (!was_in_burst)
		memory_prepare_burst();
	was_in_burst = true;
	while (word < end && position < current->burst_end) {
		struct path *path = (struct path *)*word++;
		word = run_in_burst(path, word);
		left = pass(path, left);
		if (path->flow && !path->loops)
			follow_flow(path, *word++);
		if (path->is_indirect && word < end)
			targets_add(path->block->address, ((struct path *)*word)->block->key,
				    current->burst_weight);
		position += path->instruction_count;
	}
	until_sample[WEIGHT_INSTRUCTIONS] = left;
	unsettled_instructions -= left;
	ilp_collect();
	current->totals.burst_instructions += position - start;
	/* A burst ends with a path, so it may overrun its planned end. */
	current->burst_end = VG_MAX(current->burst_end, position);
	return word;
}

void trace_consume(struct count_set *count_set, const uint64_t *end)
{
	if (count_set != current) {
		trace_release();
		current = count_set;
	}
	if (++unsettled_stretches > STRETCHES_PER_SETTLING || unsettled_count > MAX_UNSETTLED)
		trace_settle();
	memory_tick();

	for (const uint64_t *word = trace; word < end;) {
		uint64_t position = instructions_so_far();
		if (position >= VG_MAX(count_set->next_burst, count_set->burst_end) &&
		    !settings.traffic_only)
			start_burst(position);
		if (position >= count_set->burst_end) {
			run_paths(word, end);
			was_in_burst = false;
			return;
		}
		word = run_burst(word, end);
	}
}
