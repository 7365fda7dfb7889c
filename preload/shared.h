/*
 * The memory that the launcher shares with the agent, its code inside the target:
 *
 *	struct shared		settings, messages and states
 *	stack snapshots		small entries, then large ones
 *	struct slot[]		one for each thread that marks or counts
 *
 * The target may overwrite any of it, so the launcher checks whatever it reads. Times are ticks
 * of `ticks_now`.
 */
#ifndef PRELOAD_SHARED_H
#define PRELOAD_SHARED_H

#include <linux/perf_event.h>
#include <sched.h>
#include <stddef.h>

#include "preload/heap_records.h"
#include "preload/usage.h"

/* "SEGMENT:TOKEN", in decimal: the first System V segment, and the number that it must start with.
 */
#define SHARED_VARIABLE "SHUMAI_CHANNEL"

enum {
	SHARED_ALIGNMENT = 65536, /* the largest page size */
	SHARED_SIZE = 9 * SHARED_ALIGNMENT,
	SHARED_SEGMENTS = 5,
	SHARED_COUNTERS = 32,
	MESSAGE_ENTRIES = 2048,
	PLAIN_PROGRAMS = 509,
	NOTE_KEY_SIZE = 96,
	SMALL_SNAPSHOTS = 512,
	LARGE_SNAPSHOTS = 16,
	SNAPSHOT_ENTRIES = SMALL_SNAPSHOTS + LARGE_SNAPSHOTS,
	SMALL_SNAPSHOT_SIZE = 64 << 10,
	LARGE_SNAPSHOT_SIZE = 8 << 20,
	MAX_SLOTS = 4096,
	LOG_ENTRIES = 1 << 17,
	REGION_NODES = 256,
	REGION_NAME_SIZE = 128,
	STRAY_ENDS = 8,
	FIRST_WINDOWS = 64,
	/*
	 * The signal that asks a thread for a copy of its stack. The C library keeps it for itself,
	 * so programs neither handle, block nor wait for it.
	 */
	SNAPSHOT_SIGNAL = 33,
};

/* An entry of any pool: the agent takes it from FREE to READY, and the launcher on from there. */
enum entry_state {
	ENTRY_FREE,
	ENTRY_WRITING,
	ENTRY_READY,
	ENTRY_ANSWERED, /* a message whose sender waits: the sender frees it */
	ENTRY_ENDED,	/* a slot that its thread has left */
};

enum message_kind {
	/* The sender waits for these; in one of the `plain_programs`, not at its start and end. */
	MESSAGE_PROCESS_STARTED, /* argument: its shumai_agent_v1. Answer: a slot to resume, plus 1
				  */
	MESSAGE_PROCESS_FORKED,
	MESSAGE_PROCESS_ENDING,
	MESSAGE_MAPPINGS, /* code has been, or is about to be, loaded or unloaded */
	MESSAGE_OPENING,  /* the process's first thread is about to go inside; argument: a source */
	MESSAGE_CLOSED,	  /* its last one has left */
	MESSAGE_ARM,	  /* a thread is about to go inside while the launcher does not expect it */
	/* From a thread that `lacks_counters`, so that the launcher reads it around an entry. */
	MESSAGE_COUNT_BEFORE,
	MESSAGE_COUNT_AFTER,
	MESSAGE_NEXT_ROUND, /* answer: the thread count; the length is in `round_ns` */
	MESSAGE_EXECUTING,  /* the thread is about to start another program */
	MESSAGE_HEAP_FULL,  /* no heap record is free */
	MESSAGE_PERF_MAP,   /* argument: whether the process writes one only because we asked */
	MESSAGE_WITHDRAWN,  /* argument: an enum withdrawal */
	/* The sender waits for these only if `wait_at_thread_edges`. */
	MESSAGE_THREAD_STARTED,
	MESSAGE_THREAD_ENDED, /* argument: when it started */
	/* Nobody waits for this. */
	MESSAGE_NOTE, /* argument: the bits of a double */
};

