#include "analysis/steadiness.h"

#include "analysis/holdup.h"
#include "analysis/statistics.h"
#include "base/format.h"
#include "model/progress.h"

enum {
	/* With fewer reports in a step, chance alone leaves some steps empty. */
	LEAST_REPORTS = 8,
	LEAST_STEPS = 16,
	SMOOTHING_STEPS = 5,
	LISTED_STALLS = 32,
};

/* In seconds. */
static const double SHORTEST_RUN = 0.95, SHORTEST_WARM_UP = 0.2, SHORTEST_STALL = 0.07,
		    SHORTEST_DRIFT = 2, LONG_STALL = 0.5, LONG_RUN = 10;
/* A slower rate over a faster, below which a busy core's sibling or the clock speed is no excuse.
 */
static const double CLEAR_RATIO = 0.55, CLEAR_RATIO_OF_LONG_RUN = 0.8;
static const double STALLED_RATIO = 0.15;
/* Of the window. */
static const double LEAST_WARM_UP = 0.05, MOST_WARM_UP = 0.6, LEAST_STALLED = 0.02;

struct subject {
	struct run *run;
	struct run_profiles *profiles;
	const struct progress_step *steps;
	unsigned count;
	double step_seconds, clear_ratio;
};

/* Steps from `first` up to, but without, `end`. */
struct stretch {
	unsigned first, end;
};

static struct progress_step add_up(const struct progress_step *steps, struct stretch stretch)
{
	struct progress_step sum = { 0 };
	for (unsigned i = stretch.first; i < stretch.end; i++) {
		sum.seconds += steps[i].seconds;
		sum.operations += steps[i].operations;
		sum.reports += steps[i].reports;
		sum.cpu += steps[i].cpu;
		sum.disturbed += steps[i].disturbed;
	}
	return sum;
}

/* Joins steps until they have enough reports each. */
static void join_steps(GArray *progress)
{
	struct progress_step *steps = (struct progress_step *)progress->data;
	double reports = add_up(steps, (struct stretch){ 0, progress->len }).reports;
	double wanted = ceil(LEAST_REPORTS * progress->len / fmax(reports, 1));
	unsigned size = (unsigned)fmax(wanted, 1), count = progress->len / size;
	for (unsigned i = 0; i < count; i++)
		steps[i] = add_up(steps, (struct stretch){ i * size, (i + 1) * size });
	g_array_set_size(progress, count);
}

static double rate_of(struct progress_step step)
{
	return step.operations / step.seconds;
}

/* The median rate of the steps that reach `least`. */
static double median_rate(const struct subject *subject, struct stretch stretch, double least)
{
	g_autoptr(GArray) rates = sample_new();
	for (unsigned i = stretch.first; i < MIN(stretch.end, subject->count); i++) {
		if (rate_of(subject->steps[i]) >= least)
			sample_add(rates, rate_of(subject->steps[i]));
	}
	return sample_median(rates);
}

/* Of the CPU time that the threads wanted, the share that they got. */
static double share_served(struct progress_step step)
{
	return 1 - step.disturbed / fmax(step.cpu + step.disturbed, step.seconds);
}

/* The lower of the mean and the median, since rates are compared by either. */
static double least_served(const struct subject *subject, struct stretch stretch)
{
	g_autoptr(GArray) shares = sample_new();
	for (unsigned i = stretch.first; i < stretch.end; i++)
		sample_add(shares, share_served(subject->steps[i]));
	return fmin(sample_median(shares), share_served(add_up(subject->steps, stretch)));
}

/* Whether the ratio of two rates is low, even if the slower stretch had had as much of the CPUs. */
static bool is_clearly_slower(const struct subject *subject, double ratio, struct stretch slow,
			      struct stretch fast)
{
	double handicap = least_served(subject, slow) / share_served(add_up(subject->steps, fast));
	return ratio < subject->clear_ratio * fmin(handicap, 1);
}

/* Returns the first step after the warm-up, or 0. */
static unsigned judge_warm_up(const struct subject *subject)
{
	struct stretch late = { subject->count / 2, subject->count }, head = { 0 };
	double level = median_rate(subject, late, 0),
	       reached = level * (1 + subject->clear_ratio) / 2;
	while (head.end < subject->count &&
	       (rate_of(subject->steps[head.end]) < reached ||
		median_rate(subject, (struct stretch){ head.end, head.end + SMOOTHING_STEPS }, 0) <
			reached))
		head.end++;
	struct progress_step sum = add_up(subject->steps, head);
	double share = (double)head.end / subject->count, ratio = rate_of(sum) / level;
	if (sum.seconds < SHORTEST_WARM_UP || share < LEAST_WARM_UP || share > MOST_WARM_UP ||
	    !is_clearly_slower(subject, ratio, head, late))
		return 0;
	struct run *run = subject->run;
	run->series.warm_up = round(sum.seconds * 1e3) / 1e3;
	g_auto(Holdup) holdup =
		holdup_find(run, subject->profiles, &(struct time_span){ 0, sum.seconds }, 1);
	warnings_add(&run->warnings, WARNING_WARM_UP,
		     "the window includes a warm-up: for its first %.2f s the rate was %.0f%% of "
		     "the later "
		     "one%s; open the window later, for example with --delay",
		     sum.seconds, 100 * ratio, holdup.text);
	return head.end;
}

/* How much of a step next to a stall was part of it. */
static double stalled_part(const struct subject *subject, unsigned step, double level)
{
	return step < subject->count
		       ? subject->step_seconds * fmax(1 - rate_of(subject->steps[step]) / level, 0)
		       : 0;
}

