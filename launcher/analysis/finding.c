#include "analysis/finding.h"

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/waiting.h"
#include "base/pattern.h"

/* From this efficiency up, a program scales well. */
static const double GOOD_EFFICIENCY = 0.85;

struct subject {
	const struct result *result;
	const struct point *baseline;
	const struct point *point;
	const struct point_scaling *scaling;
};

static void append_function(GString *text, const struct code_place *function)
{
	enum {
		LONGEST_NAME = 70
	};
	const char *name = function->name;
	bool too_long = g_utf8_strlen(name, -1) > LONGEST_NAME;
	g_string_append_len(text, name,
			    too_long ? g_utf8_offset_to_pointer(name, LONGEST_NAME) - name : -1);
	g_string_append(text, too_long ? "…" : "");
	if (!function->file)
		return;
	g_autofree char *file = g_path_get_basename(function->file);
	g_string_append_printf(text, " (%s:%d)", file, function->line);
}

/* How long a run's threads had work. The main one is apart if it is beyond the count asked for. */
static struct description busy_times(const struct run *run, int threads, double *main_busy)
{
	g_autoptr(GArray) times = sample_new();
	g_autoptr(GPtrArray) coordinators = waiting_coordinators(run, threads);
	FOR_EACH(thread, run->threads) {
		double busy = thread->cpu + fmax(0, thread->runnable);
		if (g_ptr_array_find(coordinators, thread, NULL))
			*main_busy = fmax(*main_busy, busy);
		else if (!thread->idle)
			sample_add(times, busy);
	}
	return sample_describe(times);
}

static void explain_serial(GString *text, const struct subject *subject)
{
	const struct run *run = point_typical_run(subject->point);
	double window = run->metrics.window.seconds;
	double main_busy = 0;
	struct description times = busy_times(run, subject->point->threads, &main_busy);
	if (run->threads_seen < point_workers(subject->result, subject->point))
		g_string_printf(text, "Only %.0f of the threads ran.", run->threads_seen);
	else if (main_busy > 0.1 * window && main_busy > times.max - times.min)
		g_string_printf(text,
				"A serial part: the main thread computed for %.0f%% of the window.",
				100 * main_busy / window);
	else if (times.max - times.min > 0.1 * window)
		g_string_printf(
			text,
			"Uneven work: the busiest thread computed for %.0f%% of the window, the "
			"least busy for %.0f%%.",
			100 * times.max / window, 100 * times.min / window);
	else
		g_string_assign(
			text, "For part of the window, threads had no work or waited at barriers.");
}

static void explain_blocking(GString *text, const struct subject *subject)
{
	const struct blocked_place *place = &subject->scaling->blocked_in;
	if (!place->place.name) {
		g_string_assign(text, "No wait profile tells where the threads were blocked.");
		return;
	}
	g_string_printf(text, "%.0f%% of the blocked time is in ", 100 * place->share);
	append_function(text, &place->place);
	if (place->call)
		g_string_append_printf(text, ", calling %s", place->call);
	g_string_append_c(text, '.');
}

static void explain_cpu_wait(GString *text, const struct subject *subject)
{
	double cpus = point_usable_cpus(subject->result, subject->point);
	double busy = subject->point->metrics.machine.busy;
	if (subject->point->threads > cpus)
		g_string_printf(text, "Too many threads: %d share %.3g usable CPU%s.",
				subject->point->threads, cpus, cpus == 1 ? "" : "s");
	else if (busy > 0.1)
		g_string_printf(text, "Other programs used %.0f%% of the machine's CPUs.",
				100 * busy);
	else
		g_string_assign(text, "Threads were ready to run but shared a CPU, or woke slowly; "
				      "--pin gives each its own.");
}

static const char *likely_reason_for_cost(const struct subject *subject, const char *function)
{
	g_autofree char *name = g_ascii_strdown(function ? function : "", -1);
	if (pattern_matches("(?<![bc])lock|spin|mutex|futex", name))
		return "By its name, threads contend for a lock.";
	if (g_str_has_prefix(name, "libgomp"))
		return "OpenMP spins there, at a critical section or a barrier.";
	if (subject->point->metrics.bandwidth.peak.share > 0.7)
		return "Memory bandwidth is near its peak.";
	if (subject->point->threads > subject->result->env.cores)
		return "There are more threads than physical cores, so some share one.";
	return "Look for shared cache lines (`characterize` finds false sharing), spinning, or "
	       "memory bandwidth.";
}

