#include "meters/usage/unseen.h"

struct process_usage {
	struct timed_reading last;
	struct usage seen; /* since then, in its threads' readings */
	bool lost_a_thread;
	bool lost_a_marker;
};

static struct process_usage *usage_of(struct process *process)
{
	static const struct part_type part = { sizeof(struct process_usage), g_free };
	return task_part(&process->parts, &part);
}

void unseen_explain(struct process *process, const struct usage *before, const struct usage *after)
{
	struct usage *seen = &usage_of(process)->seen;
	for (int which = 0; which < USAGE_VALUES; which++)
		seen->values[which] += usage_growth(before, after, which);
}

void unseen_thread_ended(struct process *process, bool unprorated)
{
	usage_of(process)->lost_a_thread = true;
	usage_of(process)->lost_a_marker |= unprorated;
}

void unseen_forget(struct process *process)
{
	usage_of(process)->last.inside = 0;
}

void unseen_checkpoint(struct prorated_delta *unseen, const struct window *window,
		       struct process *process)
{
	struct process_usage *usage = usage_of(process);
	struct timed_reading now = { .time = window->now,
				     .inside =
					     window_followed_ticks(window, process, window->now) };
	if (!usage->last.time) {
		uint64_t born = ((struct thread *)process->threads.head->data)->born;
		usage->last = reading_at_birth(born, window_followed_ticks(window, process, born));
	}
	if (!proc_process_usage(process->pid, &now.reading.usage))
		return;
	uint64_t *explained = usage->last.reading.usage.values;
	for (int which = 0; which < USAGE_VALUES; which++)
		explained[which] += usage->seen.values[which];
	int64_t unexplained =
		(int64_t)(now.reading.usage.values[USAGE_CPU_NS] - explained[USAGE_CPU_NS]);
	const int64_t noise_ns = 1000000 + (int64_t)usage->seen.values[USAGE_CPU_NS] / 100;
	if (unexplained > noise_ns && !usage->lost_a_marker &&
	    (usage->lost_a_thread || !process->agent_table ||
	     window->channel->shared->skipped_threads))
		prorated_delta_add(unseen, &usage->last, &now, window->lingering_since);
	*usage = (struct process_usage){ .last = now };
}
