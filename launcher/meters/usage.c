/* What the threads used inside the window: CPU time, waits, perf events and I/O. */
#include "meters/usage/counter_set.h"
#include "meters/usage/report.h"
#include "meters/usage/threads.h"
#include "meters/usage/unseen.h"

struct usage_state {
	struct thread_reader reader;
	struct prorated_delta unseen;
	struct family_counters family;
	struct usage_report report;
};

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	const struct event_list *events = context->events;
	bool cut_short = context->attached || context->settings->delay > 0 ||
			 context->settings->duration > 0;
	struct usage_state *usage = g_new0(struct usage_state, 1);
	usage->reader = (struct thread_reader){ events, context->window, cut_short };
	usage->family.sets = g_ptr_array_new_with_free_func((GDestroyNotify)counter_set_close);
	usage->report.context = context;

	/* The agent opens these in each thread that marks. */
	struct shared *shared = context->window->channel->shared;
	shared->counter_count = cut_short ? 0 : event_list_counter_count(events);
	for (size_t i = 0; i < event_list_counter_count(events); i++) {
		shared->counters[i] = *event_list_attr(events, i);
		shared->counters[i].size = sizeof shared->counters[i];
		shared->counter_leaders[i] = event_list_leader(events, i);
	}
	return usage;
}

static void destroy(void *state)
{
	struct usage_state *usage = state;
	g_ptr_array_unref(usage->family.sets);
	usage_report_clear(&usage->report);
	g_free(usage);
}

static void start(void *state)
{
	struct usage_state *usage = state;
	const struct meter_context *context = usage->report.context;
	family_counters_open(&usage->family, context->window, context->events, context->attached);
}

/* A thread's own counters must be open before it runs. */
static bool holds_new_threads(void *state)
{
	const struct thread_reader *reader = &((struct usage_state *)state)->reader;
	return reader->window->source && window_is_open(reader->window) &&
	       event_list_counter_count(reader->events) > 0;
}

static void thread_started(void *state, struct thread *thread)
{
	thread_usage_start(&((struct usage_state *)state)->reader, thread);
}

static void thread_ended(void *state, struct thread *thread)
{
	thread_usage_end(&((struct usage_state *)state)->reader, thread);
}

static void read_threads(struct usage_state *usage, const GQueue *threads)
{
	FOR_EACH_THREAD(thread, threads)
		thread_usage_checkpoint(&usage->reader, thread);
	FOR_EACH_THREAD(thread, threads) {
		if (thread_stands_for_process(thread))
			unseen_checkpoint(&usage->unseen, usage->reader.window, thread->process);
	}
}

static void checkpoint(void *state, struct thread *only)
{
	struct usage_state *usage = state;
	if (only) {
		thread_usage_checkpoint(&usage->reader, only);
		return;
	}
	family_counters_checkpoint(&usage->family, usage->reader.window, usage->reader.cut_short);
	read_threads(usage, &usage->reader.window->tasks->threads);
}

static void take_message(void *state, struct thread *thread, const struct message *message)
{
	struct usage_state *usage = state;
	if (message->kind == MESSAGE_PROCESS_FORKED || message->kind == MESSAGE_THREAD_STARTED)
		thread_usage_start(&usage->reader, thread);
	if (message->kind == MESSAGE_PROCESS_ENDING || message->kind == MESSAGE_THREAD_ENDED)
		thread_usage_exit_message(&usage->reader, thread, message);
	/* The other threads of an exiting process end without a message. */
	if (message->kind == MESSAGE_PROCESS_ENDING)
		read_threads(usage, &thread->process->threads);
}

static void forget(void *state, struct thread *thread)
{
	struct usage_state *usage = state;
	if (thread) {
		thread_usage_forget(&usage->reader, thread);
		return;
	}
	usage->unseen = usage->family.delta = (struct prorated_delta){ 0 };
	usage->family.last.inside = 0;
	usage_report_clear(&usage->report);
}

static void confirm(void *state)
{
	struct usage_state *usage = state;
	prorated_delta_confirm(&usage->unseen);
	prorated_delta_confirm(&usage->family.delta);
	FOR_EACH_THREAD(thread, &usage->reader.window->tasks->threads)
		thread_usage_confirm(&usage->reader, thread);
}

static void harvest(void *state, struct thread *thread, struct thread_summary *summary)
{
	struct usage_state *usage = state;
	struct thread_share share;
	thread_usage_share(&usage->reader, thread, &share);
	*summary = usage_report_add(&usage->report, thread, &share);
}

static void collect(void *state, struct meter_output *output)
{
	struct usage_state *usage = state;
	usage_report_collect(&usage->report, &usage->unseen.kept, &usage->family, output);
}

const struct meter usage_meter = {
	.prepare = prepare,
	.start = start,
	.checkpoint = checkpoint,
	.message = take_message,
	.holds_new_threads = holds_new_threads,
	.thread_started = thread_started,
	.thread_ended = thread_ended,
	.harvest = harvest,
	.forget = forget,
	.confirm = confirm,
	.collect = collect,
	.destroy = destroy,
};
