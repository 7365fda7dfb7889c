#include "meters/series_report.h"

#include <math.h>

#include "model/progress.h"

enum {
	MOST_INTERVALS = 256
};

/* Polls come every 0.01 s, so shorter intervals would only show when they came. */
static const double SHORTEST_INTERVAL = 0.025;
/* Of the run's operations, this share may have no certain time. */
static const double MOST_UNPLACED = 0.05;

static bool check_operations(const struct time_bins *bins, double summed, struct run *run)
{
	double total = run->metrics.operations, placed = time_bins_total(bins, BIN_OPERATIONS);
	struct reason_list *reasons = &run->metrics.unavailable;
	if (!(total > 0))
		reason_set(reasons, "series.operations", REASON_NOT_APPLICABLE,
			   "no operations were counted; shumai_add_ops and --function count them");
	else if (summed > MOST_UNPLACED * total || fabs(placed - total) > MOST_UNPLACED * total)
		reason_set(reasons, "series.operations", REASON_TOO_BRIEF,
			   "the operations were reported as sums, or outside the window; call "
			   "shumai_add_ops as the work is done");
	else
		return true;
	return false;
}

/* The run's totals are exact where the bins are prorated. A channel that was never read follows the
 * time inside. */
static void scale_to(struct time_bins *bins, enum channel_of_bin channel, double total)
{
	enum channel_of_bin shape = time_bins_total(bins, channel) > 0 ? channel : BIN_INSIDE;
	double sum = time_bins_total(bins, shape);
	for (unsigned i = 0; sum > 0 && total >= 0 && i < bins->items->len; i++)
		time_bins_at(bins, i)[channel] = time_bins_at(bins, i)[shape] * total / sum;
}

/*
 * The kernel books CPU time at the next tick, and a wait for a CPU when it ends. So what does not
 * fit into a bin's thread time belongs to those before it.
 */
static void move_late_time(struct time_bins *bins)
{
	double cpu = 0, runnable = 0;
	for (unsigned i = bins->items->len; i-- > 0;) {
		double *sums = time_bins_at(bins, i);
		cpu += sums[BIN_CPU];
		runnable += sums[BIN_RUNNABLE];
		sums[BIN_CPU] = i ? fmin(cpu, sums[BIN_INSIDE]) : cpu;
		sums[BIN_RUNNABLE] = fmin(runnable, fmax(sums[BIN_INSIDE] - sums[BIN_CPU], 0));
		cpu -= sums[BIN_CPU];
		runnable -= sums[BIN_RUNNABLE];
	}
}

/* NULL if the window had gaps: in those the operations stop for no fault of the target's. */
static GArray *list_progress(const struct time_bins *bins, bool has_operations)
{
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct progress_step));
	double width = time_bins_width(bins);
	for (unsigned i = 0; i + 1 < bins->items->len; i++) {
		const double *sums = time_bins_at(bins, i);
		if (i && sums[BIN_OPEN] < width / 2)
			return NULL;
		struct progress_step step = { width,
					      has_operations ? sums[BIN_OPERATIONS] : 0,
					      sums[BIN_REPORTS],
					      sums[BIN_CPU],
					      sums[BIN_RUNNABLE] + sums[BIN_UNWATCHED],
					      sums[BIN_BUSIEST] + sums[BIN_UNWATCHED],
					      sums[BIN_CLIENT_CPU] };
		g_array_append_val(steps, step);
	}
	return g_steal_pointer(&steps);
}

static void append_seconds(struct number_list *list, double seconds)
{
	model_append(number, list)->value = round(fmax(seconds, 0) * 1e5) / 1e5;
}

static void list_thread_time(const struct time_bins *bins, struct run *run)
{
	struct series *series = &run->series;
	bool has_client = time_bins_total(bins, BIN_CLIENT_CPU) > 0;
	for (unsigned i = 0; i < bins->items->len; i++) {
		const double *sums = time_bins_at(bins, i);
		if (has_client)
			append_seconds(&series->client_cpu, sums[BIN_CLIENT_CPU]);
		if (isfinite(run->metrics.time.cpu))
			append_seconds(&series->cpu, sums[BIN_CPU]);
		if (!isfinite(run->metrics.time.blocked))
			continue;
		append_seconds(&series->runnable, sums[BIN_RUNNABLE]);
		append_seconds(&series->blocked,
			       sums[BIN_INSIDE] - sums[BIN_CPU] - sums[BIN_RUNNABLE]);
	}
}

/* Rounding the running total keeps the sum whole. */
static void list_operations(const struct time_bins *bins, struct number_list *operations)
{
	double total = 0;
	for (unsigned i = 0; i < bins->items->len; i++) {
		double before = round(total);
		total += time_bins_at(bins, i)[BIN_OPERATIONS];
		model_append(number, operations)->value = round(total) - before;
	}
}

void series_report(struct time_bins *bins, double summed_operations, struct run *run)
{
	const struct thread_time *time = &run->metrics.time;
	time_bins_merge(bins, G_MAXUINT, SHORTEST_INTERVAL);
	scale_to(bins, BIN_INSIDE, time->cpu + time->blocked + time->runnable);
	scale_to(bins, BIN_CPU, time->cpu);
	scale_to(bins, BIN_RUNNABLE, time->runnable);
	move_late_time(bins);
	bool has_operations = check_operations(bins, summed_operations, run);
	run->series.progress = list_progress(bins, has_operations);

	time_bins_merge(bins, MOST_INTERVALS, SHORTEST_INTERVAL);
	run->series.interval = time_bins_width(bins);
	list_thread_time(bins, run);
	if (has_operations)
		list_operations(bins, &run->series.operations);
}
