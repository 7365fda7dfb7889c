/* Peak memory: the most that the measured processes had resident in the window. */
#include <unistd.h>

#include "meters/meter.h"

struct memory_peak {
	const struct window *window;
	uint64_t bytes;
	bool was_open;		       /* at the last checkpoint */
	uint64_t opened_at, closed_at; /* the checkpoints that first found it so, in ticks */
	bool sees_all; /* a timed run with no agent may have had processes that we never saw */
};

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	return g_memdup2(&(struct memory_peak){ context->window,
						.sees_all = context->agent_need != AGENT_NEEDLESS },
			 sizeof(struct memory_peak));
}

/* A window that is open from the start has no checkpoint at its opening. */
static void open_window(void *state)
{
	struct memory_peak *peak = state;
	peak->was_open |= !peak->window->started;
}

struct last_reading {
	uint64_t peak, time;
};

static const struct part_type last_reading_part = { sizeof(struct last_reading), g_free };

static void follow_window(struct memory_peak *peak)
{
	bool open = window_is_open(peak->window);
	if (open != peak->was_open)
		*(open ? &peak->opened_at : &peak->closed_at) = peak->window->now;
	peak->was_open = open;
}

/* The readings at the window's edges count as inside. */
static bool is_inside(const struct memory_peak *peak)
{
	return peak->was_open || peak->closed_at == peak->window->now;
}

/*
 * The kernel's high-water mark cannot be reset without the target noticing. If it rose while the
 * window was open throughout, it is the window's; otherwise the readings are all we know.
 */
static struct resident read_process(struct memory_peak *peak, struct thread *thread)
{
	struct process *process = thread->process;
	struct resident resident, nothing = { 0 };
	if (!proc_memory(process_live_id(process), &resident))
		return nothing;
	struct last_reading *last = task_part(&process->parts, &last_reading_part);
	bool rose_inside = resident.peak > last->peak && peak->opened_at < peak->window->now &&
			   (last->time ?: thread->born) >= peak->opened_at;
	*last = (struct last_reading){ resident.peak, peak->window->now };
	if (!is_inside(peak) || !window_covers_process(peak->window, process))
		return nothing;
	peak->bytes = MAX(peak->bytes, rose_inside ? resident.peak : resident.now);
	return resident;
}

/* A program's processes map the same files and shared memory, as a rule, so those count once. */
static void read_all(struct memory_peak *peak)
{
	uint64_t own = 0, shared = 0;
	FOR_EACH_THREAD(thread, &peak->window->tasks->threads) {
		if (!thread_stands_for_process(thread))
			continue;
		struct resident resident = read_process(peak, thread);
		own += resident.anonymous;
		shared = MAX(shared, resident.now - resident.anonymous);
	}
	peak->bytes = MAX(peak->bytes, own + shared);
}

static void checkpoint(void *state, struct thread *only)
{
	follow_window(state);
	if (!only)
		read_all(state);
	else if (thread_stands_for_process(only))
		read_process(state, only);
}

static void take_message(void *state, struct thread *thread, const struct message *message)
{
	struct memory_peak *peak = state;
	if (message->kind == MESSAGE_PROCESS_ENDING && window_is_open(peak->window))
		read_process(peak, thread);
}

static void forget(void *state, struct thread *thread)
{
	struct memory_peak *peak = state;
	if (!thread)
		*peak = (struct memory_peak){ peak->window, .sees_all = peak->sees_all };
}

static void collect(void *state, struct meter_output *output)
{
	struct memory_peak *peak = state;
	struct metrics *metrics = &output->run->metrics;
	/* wait4's peak starts from the launcher's own, since the target began as a copy of it. */
	struct resident ours;
	if (output->life && proc_memory(getpid(), &ours) && output->life->peak_memory > ours.peak)
		peak->bytes = MAX(peak->bytes, output->life->peak_memory);
	if (!peak->sees_all)
		reason_set(&metrics->unavailable, "peak_memory", REASON_NOT_APPLICABLE,
			   "a timed run does not watch the target's processes one by one; this "
			   "figure comes from profiled runs");
	else if (peak->bytes)
		metrics->peak_memory = (double)peak->bytes;
	else
		reason_set(&metrics->unavailable, "peak_memory", REASON_TOO_BRIEF,
			   "the target ended before it could be read");
	peak->bytes = 0;
}

const struct meter memory_meter = {
	.prepare = prepare,
	.open = open_window,
	.checkpoint = checkpoint,
	.message = take_message,
	.forget = forget,
	.collect = collect,
	.destroy = g_free,
};
