/* How often the window was entered, for how long, and how many operations it held. */
#include "base/clock.h"
#include "meters/latency.h"
#include "meters/meter.h"

struct entries {
	struct window *window;
	struct latency latency;
};

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	return g_memdup2(&(struct entries){ context->window }, sizeof(struct entries));
}

static void add_latency(const struct tally *tally, void *latency)
{
	latency_add(latency, tally);
}

static void harvest(void *state, struct thread *thread,
		    struct thread_summary *summary G_GNUC_UNUSED)
{
	struct entries *entries = state;
	const struct window *window = entries->window;
	if (window->settings->keep == KEEP_ALL && window_thread_marks(window, thread) &&
	    window_intervals(window, thread, window->now).count)
		slot_each_tally(thread->slot, window->source, add_latency, &entries->latency);
}

static void forget(void *state, struct thread *thread)
{
	if (!thread)
		((struct entries *)state)->latency = (struct latency){ 0 };
}

static void report_calls(const struct window *window, struct metrics *metrics)
{
	struct open_span span = window_span(window);
	metrics->operations = (double)window->totals.count;
	if (window->totals.count)
		metrics->window.calls_span =
			clock_seconds((double)(span.last_close - span.first_open));
}

static void report_operations(const struct window *window, struct run *run)
{
	const struct window_totals *totals = &window->totals;
	struct reported sum = totals->reported.operations ? totals->reported : totals->early;
	if (totals->all.operations && totals->cut && sum.reports < FEWEST_RUNNING_REPORTS)
		warnings_add(&run->warnings, WARNING_OPERATIONS_UNKNOWN,
			     "there is no rate: the operations were reported in too few steps to "
			     "tell how many fell within --delay and --duration; call "
			     "shumai_add_ops as the work is done");
	else if (totals->followers_reported && window->missed_last_opening)
		warnings_add(&run->warnings, WARNING_OPERATIONS_UNKNOWN,
			     "there is no rate: the windows came too fast to tell which operations "
			     "belong to the last one, as --keep last needs; call shumai_add_ops on "
			     "the threads that call the markers");
	else if (sum.operations)
		run->metrics.operations = (double)sum.operations;
	else if (window->settings->function)
		report_calls(window, &run->metrics);
}

static void warn_of_marker_cost(const struct settings *settings, struct warning_list *warnings)
{
	if (settings->function || settings->start_at)
		warnings_add(warnings, WARNING_MARKER_COST,
			     "the windows are so short that the hooks' own cost is over a tenth of "
			     "them; name a function further up, which spans many of these calls");
	else
		warnings_add(warnings, WARNING_MARKER_COST,
			     "the windows are so short that the markers' own cost is over a tenth "
			     "of them; mark a batch of operations instead");
}

static void warn(const struct window *window, const struct latency *latency, double cost,
		 struct warning_list *warnings)
{
	const struct window_totals *totals = &window->totals;
	double median = clock_seconds(latency_quantile(latency, 0.5));
	int frequency = window->settings->frequency;
	if (totals->mismatches)
		warnings_add_mismatch(warnings);
	for (int i = 0; i < STRAY_ENDS && totals->stray_ends[i][0]; i++)
		warnings_add(warnings, WARNING_STRAY_REGION_END,
			     "the region \"%s\" was ended on a thread that had not begun it, so "
			     "that end was ignored",
			     totals->stray_ends[i]);
	if (latency->count > 0 && median < 10 * cost)
		warn_of_marker_cost(window->settings, warnings);
	if (latency->count > 1 && frequency && median < 1.0 / frequency)
		warnings_add(warnings, WARNING_BRIEF_WINDOWS,
			     "the windows are shorter than the sampling period: the flamegraph "
			     "shows their average, and cannot explain a single slow one");
}

static void collect(void *state, struct meter_output *output)
{
	struct entries *entries = state;
	struct window *window = entries->window;
	const struct window_totals *totals = &window->totals;
	struct window_metrics *metrics = &output->run->metrics.window;
	double cost = clock_seconds((double)window->channel->shared->thousand_pairs_ticks / 1000);
	metrics->kind = window->kind;
	metrics->count = (double)window_count(window);
	metrics->seconds = metrics->count > 0 ? clock_seconds(window_length(window)) : NAN;
	/* A round that reports no operations lasts for --time, whatever the program's speed. */
	metrics->cut = totals->cut || (window->kind == WINDOW_KIND_HARNESS && !totals->all.reports);
	metrics->mismatches = (double)totals->mismatches;
	metrics->marker_cost = cost > 0 ? cost : NAN;
	latency_report(&entries->latency, &metrics->latency);
	report_operations(window, output->run);
	warn(window, &entries->latency, cost, &output->run->warnings);
	forget(entries, NULL);
}

const struct meter entries_meter = {
	.prepare = prepare,
	.harvest = harvest,
	.forget = forget,
	.collect = collect,
	.destroy = g_free,
};
