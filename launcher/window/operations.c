#include "window/operations.h"

struct thread_operations {
	struct reported read; /* from the slot */
	struct reported seen; /* as much of that as is filed below */
	uint64_t until_bounds_closed;
	struct reported kept;
	struct reported pause;	 /* since the window last closed */
	struct reported outside; /* they count only if the thread reports none inside */
	bool reports_inside;
	bool reports_since_opening;
};

static struct thread_operations *operations_of(struct thread *thread)
{
	static const struct part_type part = { sizeof(struct thread_operations), g_free };
	return task_part(&thread->parts, &part);
}

void operations_reset(struct thread *thread)
{
	*operations_of(thread) = (struct thread_operations){ 0 };
}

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
			operations_of(thread)->read =
				(struct reported){ thread->slot->operations,
						   thread->slot->operation_reports };
	}
}

static void take_reports(const struct window *window, struct thread *thread, bool was_open)
{
	struct thread_operations *own = operations_of(thread);
	struct reported fresh = { own->read.operations - own->seen.operations,
				  own->read.reports - own->seen.reports };
	own->seen = own->read;
	if (!window_within_bounds(window))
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
	struct thread_operations *own = operations_of(thread);
	move(&own->kept, &own->outside);
	move(&own->pause, &own->outside);
	own->reports_inside = own->reports_since_opening = false;
	if (window->settings->keep == KEEP_LAST)
		own->outside = (struct reported){ 0 };
}

static struct reported counted(const struct window *window, struct thread *thread)
{
	struct thread_operations own = *operations_of(thread);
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

void operations_harvest(struct window *window, struct thread *thread, bool marks)
{
	const struct thread_operations *own = operations_of(thread);
	struct reported reported = counted(window, thread);
	bool only_before = !own->reports_since_opening && !marks;
	window->totals.all.reports += own->seen.reports;
	window->totals.all.operations += own->seen.operations;
	window->totals.followers_reported |= own->reports_inside && !marks;
	move(&reported, only_before ? &window->totals.early : &window->totals.reported);
}
