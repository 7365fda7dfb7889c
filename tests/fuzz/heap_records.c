/* The records of allocations, as a target might leave them, through to the heap's profiles. */
#include <sys/shm.h>
#include <unistd.h>

#include "meters/heap_blocks.h"
#include "meters/meter.h"
#include "meters/sampling.h"

enum {
	MOST_RECORDS = 32
};

/* Each byte stands for a number of any size, or for one just below 2 to the 64th. */
struct brief_record {
	uint8_t event, time, address, size, bytes[2], calls[2], pc, stack_size;
};

static uint64_t widen(uint8_t byte)
{
	return byte < 128   ? byte
	       : byte < 192 ? UINT64_C(1) << (byte - 128)
			    : (uint64_t)(int8_t)byte;
}

static void put_record(uint32_t *segment, unsigned entry, struct brief_record brief)
{
	*(struct heap_record *)((char *)segment + heap_record_offset(HEAP_SAMPLES, entry)) =
		(struct heap_record){ brief.event % 5,
				      getpid(),
				      getpid(),
				      widen(brief.time),
				      widen(brief.address),
				      widen(brief.size),
				      { widen(brief.bytes[0]), widen(brief.bytes[1]) },
				      { widen(brief.calls[0]), widen(brief.calls[1]) },
				      widen(brief.pc),
				      .stack_size = widen(brief.stack_size) };
	segment[entry] = ENTRY_READY;
}

static void put_records(int segment_id, const uint8_t *data, size_t size)
{
	uint32_t *segment = shmat(segment_id, NULL, 0);
	const struct brief_record *records = (const struct brief_record *)data;
	for (unsigned i = 0; i < MIN(size / sizeof *records, MOST_RECORDS); i++)
		put_record(segment, i, records[i]);
	shmdt(segment);
}

static void measure(struct window *window, struct thread *thread, struct sampling *sampling)
{
	struct meter_context context = { window->settings, .window = window, .sampling = sampling,
					 .profiled = true };
	void *heap = heap_meter.prepare(&context, NULL);
	heap_blocks_find(sampling->heap);
	heap_blocks_take(sampling->heap, UINT64_MAX);
	heap_origin_find(thread->process, 100, UINT64_MAX, &(struct heap_origin){ 0 });
	heap_meter.harvest(heap, thread, &(struct thread_summary){ 0 });
	g_autoptr(Run) run = model_new(run);
	struct run_profiles profiles = { 0 };
	heap_meter.collect(heap, &(struct meter_output){ run, &profiles });
	heap_blocks_drop(thread->process);
	heap_meter.destroy(heap);
	call_tree_free(profiles.heap);
	call_tree_free(profiles.heap_calls);
	call_tree_free(profiles.heap_peak);
}

static void ignore_thread(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct thread *thread)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct settings settings = { .heap = true };
	static struct channel *channel;
	channel = channel ?: channel_new(NULL);
	channel->shared->heap.watch = HEAP_SAMPLES;
	struct symbolizer *symbolizer = symbolizer_new();
	struct tasks *tasks =
		tasks_new(symbolizer, getpid(),
			  &(struct tasks_listener){ ignore_thread, ignore_thread, ignore_thread });
	struct thread *thread = tasks_add(tasks, getpid(), getpid(), 0, 1);
	struct window *window = window_new(&settings, channel, tasks);
	window_start(window, 2);
	struct stacks *stacks = stacks_new(symbolizer);
	struct samples *samples = samples_new(window, NULL, NULL, stacks);
	samples->rereads_mappings = false;
	struct sampling sampling = { .samples = samples, .heap = heap_blocks_new(samples) };
	put_records(channel->shared->heap.segment, data, size);
	measure(window, thread, &sampling);
	heap_blocks_free(sampling.heap);
	samples_free(samples);
	stacks_free(stacks);
	window_free(window);
	tasks_free(tasks);
	symbolizer_free(symbolizer);
	return 0;
}
