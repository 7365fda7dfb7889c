/* The target's processes and threads, as perf records, the agent and /proc reveal them. */
#ifndef TARGET_TASKS_H
#define TARGET_TASKS_H

#include "preload/shared.h"
#include "symbolizer/symbolizer.h"
#include "target/proc.h"
#include "target/task_parts.h"

struct process {
	pid_t pid;
	struct process *parent; /* the one that forked it, even if that has ended; or NULL */
	unsigned references;	/* its threads and children */
	GQueue threads;
	struct address_space *space;
	struct module *jit;	/* NULL until it maps anonymous code */
	uint64_t mappings_read; /* when /proc last gave them */
	guint mappings_hash;
	uint64_t agent_table; /* the address of its shumai_agent_v1; 0 without an agent */
	struct module *agent_module;
	bool takes_snapshot_signal; /* the agent's handler is there */
	enum withdrawal withdrawal;
	struct task_parts parts;
};

struct thread {
	pid_t tid;
	struct process *process;
	char name[TASK_NAME_SIZE];
	const char *role; /* what it does for a language runtime, to show for its name; or NULL */
	uint64_t born;
	uint64_t ended; /* 0 while it lives */
	bool gone;	/* its ID is free, and by the next poll all its records are read */
	bool hooked;	/* the agent saw it start */
	/* For our answer, at the edge of a window. */
	bool waits_before_opening, waits_after_closing;
	int pinned_cpu; /* or -1 */
	int pin_place;	/* if we pinned it from outside; or -1 */
	const struct slot *slot;
	unsigned slot_index;
	uint64_t too_deep_at;  /* when the kernel's copy of its stack was last too short */
	uint64_t final_cpu_ns; /* if it said so as it ended */
	uint64_t cpu_before_agent_ns;
	uint64_t own_faults; /* the agent's, as last reported */
	uint64_t own_bytes_read;
	GList link, process_link;
	struct task_parts parts;
};

/* True of one thread in each process, so that a walk over threads meets every process once. */
static inline bool thread_stands_for_process(const struct thread *thread)
{
	return thread->process->threads.head == &thread->process_link;
}

struct tasks_listener {
	void (*started)(void *context, struct thread *thread);
	void (*ended)(void *context, struct thread *thread);
	/* The last chance to use it. */
	void (*retiring)(void *context, struct thread *thread);
	void *context;
};

struct tasks {
	struct symbolizer *symbolizer;
	struct tasks_listener listener;
	GQueue threads; /* oldest first */
	GHashTable *threads_by_id;
	GHashTable *processes;
	pid_t root_pid;
	uint64_t last_scan;
};

#define FOR_EACH_THREAD(thread, queue)                                                             \
	for (GList *link_ = (queue)->head; link_; link_ = link_->next)                             \
		for (struct thread *thread = link_->data; thread; (thread) = NULL) /* NOLINT */

struct tasks *tasks_new(struct symbolizer *symbolizer, pid_t root_pid,
			const struct tasks_listener *listener);
void tasks_free(struct tasks *tasks);

struct thread *tasks_find(const struct tasks *tasks, pid_t tid);
struct process *tasks_find_process(const struct tasks *tasks, pid_t pid);

/* Under which /proc shows its memory. That is not its own ID once its main thread has left. */
pid_t process_live_id(const struct process *process);

/* The thread, added as born at `time` if it is new. `parent_pid` may be 0 for "ask /proc". */
struct thread *tasks_add(struct tasks *tasks, pid_t pid, pid_t tid, pid_t parent_pid,
			 uint64_t time);
/*
 * The same for IDs that the target gave: NULL unless the process is known or descends from one
 * that is. IDs from another PID namespace are translated.
 */
struct thread *tasks_add_claimed(struct tasks *tasks, pid_t pid, pid_t tid, uint64_t time);
/* What a perf record knows better than whatever revealed the thread first. */
void tasks_note_fork(struct tasks *tasks, struct thread *thread, pid_t parent_pid, pid_t parent_tid,
		     uint64_t time);
void tasks_end(struct tasks *tasks, struct thread *thread, uint64_t time);

/* Finds in /proc the threads and processes that have come or gone unannounced. */
void tasks_scan(struct tasks *tasks, uint64_t now);
/* Drops the threads that were gone at the previous call. */
void tasks_retire(struct tasks *tasks);

/* Signals every process that is known or descends from one. */
void tasks_signal(struct tasks *tasks, int signal_number);

#endif