/* Why the agent takes no more signals in a process, which is then sampled from outside. */
enum withdrawal {
	NOT_WITHDRAWN,
	WITHDRAWN_FOR_SIGNAL_STACK,
	WITHDRAWN_FOR_HANDLER,
	WITHDRAWN_FOR_FILTER,
	WITHDRAWN_WITHOUT_CLOCK, /* its markers do nothing either */
};

struct message {
	uint32_t kind;
	uint32_t waits;
	int32_t pid;
	int32_t tid;
	uint64_t time;
	uint64_t argument;
	uint64_t answer;
	uint64_t program;    /* of a process that starts: a hash that identifies its file, or 0 */
	int32_t pinned_cpu;  /* plus 1 */
	uint64_t own_faults; /* what the agent has added to the thread's page faults */
	uint64_t own_bytes_read;  /* and to its reads */
	struct usage usage;	  /* of a thread that ends, the agent's part included */
	char text[NOTE_KEY_SIZE]; /* a note's key, or the name of a thread that ends */
};

/* A thread's registers and stack, taken in a signal handler. */
struct stack_snapshot {
	int32_t pid;
	int32_t tid;
	uint64_t time;
	uint64_t weight_ns; /* the CPU time that it stands for; 0 if the launcher asked for it */
	uint64_t pc;
	uint64_t registers[32]; /* by DWARF number */
	uint64_t address[2];
	uint64_t size[2];
	uint8_t bytes[]; /* both pieces, one after the other */
};

