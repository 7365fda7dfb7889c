#include "meters/memory.h"

#include <math.h>
#include <unistd.h>

static const struct part_type last_peak_part = { sizeof(uint64_t), g_free };

/*
 * The kernel's high-water mark cannot be reset without the target noticing. If it rose while the
 * window was open, it is the window's; otherwise the readings themselves are all we know.
 */
struct resident memory_peak_poll_process(struct memory_peak *peak, const struct window *window,
					 struct process *process)
{
	struct resident resident, nothing = { 0 };
	if (!proc_memory(process_live_id(process), &resident))
		return nothing;
	uint64_t *last = task_part(&process->parts, &last_peak_part);
	bool covered = window_covers_process(window, process);
	if (covered && peak->was_open)
		peak->bytes =
			MAX(peak->bytes, resident.peak > *last ? resident.peak : resident.now);
	*last = resident.peak;
	return covered ? resident : nothing;
}

/* A program's processes map the same files and shared memory, as a rule, so those count once. */
void memory_peak_poll(struct memory_peak *peak, const struct window *window)
{
	bool open = window_is_open(window);
	uint64_t own = 0, shared = 0;
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (!thread_stands_for_process(thread))
			continue;
		struct resident resident = memory_peak_poll_process(peak, window, thread->process);
		own += resident.anonymous;
		shared = MAX(shared, resident.now - resident.anonymous);
	}
	if (open || peak->was_open)
		peak->bytes = MAX(peak->bytes, own + shared);
	peak->was_open = open;
}

void memory_peak_collect(struct memory_peak *peak, uint64_t whole_run, cJSON *run)
{
	/* The kernel's figure starts from ours, since the process began as a part of us. */
	struct resident ours;
	if (whole_run && proc_memory(getpid(), &ours) && whole_run > ours.peak)
		peak->bytes = MAX(peak->bytes, whole_run);
	json_set_number(run, "peak_memory", peak->bytes ? (double)peak->bytes : NAN);
	if (!peak->bytes)
		json_unavailable(run, "peak_memory", "the target ended before it could be read");
	peak->bytes = 0;
}
