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
/* CPUs in use, below which their changes tell nothing. */
static const double LEAST_CPUS = 0.005;
/* The share of the CPUs that other programs used. */
static const double BUSY_MACHINE = 0.1;
/* Of the window. */
static const double LEAST_WARM_UP = 0.05, MOST_WARM_UP = 0.6, LEAST_STALLED = 0.02;

/* What shows the run's progress: the first of these that it has. */
enum gauge {
	BY_OPERATIONS,
	/* A client works for each answer, so it also shows a server that is busy and answers none.
	 */
	BY_CLIENT_CPU,
	BY_OWN_CPU,
	/* These are for stalls only. A thread that waits for a CPU has not stalled. */
	BY_READY_THREADS,
	BY_BUSIEST_THREADS, /* shows a stall in which another thread computes */
};

static const struct {
	const char *rate, *unit, *stalled;
} gauge_words[] = {
	[BY_OPERATIONS] = { "the rate", "/s", "the operations" },
	[BY_CLIENT_CPU] = { "the client's CPU use", " CPUs", "the client's work" },
	[BY_OWN_CPU] = { "the CPU use", " CPUs" },
	[BY_READY_THREADS] = { .stalled = "the threads" },
	[BY_BUSIEST_THREADS] = { .stalled = "the working threads" },
};