struct stalls {
	GArray *spans; /* of struct time_span */
	double seconds;
	struct time_span longest;
	struct progress_step within;
};

static void add_stall(const struct subject *subject, struct stretch stall, double level,
		      struct stalls *stalls)
{
	struct progress_step sum = add_up(subject->steps, stall);
	if (stall.end - stall.first < 2 || sum.seconds < SHORTEST_STALL)
		return;
	struct time_span span = {
		stall.first * subject->step_seconds - stalled_part(subject, stall.first - 1, level),
		stall.end * subject->step_seconds + stalled_part(subject, stall.end, level)
	};
	g_array_append_val(stalls->spans, span);
	stalls->seconds += span.to - span.from;
	if (span.to - span.from > stalls->longest.to - stalls->longest.from)
		stalls->longest = span;
	stalls->within.seconds += sum.seconds;
	stalls->within.cpu += sum.cpu;
	stalls->within.disturbed += sum.disturbed;
}

static void warn_of_stalls(struct run *run, const struct stalls *stalls, const char *holdup)
{
	const struct time_span *spans = (struct time_span *)stalls->spans->data;
	unsigned count = stalls->spans->len;
	for (unsigned i = 0; i < MIN(count, LISTED_STALLS); i++)
		*model_append(time_span, &run->series.stalls) =
			(struct time_span){ round(spans[i].from * 1e3) / 1e3,
					    round(spans[i].to * 1e3) / 1e3 };
	g_autofree char *often =
		count > 1 ? g_strdup_printf(" %u times, about every %.2f s, and longest", count,
					    (spans[count - 1].from - spans[0].from) / (count - 1))
			  : g_strdup("");
	warnings_add(&run->warnings, WARNING_STALLS,
		     "the operations stalled for %s of the window,%s from %.2f to %.2f s%s",
		     format_share(stalls->seconds / run->series.seconds).text, often,
		     stalls->longest.from, stalls->longest.to, holdup);
}

/*
 * Operations also seem to stop where they are reported in batches, or where other programs take the
 * CPU. So the threads must have done something else meanwhile, or have slept of their own accord.
 */
static void judge_stalls(const struct subject *subject, struct stretch rest, double level)
{
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct time_span));
	struct stalls stalls = { spans };
	for (unsigned first = rest.first, i = first; i <= rest.end; i++) {
		if (i < rest.end && rate_of(subject->steps[i]) < STALLED_RATIO * level)
			continue;
		add_stall(subject, (struct stretch){ first, i }, level, &stalls);
		first = i + 1;
	}
	struct run *run = subject->run;
	if (stalls.seconds < LEAST_STALLED * run->series.seconds &&
	    stalls.longest.to - stalls.longest.from < LONG_STALL)
		return;
	g_auto(Holdup) holdup =
		holdup_find(run, subject->profiles, (struct time_span *)spans->data, spans->len);
	struct progress_step all = add_up(subject->steps, rest), within = stalls.within;
	/* Time that the hypervisor takes looks like sleep. */
	bool slept = !(run->metrics.machine.stolen > LEAST_STALLED / 4) &&
		     within.disturbed < within.seconds / 4 &&
		     within.cpu / within.seconds < all.cpu / all.seconds / 2;
	if (!slept && !*holdup.text)
		return;
	warn_of_stalls(run, &stalls, holdup.text);
	holdup_clear_idle(holdup.tid, run, subject->profiles);
}

static void judge_drift(const struct subject *subject, struct stretch rest, double level)
{
	unsigned third = (rest.end - rest.first) / 3;
	struct stretch early = { rest.first, rest.first + third },
		       late = { rest.end - third, rest.end };
	if (3 * third < LEAST_STEPS || 3 * third * subject->step_seconds < SHORTEST_DRIFT)
		return;
	double least = STALLED_RATIO * level;
	double first = median_rate(subject, early, least), last = median_rate(subject, late, least);
	double middle = median_rate(subject, (struct stretch){ early.end, late.first }, least);
	bool is_clear = last < first ? is_clearly_slower(subject, last / first, late, early)
				     : is_clearly_slower(subject, first / last, early, late);
	if (is_clear && middle > 0.9 * fmin(first, last) && middle < 1.1 * fmax(first, last))
		warnings_add(&subject->run->warnings, WARNING_RATE_DRIFT,
			     "the rate drifted inside the window, from %s/s before %.1f s to %s/s "
			     "after %.1f s, "
			     "so the result depends on the window's length",
			     format_number(first).text, early.end * subject->step_seconds,
			     format_number(last).text, late.first * subject->step_seconds);
}

void steadiness_judge(struct run *run, struct run_profiles *profiles)
{
	g_autoptr(GArray) progress = g_steal_pointer(&run->series.progress);
	if (!progress || run->series.seconds < SHORTEST_RUN)
		return;
	join_steps(progress);
	if (progress->len < LEAST_STEPS)
		return;
	const struct progress_step *steps = (struct progress_step *)progress->data;
	struct subject subject = { run,
				   profiles,
				   steps,
				   progress->len,
				   steps->seconds,
				   run->series.seconds < LONG_RUN ? CLEAR_RATIO
								  : CLEAR_RATIO_OF_LONG_RUN };
	struct stretch rest = { judge_warm_up(&subject), subject.count };
	/* The rate between stalls, even where they take most of the time. */
	double level = median_rate(&subject, rest, rate_of(add_up(steps, rest)) / 2);
	judge_stalls(&subject, rest, level);
	judge_drift(&subject, rest, level);
}
