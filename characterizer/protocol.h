/*
 * What the Valgrind tool and the launcher say to each other. Each process has a connection of its
 * own, and all of them map the board: the shared memory that says which processes are inside the
 * window.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef CHARACTERIZER_PROTOCOL_H
#define CHARACTERIZER_PROTOCOL_H

#include <stdint.h>

/* Both lie in the folder that --launcher names. */
#define SOCKET_NAME "socket"
#define BOARD_NAME "board"

enum {
	LINE_SHIFT = 6,
	LINE_BYTES = 1 << LINE_SHIFT,
	/* Schedules that are simulated side by side. The first has no window. */
	ILP_LANES = 4,
	BURST_INSTRUCTIONS = 8192,
	HISTORY_BITS = 16,
	NAME_BYTES = 128,
	PATH_BYTES = 4096,
	MAX_PROCESSES = 1 << 20,
};

/* What defines the window so far. The level only rises, and counts from a lower one are dropped. */
enum level {
	LEVEL_WHOLE,
	LEVEL_REGIONS,
	LEVEL_MARKS,
};

struct board {
	uint32_t level;
	/* Slot 0 is the launcher's, which is inside while the target's output says so. */
	struct {
		uint32_t parent;
		uint32_t inside;
		uint32_t openings;
		uint32_t measured; /* 1 + the level at which the process was last measured, or 0 */
	} processes[MAX_PROCESSES];
};

/* Changes whenever a window opens that the process's unmarked threads are measured in. */
static inline uint32_t board_generation(const volatile struct board *board, uint32_t slot)
{
	uint32_t openings = board->processes[0].openings;
	for (; slot; slot = board->processes[slot].parent)
		openings += board->processes[slot].openings;
	return openings;
}

enum opener {
	OPENED_BY_NOTHING,
	OPENED_BY_MARKERS,
	OPENED_BY_FUNCTION,
	OPENED_BY_START,
	OPENED_BY_THREADS,
	OPENED_BY_OUTPUT,
};

enum message_type {
	TOOL_HELLO,   /* answered by struct tool_settings */
	TOOL_MAPPING, /* answered by struct hook_order, until TOOL_HOOK_NONE */
	TOOL_OUTPUT,  /* empty; answered by one byte, once all output has been read */
	TOOL_NODE,
	TOOL_NOTE,
	TOOL_UNDECODED,
	/* A process's report. A thread's messages count only if its TOOL_THREAD follows. */
	TOOL_PATTERN,
	TOOL_WEIGHT,
	TOOL_FLOW,
	TOOL_FALSE_SHARING,
	TOOL_CALLS,
	TOOL_REGION,
	TOOL_THREAD,
	TOOL_PROCESS, /* ends the report */
};

struct message_header {
	uint32_t type;
	uint32_t size;
};

struct hello_message {
	uint32_t pid;
	uint32_t forked_from; /* a slot, or 0 in a new program */
};

struct tool_settings {
	uint32_t slot;
	uint32_t opener;
	uint32_t keep_last;
	uint32_t exact;
	uint32_t traffic_only;	/* take no bursts */
	uint32_t mark_depth;	/* with which the first thread starts */
	uint32_t reported_cpus; /* or 0 for the true number */
	uint32_t round_threads;
	uint64_t round_nanoseconds;
	uint64_t cache_lines;
	uint32_t ilp_windows[ILP_LANES]; /* 0 for none */
};

/* The message is sent only up to the NUL of its path. */
struct mapping_message {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode;
	uint64_t at_startup; /* the program or its loader */
	char path[PATH_BYTES];
};

enum hook_kind {
	TOOL_HOOK_NONE,
	/* In the order of struct shumai_agent. */
	TOOL_HOOK_BEGIN,
	TOOL_HOOK_END,
	TOOL_HOOK_REGION_BEGIN,
	TOOL_HOOK_REGION_END,
	TOOL_HOOK_ADD_OPS,
	TOOL_HOOK_NOTE,
	TOOL_HOOK_NEXT_ROUND,

	TOOL_HOOK_FUNCTION,
	TOOL_HOOK_STOP, /* before a start at the same address */
	TOOL_HOOK_START,
	TOOL_HOOK_RUNTIME_CALL,
	TOOL_HOOK_LINK, /* not code: the header's pointer to the agent */
};

struct hook_order {
	uint64_t address;
	uint32_t kind;
	uint16_t indirect; /* the address is that of an ifunc's resolver */
	uint16_t
		supersedes; /* it replaces the earlier hooks of its kind, which matched less well */
	char name[NAME_BYTES]; /* of a runtime call */
};