struct subject {
	struct run *run;
	struct run_profiles *profiles;
	const struct progress_step *steps;
	unsigned count;
	double step_seconds, clear_ratio;
	enum gauge gauge;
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
		sum.busiest += steps[i].busiest;
		sum.client_cpu += steps[i].client_cpu;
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

static double rate_of(const struct subject *subject, struct progress_step step)
{
	const double amounts[] = { [BY_OPERATIONS] = step.operations,
				   [BY_CLIENT_CPU] = step.client_cpu,
				   [BY_OWN_CPU] = step.cpu,
				   [BY_READY_THREADS] = step.cpu + step.disturbed,
				   [BY_BUSIEST_THREADS] = step.busiest };
	return amounts[subject->gauge] / step.seconds;
}

static double rate_at(const struct subject *subject, unsigned step)
{
	return rate_of(subject, subject->steps[step]);
}

/* The median rate of the steps that reach `least`. */
static double median_rate(const struct subject *subject, struct stretch stretch, double least)
{
	g_autoptr(GArray) rates = sample_new();
	for (unsigned i = stretch.first; i < MIN(stretch.end, subject->count); i++) {
		if (rate_at(subject, i) >= least)
			sample_add(rates, rate_at(subject, i));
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

/* Returns the steps after the warm-up, which may be all. */
static struct stretch judge_warm_up(const struct subject *subject, struct stretch all)
{
	struct stretch late = { (all.first + all.end) / 2, all.end },
		       head = { all.first, all.first };
	double level = median_rate(subject, late, 0),
	       reached = level * (1 + subject->clear_ratio) / 2;
	while (head.end < all.end &&
	       (rate_at(subject, head.end) < reached ||
		median_rate(subject, (struct stretch){ head.end, head.end + SMOOTHING_STEPS }, 0) <
			reached))
		head.end++;
	struct progress_step sum = add_up(subject->steps, head);
	double share = (double)(head.end - head.first) / (all.end - all.first);
	/* A program's own start takes CPU time, and would hide a warm-up from the mean. */
	double ratio = (subject->gauge == BY_OPERATIONS ? rate_of(subject, sum)
							: median_rate(subject, head, 0)) /
		       level;
	if (sum.seconds < SHORTEST_WARM_UP || share < LEAST_WARM_UP || share > MOST_WARM_UP ||
	    !is_clearly_slower(subject, ratio, head, late))
		return all;
	struct run *run = subject->run;
	struct time_span span = { head.first * subject->step_seconds,
				  head.end * subject->step_seconds };
	run->series.warm_up = round(span.to * 1e3) / 1e3;
	g_auto(Holdup) holdup = holdup_find(run, subject->profiles, &span, 1);
	warnings_add(&run->warnings, WARNING_WARM_UP,
		     "the window includes a warm-up: for its first %.2f s %s was %.0f%% of "
		     "the later one%s; %s",
		     span.to, gauge_words[subject->gauge].rate, 100 * ratio, holdup.text,
		     subject->gauge == BY_CLIENT_CPU
			     ? "make the load longer, or give --warmup 1 if the server was cold"
			     : "open the window later, for example with --delay");
	return (struct stretch){ head.end, all.end };
}

/* How much of a step next to a stall was part of it. */
static double stalled_part(const struct subject *subject, unsigned step, double level)
{
	return step < subject->count
		       ? subject->step_seconds * fmax(1 - rate_at(subject, step) / level, 0)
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

static void warn_of_stalls(const struct subject *subject, const struct stalls *stalls,
			   const char *holdup)
{
	struct run *run = subject->run;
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
		     "%s stalled for %s of the window,%s from %.2f to %.2f s%s",
		     gauge_words[subject->gauge].stalled,
		     format_share(stalls->seconds / run->series.seconds).text, often,
		     stalls->longest.from, stalls->longest.to, holdup);
}

/*
 * Operations also seem to stop where they are reported in batches, or where other programs take the
 * CPU. So the threads must have done something else meanwhile, or have slept of their own accord.
 * The busiest threads also rest where others take over, so for them one that is no worker must be
 * found. Returns whether it warned.
 */
static bool judge_stalls(const struct subject *subject, struct stretch rest, double level)
{
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct time_span));
	struct stalls stalls = { spans };
	for (unsigned first = rest.first, i = first; i <= rest.end; i++) {
		if (i < rest.end && rate_at(subject, i) < STALLED_RATIO * level)
			continue;
		add_stall(subject, (struct stretch){ first, i }, level, &stalls);
		first = i + 1;
	}
	struct run *run = subject->run;
	if (stalls.seconds < LEAST_STALLED * run->series.seconds &&
	    stalls.longest.to - stalls.longest.from < LONG_STALL)
		return false;
	g_auto(Holdup) holdup =
		holdup_find(run, subject->profiles, (struct time_span *)spans->data, spans->len);
	struct progress_step all = add_up(subject->steps, rest), within = stalls.within;
	/* Time that the hypervisor takes looks like sleep. */
	bool slept = !(run->metrics.machine.stolen > LEAST_STALLED / 4) &&
		     within.disturbed < within.seconds / 4 &&
		     within.cpu / within.seconds < all.cpu / all.seconds / 2;
	if (subject->gauge == BY_BUSIEST_THREADS ? !holdup.tid : !slept && !*holdup.text)
		return false;
	warn_of_stalls(subject, &stalls, holdup.text);
	holdup_clear_idle(holdup.tid, run, subject->profiles);
	return true;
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
	const char *unit = gauge_words[subject->gauge].unit;
	if (is_clear && middle > 0.9 * fmin(first, last) && middle < 1.1 * fmax(first, last))
		warnings_add(&subject->run->warnings, WARNING_RATE_DRIFT,
			     "%s drifted inside the window, from %s%s before %.1f s to %s%s "
			     "after %.1f s, so the result %s on the window's length",
			     gauge_words[subject->gauge].rate, format_number(first).text, unit,
			     early.end * subject->step_seconds, format_number(last).text, unit,
			     late.first * subject->step_seconds,
			     subject->gauge == BY_OPERATIONS ? "depends" : "may depend");
}

static void judge_by_operations(struct subject *subject)
{
	if (subject->run->series.seconds >= LONG_RUN)
		subject->clear_ratio = CLEAR_RATIO_OF_LONG_RUN;
	struct stretch rest = judge_warm_up(subject, (struct stretch){ 0, subject->count });
	/* The rate between stalls, even where they take most of the time. */
	double level =
		median_rate(subject, rest, rate_of(subject, add_up(subject->steps, rest)) / 2);
	judge_stalls(subject, rest, level);
	judge_drift(subject, rest, level);
}

/* Without the steps before the threads began to work and after they ended, as a client connects. */
static struct stretch working_steps(const struct subject *subject)
{
	struct stretch all = { 0, subject->count };
	double least = STALLED_RATIO * median_rate(subject, all, 0);
	while (all.first < all.end && rate_at(subject, all.first) < least)
		all.first++;
	while (all.first < all.end && rate_at(subject, all.end - 1) < least)
		all.end--;
	return all;
}

/* The level is the median, so a program that mostly sleeps has none, and is not judged. */
static void judge_by_cpu(struct subject *subject, bool gives_rate)
{
	subject->gauge = BY_OWN_CPU;
	struct stretch rest = working_steps(subject);
	if (rest.end - rest.first < LEAST_STEPS || !(median_rate(subject, rest, 0) > LEAST_CPUS))
		return;
	subject->gauge = BY_CLIENT_CPU;
	bool by_client = median_rate(subject, rest, 0) > LEAST_CPUS;
	subject->gauge = by_client ? BY_CLIENT_CPU : BY_OWN_CPU;
	/* The client's waits for a CPU are not read, so other programs could have slowed it unseen.
	 */
	bool is_disturbed = by_client && subject->run->metrics.machine.busy > BUSY_MACHINE;
	if (gives_rate && !is_disturbed) {
		rest = judge_warm_up(subject, rest);
		judge_drift(subject, rest, median_rate(subject, rest, 0));
	}
	subject->gauge = by_client ? BY_CLIENT_CPU : BY_READY_THREADS;
	if ((gives_rate && judge_stalls(subject, rest, median_rate(subject, rest, 0))) || by_client)
		return;
	subject->gauge = BY_BUSIEST_THREADS;
	judge_stalls(subject, rest, median_rate(subject, rest, 0));
}

void steadiness_judge(struct run *run, struct run_profiles *profiles, bool gives_rate)
{
	g_autoptr(GArray) progress = g_steal_pointer(&run->series.progress);
	if (!progress || run->series.seconds < SHORTEST_RUN)
		return;
	const struct progress_step *steps = (struct progress_step *)progress->data;
	bool has_operations = add_up(steps, (struct stretch){ 0, progress->len }).operations > 0;
	if (has_operations)
		join_steps(progress);
	if (progress->len < LEAST_STEPS)
		return;
	struct subject subject = {
		run, profiles, steps, progress->len, steps->seconds, CLEAR_RATIO
	};
	if (has_operations)
		judge_by_operations(&subject);
	else
		judge_by_cpu(&subject, gives_rate || run->metrics.operations > 0);
}
