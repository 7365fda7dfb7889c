#include "analysis/finding.h"

#include <math.h>

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/waiting.h"
#include "base/pattern.h"

const char *const cause_keys[LOSS_COUNT] = { "serial", "blocking", "cpu_wait", "cpu_cost" };

static const char *const cause_titles[LOSS_COUNT] = {
	"a serial part or uneven work",
	"blocking",
	"waiting for a CPU",
	"more CPU time for the same work",
};

/* From this efficiency up, a program scales well. */
static const double GOOD_EFFICIENCY = 0.85;

struct subject {
	const cJSON *result;
	const cJSON *baseline;
	const cJSON *point;
	const cJSON *scaling;
};

static double summary_of(const cJSON *point, const char *key)
{
	return json_number(json_get(point, "summary"), key);
}

static void append_function(GString *text, const cJSON *function)
{
	enum {
		LONGEST_NAME = 70
	};
	const char *name = json_text(function, "name");
	bool too_long = g_utf8_strlen(name, -1) > LONGEST_NAME;
	g_string_append_len(text, name,
			    too_long ? g_utf8_offset_to_pointer(name, LONGEST_NAME) - name : -1);
	g_string_append(text, too_long ? "…" : "");
	if (!json_text(function, "file"))
		return;
	g_autofree char *file = g_path_get_basename(json_text(function, "file"));
	g_string_append_printf(text, " (%s:%d)", file, json_count(function, "line"));
}

/* How long a run's threads had work. The main one is apart if it is beyond the count asked for. */
static struct description busy_times(const cJSON *run, int threads, double *main_busy)
{
	g_autoptr(GArray) times = sample_new();
	g_autoptr(GPtrArray) coordinators = waiting_coordinators(run, threads);
	const cJSON *thread;
	cJSON_ArrayForEach(thread, json_items(run, "threads")) {
		double busy = json_number(thread, "cpu") + fmax(0, json_number(thread, "runnable"));
		if (g_ptr_array_find(coordinators, thread, NULL))
			*main_busy = fmax(*main_busy, busy);
		else if (!json_flag(thread, "idle"))
			sample_add(times, busy);
	}
	return sample_describe(times);
}

static void explain_serial(GString *text, const struct subject *subject)
{
	const cJSON *run = json_point_typical_run(subject->point);
	double window = run_seconds(run);
	double main_busy = 0;
	struct description times = busy_times(run, point_threads(subject->point), &main_busy);
	if (json_number(run, "threads_seen") < json_point_workers(subject->result, subject->point))
		g_string_printf(text, "Only %d of the threads ran.",
				json_count(run, "threads_seen"));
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
	const cJSON *place = json_members(subject->scaling, "blocked_in");
	if (!place) {
		g_string_assign(text, "No wait profile tells where the threads were blocked.");
		return;
	}
	g_string_printf(text, "%.0f%% of the blocked time is in ",
			100 * json_number(place, "share"));
	append_function(text, place);
	if (json_text(place, "call"))
		g_string_append_printf(text, ", calling %s", json_text(place, "call"));
	g_string_append_c(text, '.');
}

static void explain_cpu_wait(GString *text, const struct subject *subject)
{
	double cpus = json_point_usable_cpus(subject->result, subject->point);
	double busy = json_number(json_get(subject->point, "machine"), "busy");
	if (point_threads(subject->point) > cpus)
		g_string_printf(text, "Too many threads: %d share %.3g usable CPU%s.",
				point_threads(subject->point), cpus, cpus == 1 ? "" : "s");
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
	const cJSON *bandwidth = json_get(subject->point, "bandwidth");
	if (pattern_matches("(?<![bc])lock|spin|mutex|futex", name))
		return "By its name, threads contend for a lock.";
	if (g_str_has_prefix(name, "libgomp"))
		return "OpenMP spins there, at a critical section or a barrier.";
	if (json_number(json_get(bandwidth, "peak"), "share") > 0.7)
		return "Memory bandwidth is near its peak.";
	if (point_threads(subject->point) > json_number(json_get(subject->result, "env"), "cores"))
		return "There are more threads than physical cores, so some share one.";
	return "Look for shared cache lines (`characterize` finds false sharing), spinning, or "
	       "memory bandwidth.";
}