static void explain_cpu_cost(GString *text, const struct subject *subject)
{
	const struct moved_function_list *moved = &subject->scaling->change.functions;
	const struct moved_function *function = moved->len ? moved->items[0] : NULL;
	double before = point_cpu_per_work(subject->result, subject->baseline);
	double after = point_cpu_per_work(subject->result, subject->point);
	g_string_printf(text, "The same work takes %.2fx the CPU time", after / before);
	if (function) {
		double grown = function->after - function->before;
		g_string_append_printf(text, "; %.0f%% of the growth is in ",
				       100 * fmin(1, grown / (after - before)));
		append_function(text, &function->place);
	}
	g_string_append_printf(
		text, ". %s",
		likely_reason_for_cost(subject,
				       function ? function->call ?: function->place.name : NULL));
}

static void (*const explainers[])(GString *, const struct subject *) = {
	[CAUSE_SERIAL] = explain_serial,
	[CAUSE_BLOCKING] = explain_blocking,
	[CAUSE_CPU_WAIT] = explain_cpu_wait,
	[CAUSE_CPU_COST] = explain_cpu_cost,
};

/* Whether the loss stands even between the point's better runs and the baseline's worse ones. */
static bool loss_is_clear(const struct subject *subject)
{
	bool lower = subject->result->measure.lower_is_better;
	double best = measure_speed(subject->result, lower ? subject->point->summary.min
							   : subject->point->summary.max);
	double worst = measure_speed(subject->result, lower ? subject->baseline->summary.max
							    : subject->baseline->summary.min);
	return subject->point->summary.efficiency_high < 1 ||
	       best / worst < subject->point->summary.ideal;
}

/* Each cause's member of struct losses has the cause's name. */
static const struct model_field *field_of(enum cause cause)
{
	return type_field(losses_type(), cause_names()[cause]);
}

static double loss_to(const struct subject *subject, enum cause cause)
{
	return *(const double *)field_in(field_of(cause), &subject->scaling->causes);
}

static enum cause largest_cause(const struct subject *subject, enum cause except)
{
	enum cause largest = except == CAUSE_SERIAL ? CAUSE_BLOCKING : CAUSE_SERIAL;
	for (enum cause cause = CAUSE_SERIAL; cause <= CAUSE_CPU_COST; cause++) {
		if (cause != except && loss_to(subject, cause) > loss_to(subject, largest))
			largest = cause;
	}
	return largest;
}

/* Names the gains where the losses that were named add up to more than the whole loss. */
static void append_gains(GString *text, const struct subject *subject, double named)
{
	double gained = 0;
	for (enum cause cause = CAUSE_SERIAL; cause <= CAUSE_CPU_COST; cause++)
		gained += fmax(0, -loss_to(subject, cause));
	if (named - subject->scaling->lost >= 0.005)
		g_string_append_printf(text, ", and %.2f was gained elsewhere", gained);
}

static void diagnose(struct point_scaling *scaling, GString *text, const struct subject *subject)
{
	enum cause first = largest_cause(subject, CAUSE_NONE);
	enum cause second = largest_cause(subject, first);
	bool both = loss_to(subject, second) > loss_to(subject, first) / 3;
	scaling->cause = first;
	g_string_append_printf(text, ": %.2f went to %s", loss_to(subject, first),
			       field_of(first)->title);
	if (both)
		g_string_append_printf(text, ", %.2f to %s", loss_to(subject, second),
				       field_of(second)->title);
	append_gains(text, subject,
		     loss_to(subject, first) + (both ? loss_to(subject, second) : 0));
	g_string_append_c(text, '.');
	texts_add(&scaling->finding, text->str);
	explainers[first](text, subject);
	texts_add(&scaling->finding, text->str);
	if (both) {
		explainers[second](text, subject);
		texts_add(&scaling->finding, text->str);
	}
}

void finding_derive(const struct result *result, const struct point *baseline, struct point *point)
{
	struct point_scaling *scaling = &point->scaling;
	const struct subject subject = { result, baseline, point, scaling };
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "%d threads give %.2fx the speed of %d, of an ideal %.3gx",
			point->threads, point->summary.speedup, baseline->threads,
			point->summary.ideal);
	bool good = point->summary.efficiency >= GOOD_EFFICIENCY;
	if (!good && loss_is_clear(&subject)) {
		diagnose(scaling, text, &subject);
		return;
	}
	g_string_append(text, good ? ": it scales well."
				   : ", but the runs vary too much to say why; raise --repeat.");
	texts_add(&scaling->finding, text->str);
}