/* A frame of a call stack. Nodes are numbered from 1 as they are sent; 0 is the root. */
struct node_message {
	uint64_t address; /* inside the instruction; 0 stands for callers that were lost */
	uint64_t parent;
};

struct note_message {
	double value;
	uint64_t after_window;
	char key[NAME_BYTES];
};

struct undecoded_message {
	uint64_t address;
	uint8_t bytes[16];
};

/* How often a branch went one way after one history. The sums are of the samples' weights. */
struct pattern_message {
	uint32_t thread;
	uint32_t pattern; /* the history, its latest outcome on top, above the outcome */
	uint64_t branch;  /* its address, or 0 for the stream of all branches */
	double sum;
	double sum_of_squares;
};

enum weight_kind {
	WEIGHT_INSTRUCTIONS,
	WEIGHT_DRAM_BYTES,
	WEIGHT_KINDS,
};

struct weight_message {
	uint32_t thread;
	uint32_t node;
	uint64_t weights[WEIGHT_KINDS];
};

struct flow_message {
	uint32_t thread; /* the reader */
	uint32_t writer;
	uint64_t bytes;
};

struct false_sharing_message {
	uint32_t thread;
	uint32_t transfers;
	uint32_t nodes[2]; /* the thread's access, and the write that had taken the line away */
	uint64_t line;
	uint64_t touched; /* the thread's bytes of the line, a bit each */
};

struct calls_message {
	uint32_t thread;
	uint32_t has_bytes;
	uint64_t calls;
	uint64_t bytes_sent;
	uint64_t bytes_received;
	char name[NAME_BYTES];
};

enum instruction_class {
	CLASS_LOAD,
	CLASS_STORE,
	CLASS_INTEGER,
	CLASS_FLOATING_POINT,
	CLASS_CONTROL,
	CLASS_ATOMIC,
	CLASSES,
};

/* The exact counts. */
enum count_kind {
	COUNT_INSTRUCTIONS,
	COUNT_LOADS,
	COUNT_STORES,
	COUNT_BRANCHES,
	COUNT_BYTES_READ,
	COUNT_BYTES_WRITTEN,
	COUNT_FLOPS,
	COUNT_DRAM_READ,
	COUNT_DRAM_WRITTEN,
	COUNT_LINE_ACCESSES,
	COUNT_COLD_LINES,
	COUNT_MIX, /* for each class, scalar and then vector */
	COUNTS = COUNT_MIX + 2 * CLASSES,
};

struct region_message {
	uint32_t thread;
	uint64_t calls;
	uint64_t counts[COUNTS];
	char name[NAME_BYTES];
};

enum ilp_type {
	ILP_MEMORY,
	ILP_INTEGER,
	ILP_FLOATING_POINT,
	ILP_CONTROL,
	ILP_TYPES,
};

/* Reuse distances below 8 have a bin each; from there on, a doubling has four. */
enum {
	REUSE_BINS = 124
};

static inline unsigned reuse_bin(uint32_t distance)
{
	if (distance < 8)
		return distance;
	unsigned dropped_bits = 29 - __builtin_clz(distance);
	return 4 * dropped_bits + (distance >> dropped_bits);
}

/* The least distance in a bin. */
static inline uint64_t reuse_bin_start(unsigned bin)
{
	return bin < 8 ? bin : (uint64_t)(4 + bin % 4) << (bin / 4 - 1);
}

/* What bursts found. Each burst is weighted by the stretch that it stands for. */
struct sampled {
	double instructions;
	double cycles[ILP_LANES];
	double typed_instructions[ILP_TYPES];
	double typed_cycles[ILP_TYPES];
	double lines_fetched;
	double bytes_used;
	double reuses[REUSE_BINS];
};

struct thread_message {
	uint32_t thread;
	uint32_t tid;
	uint64_t windows;
	uint64_t counts[COUNTS];
	uint64_t footprint_bytes;
	uint64_t burst_instructions;
	struct sampled sampled;
	char name[16];
};

struct process_message {
	uint32_t level;
	uint32_t generation;
	uint32_t before_exec;
	uint32_t mark_depth; /* of the thread that execs */
	uint32_t ran_round;
	uint32_t read_empty_input;
	uint64_t operations;
	uint64_t early_operations; /* of threads that reported only before the first window */
	uint64_t windows;	   /* those of the process as a whole */
	uint64_t mismatches;
	uint64_t footprint_bytes;
	uint64_t footprint_lines;
	uint64_t shared_bytes;
	char program[NAME_BYTES];
};

#endif
