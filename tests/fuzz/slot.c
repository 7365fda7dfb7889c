/* A thread's slot, as a target might leave it: the input is a list of words to overwrite. */
#include <sys/mman.h>

#include "base/clock.h"
#include "meters/latency.h"
#include "meters/meter.h"
#include "meters/sampling.h"

struct poke {
	uint8_t part;
	uint8_t word;
	uint64_t value;
} __attribute__((packed));

static void apply(struct slot *slot, struct poke poke)
{
	uint64_t *parts[] = { (uint64_t *)slot,
			      (uint64_t *)&slot->marks,
			      (uint64_t *)&slot->regions[1],
			      (uint64_t *)&slot->regions[2],
			      (uint64_t *)&slot->regions[REGION_NODES - 1],
			      slot->marks.histogram,
			      slot->log,
			      slot->log + LOG_ENTRIES - 256 };
	parts[poke.part % G_N_ELEMENTS(parts)][poke.word] = poke.value;
}

static void read_everything(struct slot *slot, const struct event_list *events)
{
	struct window window = { .now = 1 << 20, .bounds = { 0, UINT64_MAX } };
	struct thread thread = { .slot = slot, .pinned_cpu = -1 };
	struct samples samples = { .regions = region_paths_new() };
	struct meter_context context = { .window = &window,
					 .events = events,
					 .sampling = &(struct sampling){ .samples = &samples } };
	void *regions = regions_meter.prepare(&context, NULL);
	g_autofree struct latency *latency = g_new0(struct latency, 1);
	g_autoptr(Run) run = model_new(run);
	for (uint64_t time = 1; time; time <<= 4) {
		unsigned state;
		slot_state_at(slot, 0, time, &state);
		region_paths_id(samples.regions, slot, state >> STATE_REGION_SHIFT);
	}
	slot_intervals(slot, SOURCE_MARKS, window.bounds, window.now);
	slot_intervals(slot, SOURCE_REGIONS, window.bounds, window.now);
	latency_add(latency, &slot->marks);
	latency_report(latency, &run->metrics.window.latency);
	regions_meter.harvest(regions, &thread, NULL);
	regions_meter.collect(regions, &(struct meter_output){ run });
	regions_meter.destroy(regions);
	region_paths_free(samples.regions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct event_list *events;
	static struct slot slot;
	if (!events)
		events = event_list_parse("page-faults", NULL);
	madvise(&slot, sizeof slot, MADV_DONTNEED);
	clock_now();
	for (struct poke poke; size >= sizeof poke; data += sizeof poke, size -= sizeof poke) {
		memcpy(&poke, data, sizeof poke);
		apply(&slot, poke);
	}
	read_everything(&slot, events);
	return 0;
}
