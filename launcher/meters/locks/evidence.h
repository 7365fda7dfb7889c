/* What the lock meter gathers while the target runs. Times are ticks, and amounts are seconds. */
#ifndef METERS_LOCKS_EVIDENCE_H
#define METERS_LOCKS_EVIDENCE_H

#include "meters/locks/objects.h"

/* What one thread was doing. It is part of keys, so it has no padding. */
struct doing {
	int32_t tid;
	uint32_t activity; /* an enum activity */
	uint32_t object;   /* or 0 */
	uint32_t stack;
};

/* A thread at a look. One that runs has the stack at which it was last seen at work. */
struct thread_state {
	struct doing doing;
	uint32_t account;
	pid_t pid;
	int pinned_cpu;	      /* or -1 */
	pid_t owner;	      /* the thread that its lock or its join names, or 0 */
	uint32_t last_object; /* that it was ever seen to wait on */
	bool has_run;	      /* since the look before */
	bool works;	      /* it has spent a fair part of its time on a CPU */
	double sleeps;	      /* since it was last seen asleep */
};

/* All threads inside the window, at one moment. */
struct look {
	uint64_t time;
	double seconds;	 /* that it stands for */
	GArray *threads; /* of struct thread_state, by tid */
};

/* A CPU sample. Its activity is ACTIVITY_OBJECT if it is the cost of waiting or of waking. */
struct recent_sample {
	uint64_t time;
	double seconds;
	struct doing doing;
	uint32_t account;
	bool spins;
	bool in_call;
};

/* Looks and samples say where a thread's time went. Its account scales them to the kernel's totals.
 */
struct account {
	pid_t tid;
	unsigned threads; /* that it stands for (ended.h); 0 if it is free */
	double inside, seen_asleep, sampled, sampled_in_calls;
	bool is_helper; /* a runtime's collector or compiler, which is no worker however busy */
	unsigned samples_in_calls, looks;
	/* These are set once the thread is harvested. */
	bool is_closed, counts, idle;
	bool is_brief; /* too few looks saw it to tell how it spent its time */
	uint32_t last_stack;
	double cpu, blocked;
	double wait_weights;
	double sampled_in_waits; /* the part of `sampled_in_calls` that went to sleep on an object
				  */
};

/* The time that one thread waited in one way. */
struct edge {
	struct doing waiter, by, source;
	uint32_t account;
	uint32_t basis; /* an enum blame_basis */
	double slept, spun, calls, atomics, sleeps;
	double proven; /* the part of `slept` in which `by` was sampled while it held the lock */
};

/* The CPU time of one stack in one company. The counts are in eighths of a thread. */
struct company {
	uint32_t stack;
	uint32_t busy, locked_out, present;
	int64_t tid; /* 0 for any of many */
	double seconds;
};

enum {
	COMPANY_STEPS = 8
};

struct evidence {
	struct objects objects;
	GArray *samples;  /* of struct recent_sample, in order of time */
	GArray *accounts; /* numbered from 0 */
	unsigned first_free,
		closed; /* no account below the first is free; closed since the last fold */
	struct id_set edges, coarse_edges;
	struct id_set companies;
	double brief_blocked, brief_seen_asleep; /* of all brief threads, seen or not */
	unsigned cpus;				 /* that the launcher may use */
	unsigned looks;
	double seconds; /* that they stand for */
};

void evidence_init(struct evidence *evidence, struct samples *samples);
void evidence_clear(struct evidence *evidence);
/* Adds that share of the edge's amounts. */
void evidence_add_edge(struct evidence *evidence, struct edge edge, double share);
void evidence_add_company(struct evidence *evidence, struct company company);

static inline struct account *account_at(const struct evidence *evidence, uint32_t number)
{
	return &g_array_index(evidence->accounts, struct account, number);
}

#define FOR_EACH_IN_ARRAY(type, item, array)                                                       \
	for (type *item = (type *)(array)->data; /* NOLINT */                                      \
	     (item) && (item) < (type *)(array)->data + (array)->len; (item)++)

#define FOR_EACH_IN_SET(type, item, set)                                                           \
	for (type *item = (type *)(set)->items; /* NOLINT */                                       \
	     (item) && (item) < (type *)(set)->items + (set)->count; (item)++)

#endif
