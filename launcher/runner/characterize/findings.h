/* What the processes of one run under the tool have reported. */
#ifndef RUNNER_CHARACTERIZE_FINDINGS_H
#define RUNNER_CHARACTERIZE_FINDINGS_H

#include "meters/stacks.h"
#include "model/model.h"
#include "runner/characterize/entropy.h"
#include "symbolizer/data_names.h"

struct stack_weights {
	uint32_t stack;
	uint64_t weights[WEIGHT_KINDS];
};

struct false_sharing {
	location_t sites[2];
	uint64_t line;
	uint32_t transfers;
	/* The first bytes that the thread used; the size is 0 unless they are static. */
	struct data_location location;
	unsigned size;
};

struct found_thread {
	struct thread_message totals;
	struct entropy global_entropy;
	struct entropy local_entropy;
	GArray *patterns;      /* of struct pattern_message, until the entropies are known */
	GArray *weights;       /* of struct stack_weights */
	GArray *false_sharing; /* of struct false_sharing */
	GArray *flows; /* of struct flow_message, as `calls` and `regions` are of their messages */
	GArray *calls;
	GArray *regions;
};

/* One program that a process ran. */
struct found_process {
	int pid;
	uint32_t slot;
	struct process_message totals;
	GPtrArray *threads;
};

struct findings {
	struct symbolizer *symbolizer;
	struct stacks *stacks;
	GPtrArray *processes;
	struct notes notes;
	/* The latest instruction that Valgrind could not run, if `undecoded_at` is not 0. */
	struct undecoded_message undecoded;
	location_t undecoded_at;
};

struct findings *findings_new(struct symbolizer *symbolizer);
void findings_free(struct findings *findings);
typedef struct findings Findings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* The process at the other end of a connection. */
struct reporter {
	int pid;
	uint32_t slot;
	struct address_space *space;
	GArray *nodes;
	GHashTable *threads; /* by number; those of the report in progress */
	bool has_reported;   /* it has ended a report, and has sent nothing since */
};

void reporter_init(struct reporter *reporter, const struct findings *findings, int pid,
		   uint32_t slot);
void reporter_clear(struct reporter *reporter);

/* Takes a message that needs no answer. False if it is not one that the tool could have sent. */
bool findings_take(struct findings *findings, struct reporter *reporter, uint32_t type,
		   const void *payload, size_t size);

/* Drops the processes that measured what turned out not to be the window. */
void findings_keep_window(struct findings *findings, const struct board *board, bool keep_last);

/* The threads of all processes, in order. Free the array alone. */
GPtrArray *findings_threads(const struct findings *findings);

#endif
