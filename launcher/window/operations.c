/*
 * Which reported operations are the window's. A thread may report them as it goes, or sum them up
 * outside the window. One that does the former reports its warm-up and its cool-down too.
 */
#include "window/parts.h"

enum {
	/* Fewer reports are sums, and when they came says little about when the work was done. */
	FEWEST_RUNNING_REPORTS = 20
};

static void move(struct reported *from, struct reported *to)
{
	to->operations += from->operations;
	to->reports += from->reports;
	*from = (struct reported){ 0 };
}

static void end_pause(struct thread_operations *own)
{
	move(&own->pause, own->pause.reports < FEWEST_RUNNING_REPORTS ? &own->kept : &own->outside);
}

void operations_read(struct window *window)
{
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (thread->slot)
			thread_window(thread)->operations.read =
				(struct reported){ thread->slot->operations,
						   thread->slot->operation_reports };
	}
}

static void take_reports(const struct window *window, struct thread *thread, bool was_open)
{
	struct thread_operations *own = &thread_window(thread)->operations;
	struct reported fresh = { own->read.operations - own->seen.operations,
				  own->read.reports - own->seen.reports };
	own->seen = own->read;
	if (!window_bounds_is_open(window))
		return;
	own->until_bounds_closed = own->read.operations;
	own->reports_since_opening |= window->has_opened && fresh.operations > 0;
	if (was_open) {
		own->reports_inside |= fresh.operations > 0;
		end_pause(own);
	}
	move(&fresh, was_open ? &own->kept : window->has_opened ? &own->pause : &own->outside);
}

void operations_file(struct window *window, bool was_open)
{
	window->has_opened |= was_open;
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (thread->slot)
			take_reports(window, thread, was_open);
	}
}

void operations_forget(const struct window *window, struct thread *thread)
{
	struct thread_operations *own = &thread_window(thread)->operations;
	move(&own->kept, &own->outside);
	move(&own->pause, &own->outside);
	own->reports_inside = own->reports_since_opening = false;
	if (window->settings->keep == KEEP_LAST)
		own->outside = (struct reported){ 0 };
}

static struct reported counted(const struct window *window, struct thread *thread)
{
	struct thread_operations own = thread_window(thread)->operations;
	if (!thread->slot)
		return (struct reported){ 0 };
	uint64_t end = own.until_bounds_closed;
	if (own.reports_inside && own.pause.reports >= FEWEST_RUNNING_REPORTS)
		end -= own.pause.operations;
	end_pause(&own);
	if (!own.reports_inside)
		move(&own.outside, &own.kept);
	if (window->settings->keep == KEEP_LAST)
		own.kept.operations = MIN(own.kept.operations,
					  end - MIN(end, thread->slot->operations_before_last));
	return own.kept;
}

uint64_t window_operations(const struct window *window, struct thread *thread)
{
	return counted(window, thread).operations;
}

void operations_harvest(struct window *window, struct thread *thread)
{
	const struct thread_operations *own = &thread_window(thread)->operations;
	struct reported reported = counted(window, thread);
	bool only_before = !own->reports_since_opening && !window_thread_marks(window, thread);
	window->totals.all.reports += own->seen.reports;
	window->totals.all.operations += own->seen.operations;
	window->totals.followers_reported |=
		own->reports_inside && !window_thread_marks(window, thread);
	move(&reported, only_before ? &window->totals.early : &window->totals.reported);
}

void operations_report(const struct window *window, cJSON *run)
{
	const struct window_totals *totals = &window->totals;
	struct reported sum = totals->reported.operations ? totals->reported : totals->early;
	if (totals->all.operations && totals->cut && sum.reports < FEWEST_RUNNING_REPORTS)
		json_warn(run, "the operations were reported in too few steps to tell how many "
			       "fell inside the bounds in time");
	else if (totals->followers_reported && window->missed_last_opening)
		json_warn(run, "the windows came too fast to tell which operations of the threads "
			       "that do not mark were the last one's");
	else if (sum.operations)
		json_set_number(run, "operations", (double)sum.operations);
	else if (window->settings->function)
		json_set_number(run, "operations", (double)totals->count);
}
