#include "meters/deep_stacks.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "meters/deep_signal.h"

enum {
	/* A stack copy by the agent's signal handler costs about twice one by the kernel, so it is
	 * taken only once in this many periods. */
	DEEP_PERIODS = 3,
	/* Each has a copy of its stack. */
	MOST_HELD = 512,
};

struct deep_thread {
	bool is_signalled;
	int signal_fd;
	uint64_t since;
	uint64_t agent; /* the one that was asked: after an exec there is another */
	GQueue held;
};

static void stop_signal(struct deep_thread *part)
{
	if (part && part->is_signalled) {
		close(part->signal_fd);
		part->is_signalled = false;
	}
}

static void free_deep_thread(void *part)
{
	stop_signal(part);
	g_queue_clear_full(&((struct deep_thread *)part)->held, g_free);
	g_free(part);
}

static const struct part_type deep_part = { sizeof(struct deep_thread), free_deep_thread };

bool deep_stacks_ask(struct deep_stacks *deep, struct thread *thread, uint64_t time,
		     uint64_t period_ns)
{
	struct deep_thread *part = task_part(&thread->parts, &deep_part);
	const struct process *process = thread->process;
	if (process->takes_snapshot_signal && part->agent != process->agent_table &&
	    !thread->ended) {
		stop_signal(part);
		part->signal_fd = deep_signal_start(thread->tid, DEEP_PERIODS * period_ns);
		part->is_signalled = part->signal_fd >= 0;
		deep->lacks_signal |= !part->is_signalled && errno == EINVAL;
		part->since = clock_now();
		part->agent = process->agent_table;
	}
	if (process->takes_snapshot_signal && (part->is_signalled || !deep->lacks_signal))
		return part->is_signalled && time >= part->since;
	/* Setting this asks the ptrace sampler for whole copies. If none comes, the kernel's
	 * truncated copies are used. */
	thread->too_deep_at = time;
	return true;
}

void deep_stacks_stop_signals(struct process *process)
{
	process->takes_snapshot_signal = false;
	FOR_EACH_THREAD(thread, &process->threads)
		stop_signal(task_part_find(&thread->parts, &deep_part));
}

bool deep_stacks_hold(struct deep_stacks *deep, struct thread *thread, const struct sample *sample,
		      const struct chain *chain, uint64_t key)
{
	struct deep_thread *part = task_part(&thread->parts, &deep_part);
	if (!part->is_signalled || deep->held >= MOST_HELD)
		return false;
	g_queue_push_tail(&part->held, cut_sample_new(sample, chain, key));
	deep->held++;
	return true;
}

struct cut_sample *deep_stacks_release(struct deep_stacks *deep, struct thread *thread)
{
	struct deep_thread *part = deep->held ? task_part_find(&thread->parts, &deep_part) : NULL;
	struct cut_sample *cut = part ? g_queue_pop_head(&part->held) : NULL;
	deep->held -= cut != NULL;
	return cut;
}
