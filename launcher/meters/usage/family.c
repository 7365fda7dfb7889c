#include "meters/usage/family.h"

#include "meters/usage/counter_set.h"

/* Returns false if the thread runs on uncounted. */
static bool count_from(struct family_counters *family, const struct event_list *events, pid_t tid,
		       enum counter_scope scope)
{
	struct counter_set *set = counter_set_open(events, tid, scope);
	if (set)
		g_ptr_array_add(family->sets, set);
	return set || !proc_thread_is_running(tid);
}

void family_counters_open(struct family_counters *family, const struct window *window,
			  const struct event_list *events, bool attached)
{
	family->last = (struct timed_reading){ .reading.counted = true, .time = window->now };
	if (window->source)
		return;
	if (!attached) {
		count_from(family, events, window->tasks->root_pid, COUNT_FAMILY_FROM_EXEC);
		return;
	}
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (count_from(family, events, thread->tid, COUNT_FAMILY))
			continue;
		/* The counts of some threads would pass for those of all. */
		g_ptr_array_set_size(family->sets, 0);
		return;
	}
}

void family_counters_checkpoint(struct family_counters *family, const struct window *window,
				bool cut_short)
{
	if (window->source)
		g_ptr_array_set_size(family->sets, 0);
	if (!family->sets->len)
		return;
	struct timed_reading now = { .reading.counted = true,
				     .time = window->now,
				     .inside = (double)timeline_length(window->timeline,
								       window->now) };
	for (guint i = 0; i < family->sets->len; i++)
		now.reading.counted &=
			counter_set_add(family->sets->pdata[i], now.reading.counters);
	/* The counters run from the exec to the exit, so a whole run's counts are all inside. */
	if (!cut_short && window->kind == WINDOW_KIND_WHOLE)
		now.inside = family->last.inside + (double)(now.time - family->last.time);
	prorated_delta_add(&family->delta, &family->last, &now, window->lingering_since);
}

void family_counters_apply(const struct family_counters *family, const struct window *window,
			   struct usage_totals *sum)
{
	const struct usage_totals *kept = &family->delta.kept;
	if (window->source || kept->counter_coverage.known <= 0)
		return;
	memcpy(sum->counters, kept->counters, sizeof kept->counters);
	/* The counters are read at the same moments as the CPU time, and so are as exact. */
	sum->counter_coverage =
		(struct cpu_coverage){ sum->cpu_ns, sum->coverages[USAGE_CPU_NS].exact };
}