struct raw_count {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

struct reading {
	struct usage usage;
	uint32_t counted; /* whether `counters` were read */
	struct raw_count counters[SHARED_COUNTERS];
};

/* The entries in which a figure was read: their time, and how many entries they stand for. */
struct coverage {
	uint64_t ticks;
	uint64_t entries;
};

enum {
	HISTOGRAM_STEP_BITS = 5,
	HISTOGRAM_BUCKETS = (48 - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS,
};

/* Lengths fall into 32 buckets an octave. */
static inline unsigned histogram_bucket(uint64_t ticks)
{
	unsigned shift =
		63 - __builtin_clzll(ticks | 1U << HISTOGRAM_STEP_BITS) - HISTOGRAM_STEP_BITS;
	unsigned bucket = (shift << HISTOGRAM_STEP_BITS) + (unsigned)(ticks >> shift);
	return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

/* A share of the time that may be spent on something. */
struct allowance {
	int64_t ticks;
	uint64_t updated;
};

/* One thread's visits to its marks, or to one region. Only time inside the time bounds is tallied.
 */
struct tally {
	uint64_t opened_at; /* 0 while outside */
	uint64_t count;
	uint64_t inside;
	uint64_t first_open;
	uint64_t last_open;
	uint64_t last_close;
	uint64_t shortest;
	uint64_t longest;

	/* Which entries are read: all while that is cheap, and a random share after that. */
	uint32_t skip;
	uint32_t weight; /* of the entry that is open, or 0 if it is not being read */
	uint64_t read_by;
	uint32_t stride;
	uint32_t next_weight;
	uint32_t announced;
	struct allowance allowance;

	uint64_t last_read;  /* the `count` that `last` belongs to */
	struct reading last; /* the reading at the open; after the close, the difference */
	struct reading sum;  /* weighted */
	struct coverage usage_coverage[USAGE_VALUES];
	struct coverage counter_coverage;
	uint64_t histogram[HISTOGRAM_BUCKETS];
};

/* A region as reached through its enclosing ones. Node 0 is "outside all regions". */
struct region_node {
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	uint32_t recursion;	/* entries from directly inside itself that are still open */
	int64_t extra_calls;	/* calls minus the tally's count */
	uint64_t earlier_ticks; /* of the open entry, spent inside a region that has ended */
	char name[REGION_NAME_SIZE];
	struct tally tally;
};

/* A log entry: from this time on, the thread was in this state. */
enum {
	STATE_MARKED = 1,
	STATE_REGION_SHIFT = 1,
	STATE_BITS = 9,
	STATE_MASK = (1 << STATE_BITS) - 1,
};

struct slot {
	int32_t pid;
	int32_t tid; /* the launcher clears it to make the thread start a new slot */
	uint32_t depth;
	uint32_t state;
	uint64_t log_count;
	uint64_t last_event;
	uint32_t last_was_brief;
	uint32_t region_count;
	uint32_t regions_refused; /* open entries that found no free node */
	uint64_t regions_dropped;
	uint64_t regions_resumed; /* outermost entries that only carry on an overlapping region */
	uint64_t operations;
	uint64_t operation_reports;
	uint64_t operations_before_last;
	uint32_t last_report_depth;
	uint64_t mismatches;
	/* The first regions that were ended while they were not open. */
	char stray_ends[STRAY_ENDS][REGION_NAME_SIZE];
	uint32_t lacks_counters; /* the thread could not open its own, so the launcher counts it */
	uint64_t own_faults;
	uint64_t own_bytes_read;
	uint64_t first_windows[FIRST_WINDOWS][2];
	struct tally marks;
	struct region_node regions[REGION_NODES];
	/* (ticks - epoch) << STATE_BITS | state. Old entries are overwritten. */
	uint64_t log[LOG_ENTRIES] __attribute__((aligned(4096)));
};

/* What defines the window, weakest first. */
enum window_source {
	SOURCE_NONE,
	SOURCE_REGIONS,
	SOURCE_MARKS,
	SOURCE_COUNT, /* as `weakest_source`: the window is not up to the target */
};

enum snapshot_mode {
	SNAPSHOT_NEVER,
	SNAPSHOT_YOUNG_THREADS, /* and when the launcher signals: what perf_event cannot sample */
	SNAPSHOT_EVERY_TICK,
};

struct shared {
	union {
		char whole_pages[SHARED_SIZE];
		struct {
			/* Set before the target starts. */
			uint64_t token;
			uint64_t epoch;
			uint64_t ticks_per_ms;
			uint64_t brief_ticks; /* no sample fits between two events that are closer
						 than this */
			uint64_t period_ns;
			uint64_t kernel_tick_ns;
			uint32_t slot_count;
			int32_t segments[SHARED_SEGMENTS]; /* IDs; -1 if the channel is a file */
			uint32_t slow_clock; /* the processor's counter is not to be trusted */
			uint32_t snapshot_mode;
			uint32_t
				markers_mark; /* otherwise shumai_begin and shumai_end do nothing */
			uint32_t counter_count;
			int32_t root_pid;
			uint32_t wants_runtime_names;

			/* Changed now and then. */
			uint32_t launcher; /* a robust futex word: the kernel marks it when the
					      launcher dies */
			uint32_t armed; /* the strongest source whose windows the launcher is ready
					   for */
			uint32_t weakest_source; /* that may still define the window; never
						   SOURCE_NONE */
			uint32_t sampling;
			uint32_t perf_reports_tasks; /* their starts, ends and mappings */
			uint32_t wait_at_thread_edges;
			uint32_t may_skip_threads; /* in a timed run, if they start in a flood */
			uint32_t skipped_threads;  /* whether any has started unreported */
			uint64_t bounds_open;
			uint64_t bounds_close;
			uint64_t round_ns;
			uint32_t reported_cpus; /* the answer to CPU-count queries, or 0 for the
						   truth */
			uint32_t pin_count;

			uint32_t doorbell __attribute__((
				aligned(128))); /* a futex, raised with every message */
			uint32_t threads_without_slot;
			uint64_t thousand_pairs_ticks; /* what the markers themselves cost */
			uint64_t lost_messages;
			uint64_t lost_snapshot_ns;

			struct heap_control heap __attribute__((aligned(128)));

			uint32_t message_states[MESSAGE_ENTRIES] __attribute__((aligned(128)));
			uint32_t snapshot_states[SNAPSHOT_ENTRIES];
			uint32_t slot_states[MAX_SLOTS];
			/*
			 * Programs that the launcher has nothing to do for, so that they need not
			 * wait for it.
			 */
			uint64_t plain_programs[PLAIN_PROGRAMS];
			struct perf_event_attr counters[SHARED_COUNTERS];
			uint8_t counter_leaders[SHARED_COUNTERS]; /* each one's group, by index */
			cpu_set_t
				allowed_cpus; /* what a pinned thread is told that it may run on */
			uint16_t pin_cpus[CPU_SETSIZE];
			uint32_t pin_loads[CPU_SETSIZE];
			struct message messages[MESSAGE_ENTRIES];
		};
	};
};

_Static_assert(sizeof(struct shared) == SHARED_SIZE, "the members must fit");

static inline size_t snapshot_entry_size(unsigned entry)
{
	return entry < SMALL_SNAPSHOTS ? SMALL_SNAPSHOT_SIZE : LARGE_SNAPSHOT_SIZE;
}

static inline size_t snapshot_entry_offset(unsigned entry)
{
	unsigned small = entry < SMALL_SNAPSHOTS ? entry : SMALL_SNAPSHOTS;
	return sizeof(struct shared) + (size_t)small * SMALL_SNAPSHOT_SIZE +
	       (size_t)(entry - small) * LARGE_SNAPSHOT_SIZE;
}

/* The offset of slot N is also the size of a channel with N slots. */
static inline size_t slot_offset(unsigned index)
{
	size_t pages = (sizeof(struct slot) + SHARED_ALIGNMENT - 1) / SHARED_ALIGNMENT;
	return snapshot_entry_offset(SNAPSHOT_ENTRIES) + index * pages * SHARED_ALIGNMENT;
}

/*
 * A launch's channel is cut into System V segments of growing size. Each must fit into the target's
 * address space for a moment, so under `ulimit -v` only the later ones are out of reach.
 */
static inline size_t segment_offset(unsigned segment, unsigned slot_count)
{
	size_t end = slot_offset(slot_count);
	size_t start = segment == 0   ? 0
		       : segment == 1 ? snapshot_entry_offset(SMALL_SNAPSHOTS)
		       : segment == 2 ? slot_offset(0)
		       : segment == 3 ? slot_offset(8)
		       : segment == 4 ? slot_offset(128)
				      : SIZE_MAX;
	return start < end ? start : end;
}

static inline size_t segment_size(unsigned segment, unsigned slot_count)
{
	return segment_offset(segment + 1, slot_count) - segment_offset(segment, slot_count);
}

/* Takes the first free entry, so that few pages are ever touched. Returns -1 if there is none. */
static inline int pool_claim(uint32_t *states, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		uint32_t expected = ENTRY_FREE;
		if (__atomic_load_n(&states[i], __ATOMIC_RELAXED) == ENTRY_FREE &&
		    __atomic_compare_exchange_n(&states[i], &expected, ENTRY_WRITING, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return (int)i;
	}
	return -1;
}

static inline void pool_entry_set(uint32_t *state, enum entry_state value)
{
	__atomic_store_n(state, value, __ATOMIC_RELEASE);
}

static inline uint32_t pool_entry_get(const uint32_t *state)
{
	return __atomic_load_n(state, __ATOMIC_ACQUIRE);
}

/* Takes the first of the places in `pin_cpus` that have the fewest threads; -1 without --pin. */
static inline int pin_take_place(struct shared *shared)
{
	unsigned count = shared->pin_count;
	for (int attempt = 0; attempt < 1000 && count > 0 && count <= CPU_SETSIZE; attempt++) {
		unsigned best = 0;
		uint32_t least = UINT32_MAX;
		for (unsigned i = 0; i < count; i++) {
			uint32_t load = __atomic_load_n(&shared->pin_loads[i], __ATOMIC_RELAXED);
			if (load < least)
				best = i, least = load;
		}
		if (__atomic_compare_exchange_n(&shared->pin_loads[best], &least, least + 1, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return (int)best;
	}
	return -1;
}

static inline void pin_leave_place(struct shared *shared, int place)
{
	if (place >= 0)
		__atomic_fetch_sub(&shared->pin_loads[place], 1, __ATOMIC_RELAXED);
}

#endif