static void explain_cpu_cost(GString *text, const struct subject *subject)
{
	const cJSON *function = cJSON_GetArrayItem(json_items(subject->scaling, "functions"), 0);
	double before = point_cpu_per_work(subject->result, subject->baseline);
	double after = point_cpu_per_work(subject->result, subject->point);
	g_string_printf(text, "The same work takes %.2fx the CPU time", after / before);
	if (function) {
		double grown = json_number(function, "after") - json_number(function, "before");
		g_string_append_printf(text, "; %.0f%% of the growth is in ",
				       100 * fmin(1, grown / (after - before)));
		append_function(text, function);
	}
	g_string_append_printf(text, ". %s",
			       likely_reason_for_cost(subject, json_text(function, "name")));
}

static void (*const explainers[LOSS_COUNT])(GString *, const struct subject *) = {
	explain_serial, explain_blocking, explain_cpu_wait, explain_cpu_cost
};

/* Whether the loss stands even between the point's better runs and the baseline's worse ones. */
static bool loss_is_clear(const struct subject *subject)
{
	bool lower = measure_lower_is_better(subject->result);
	double best =
		measure_speed(subject->result, summary_of(subject->point, lower ? "min" : "max"));
	double worst = measure_speed(subject->result,
				     summary_of(subject->baseline, lower ? "max" : "min"));
	return summary_of(subject->point, "efficiency_high") < 1 ||
	       best / worst < summary_of(subject->point, "ideal");
}

static double loss_to(const struct subject *subject, enum loss cause)
{
	return json_number(json_get(subject->scaling, "causes"), cause_keys[cause]);
}

static enum loss largest_cause(const struct subject *subject, enum loss except)
{
	enum loss largest = except == 0;
	for (enum loss cause = 0; cause < LOSS_COUNT; cause++) {
		if (cause != except && loss_to(subject, cause) > loss_to(subject, largest))
			largest = cause;
	}
	return largest;
}

static void add_line(cJSON *scaling, const GString *text)
{
	cJSON_AddItemToArray(json_array(scaling, "finding"), cJSON_CreateString(text->str));
}

/* Without it, the causes that are named could come to more than is missing. */
static void append_gains(GString *text, const struct subject *subject, double named)
{
	double gained = 0;
	for (enum loss cause = 0; cause < LOSS_COUNT; cause++)
		gained += fmax(0, -loss_to(subject, cause));
	if (named - json_number(subject->scaling, "lost") >= 0.005)
		g_string_append_printf(text, ", and %.2f was gained elsewhere", gained);
}

static void diagnose(cJSON *scaling, GString *text, const struct subject *subject)
{
	enum loss first = largest_cause(subject, LOSS_COUNT);
	enum loss second = largest_cause(subject, first);
	bool both = loss_to(subject, second) > loss_to(subject, first) / 3;
	json_set_text(scaling, "cause", cause_keys[first]);
	g_string_append_printf(text, ": %.2f went to %s", loss_to(subject, first),
			       cause_titles[first]);
	if (both)
		g_string_append_printf(text, ", %.2f to %s", loss_to(subject, second),
				       cause_titles[second]);
	append_gains(text, subject,
		     loss_to(subject, first) + (both ? loss_to(subject, second) : 0));
	g_string_append_c(text, '.');
	add_line(scaling, text);
	explainers[first](text, subject);
	add_line(scaling, text);
	if (both) {
		explainers[second](text, subject);
		add_line(scaling, text);
	}
}

void finding_derive(const cJSON *result, const cJSON *baseline, cJSON *point)
{
	cJSON *scaling = json_get(point, "scaling");
	const struct subject subject = { result, baseline, point, scaling };
	json_set_text(scaling, "cause", NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "%d threads give %.2fx the speed of %d, of an ideal %.3gx",
			point_threads(point), summary_of(point, "speedup"), point_threads(baseline),
			summary_of(point, "ideal"));
	bool good = summary_of(point, "efficiency") >= GOOD_EFFICIENCY;
	if (!good && loss_is_clear(&subject)) {
		diagnose(scaling, text, &subject);
		return;
	}
	g_string_append(text, good ? ": it scales well."
				   : ", but the runs vary too much to say why; raise --repeat.");
	add_line(scaling, text);
}
