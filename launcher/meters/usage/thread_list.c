#include "meters/usage/thread_list.h"

#include "base/clock.h"

enum {
	LISTED_THREADS = 256
};

static double since_epoch(const struct window *window, uint64_t time)
{
	return clock_seconds((double)(int64_t)(time - window->channel->epoch));
}

static void list_windows(const struct window *window, const struct slot *slot, uint64_t count,
			 struct run_thread *row)
{
	if (count == 1)
		*model_append(time_span, &row->windows) =
			(struct time_span){ row->start, row->end };
	bool has_each = window->source == SOURCE_MARKS && count > 1;
	for (uint64_t i = 0; has_each && i < MIN(count, FIRST_WINDOWS); i++) {
		const uint64_t *edges = slot->first_windows[i];
		if (edges[0])
			*model_append(time_span, &row->windows) =
				(struct time_span){ since_epoch(window, edges[0]),
						    since_epoch(window, edges[1]) };
	}
}

static int busiest_first(const struct run_thread *a, const struct run_thread *b)
{
	double left = fmax(a->cpu, 0), right = fmax(b->cpu, 0);
	return (left < right) - (left > right);
}

static int by_tid(const struct run_thread *a, const struct run_thread *b)
{
	return (a->tid > b->tid) - (a->tid < b->tid);
}

static void keep_the_busiest(struct run_thread_list *rows)
{
	list_sort(rows, busiest_first);
	model_truncate(run_thread, rows, LISTED_THREADS);
}

void thread_list_add(struct thread_list *list, const struct meter_context *context,
		     struct thread *thread, const struct thread_share *share,
		     const struct thread_summary *summary)
{
	if (summary->cpu_ns / 1e9 < list->least_cpu)
		return;
	const struct window *window = context->window;
	struct interval_stats intervals = window_intervals(window, thread, window->now);
	uint64_t operations = window->settings->function ? intervals.count : 0;
	operations = window_operations(window, thread) ?: operations;

	struct run_thread *row = model_append(run_thread, &list->rows);
	row->tid = thread->tid;
	row->pid = thread->process->pid;
	text_set(&row->name, thread->role ?: thread->name);
	row->marks = window_thread_marks(window, thread);
	row->idle = summary->idle;
	row->start = since_epoch(window, row->marks ? intervals.first_open : thread->born);
	row->end = since_epoch(window, row->marks ? intervals.last_close : thread->ended ?: window->now);
	row->inside = share->inside_ns / 1e9;
	row->cpu = summary->cpu_ns / 1e9;
	row->blocked = summary->blocked_ns / 1e9;
	row->runnable = usage_totals_value(&share->totals, USAGE_RUNNABLE_NS) / 1e9;
	row->operations = operations ? (double)operations : NAN;
	row->pinned_cpu = thread->pinned_cpu;
	usage_totals_report(&share->totals, context->events, &row->counts, NULL);
	if (row->marks)
		list_windows(window, thread->slot, intervals.count, row);

	if (list->rows.len > 2 * LISTED_THREADS) {
		keep_the_busiest(&list->rows);
		list->least_cpu = list->rows.items[LISTED_THREADS - 1]->cpu;
	}
}

static void shift(double *from, double *to, double origin, double length)
{
	*from = CLAMP(*from - origin, 0, length);
	*to = CLAMP(*to - origin, 0, length);
}

void thread_list_collect(struct thread_list *list, const struct window *window, struct run *run)
{
	struct open_span span = window_span(window);
	double origin = since_epoch(window, span.first_open);
	double length = since_epoch(window, span.last_close) - origin;
	keep_the_busiest(&list->rows);
	list_sort(&list->rows, by_tid);
	FOR_EACH(row, list->rows) {
		shift(&row->start, &row->end, origin, length);
		FOR_EACH(entry, row->windows)
			shift(&entry->from, &entry->to, origin, length);
	}
	run->threads = list->rows;
	*list = (struct thread_list){ 0 };
}
