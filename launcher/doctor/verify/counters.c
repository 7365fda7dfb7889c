/* Counts of the known loop, through each way in which counters are read. */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "doctor/checkup.h"
#include "doctor/verify/checks.h"
#include "doctor/verify/loop.h"
#include "doctor/verify/measuring.h"
#include "doctor/verify/workload.h"
#include "perf/cpu_kind.h"
#include "perf/events.h"
#include "perf/pmu.h"

/* Only user mode is counted, which leaves out the work of interrupts. */
static const struct quantity {
	const char *name;
	const char *event;
	const char *substitute; /* where that event cannot be counted */
	double per_iteration;
	double tolerance;
} quantities[] = {
	{ "instructions", "instructions:u", NULL, LOOP_INSTRUCTIONS, 0.005 },
	{ "branches", "branches:u", "PAPI_BR_INS:u", LOOP_BRANCHES, 0.01 },
	/* Zen and Neoverse count speculative loads too. */
	{ "loads", "PAPI_LD_INS:u", NULL, LOOP_LOADS, 0.05 },
};

enum {
	QUANTITIES = G_N_ELEMENTS(quantities),
	/* With the quantities, these outnumber an Intel core's 8 general and 4 fixed counters. */
	MOST_RIVALS = 12,
};

/* Scaling a multiplexed count assumes an even pace, which turbo and SMT siblings disturb. */
static const double SCALING_TOLERANCE = 0.1;

static const struct path {
	const char *name;
	const char *workload;
	double seconds;
	bool multiplexed;
} paths[] = {
	{ "read", WORKLOAD_PLAIN, 0.1 },
	{ "markers", WORKLOAD_MARKED, 0.1 },
	{ "user-space read", WORKLOAD_USER_READ, 0.1 },
	/* Long enough for three rounds of multiplexing at a 10 ms tick. */
	{ "multiplexed", WORKLOAD_MARKED, 0.45, true },
};

/* What this machine counts the quantities with. */
struct choice {
	const char *events[QUANTITIES];
	char *reasons[QUANTITIES]; /* why it cannot, or NULL */
	GString *countable;	   /* as a list for -e */
	double iterations_per_second;
};

static void describe_event(struct verified_event *event, const char *name, const char *label)
{
	text_set(&event->name, name);
	text_set(&event->label, label);
	g_autoptr(EventList) list = event_list_parse(name, NULL);
	for (size_t i = 0; list && i < event_list_counter_count(list); i++) {
		const struct perf_event_attr *attr = event_list_attr(list, i);
		struct verified_encoding *encoding =
			model_append(verified_encoding, &event->encodings);
		encoding->type = attr->type;
		encoding->config = g_strdup_printf("0x%" PRIx64, (uint64_t)attr->config);
		encoding->config1 = g_strdup_printf("0x%" PRIx64, (uint64_t)attr->config1);
	}
}

static void choose_event(struct choice *choice, int which, struct verified_event_list *events)
{
	const struct quantity *quantity = &quantities[which];
	const char *name = quantity->event;
	struct event_status status = event_status_of(name);
	if (status.reason && quantity->substitute) {
		g_free(status.reason);
		g_free(status.label);
		name = quantity->substitute;
		status = event_status_of(name);
	}
	choice->events[which] = name;
	choice->reasons[which] = status.reason;
	if (!status.reason) {
		g_string_append_printf(choice->countable, "%s,", name);
		describe_event(model_append(verified_event, events), name, status.label);
	}
	g_free(status.label);
}

static double cpu_seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double measure_pace(void)
{
	for (uint64_t iterations = 100000;; iterations *= 2) {
		double start = cpu_seconds();
		known_loop(iterations);
		double seconds = cpu_seconds() - start;
		if (seconds > 0.005)
			return (double)iterations / seconds;
	}
}

/*
 * Distinct events that compete for the counters; what they count does not matter. Arm's are its
 * common events from 0x10 on, and x86's are retired instructions at rising thresholds.
 */
static void add_rivals(GString *events)
{
	g_auto(GStrv) cores = pmu_core_names();
	int room = MAX_COUNTERS / (int)MAX(g_strv_length(cores), 1) - QUANTITIES;
	bool is_arm = cpu_kind_detect() & CPU_ARM;
	for (int i = 0; i < MIN(room, MOST_RIVALS); i++)
		g_string_append_printf(events, "r%x:u,", is_arm ? 0x10 + i : (i + 1) << 24 | 0xc0);
}

static struct metrics *count(const struct choice *choice, const struct path *path,
			     uint64_t iterations, GError **error)
{
	g_autoptr(GString) events = g_string_new(choice->countable->str);
	if (path->multiplexed)
		add_rivals(events);
	const char *window = g_str_equal(path->workload, WORKLOAD_PLAIN) ? "whole" : "markers";
	const char *options[] = {
		"-e", events->str, "--window", window, "--bandwidth", "none", NULL
	};
	return measure_workload(options, path->workload, iterations, error);
}

struct counted {
	double iterations;
	struct metrics *run;
	struct metrics *baseline; /* for --window whole: a run of only start-up and exit */
};

static bool count_path(const struct choice *choice, const struct path *path,
		       struct counted *counted, GError **error)
{
	counted->iterations = round(choice->iterations_per_second * path->seconds);
	counted->run = count(choice, path, (uint64_t)counted->iterations, error);
	if (!counted->run || !g_str_equal(path->workload, WORKLOAD_PLAIN))
		return counted->run;
	counted->baseline = count(choice, path, 1, error);
	return counted->baseline;
}

static double count_in(const struct metrics *run, const char *event)
{
	return named_number(&run->counts.perf, event);
}

static char *explain_no_count(const struct path *path, const struct metrics *run, const char *event)
{
	if (!g_str_equal(path->workload, WORKLOAD_USER_READ)) {
		const char *reason = reason_text(&run->unavailable, event);
		return g_strdup(reason ? reason : "the run gave no count");
	}
	g_autofree char *remedy = user_reads_remedy();
	return remedy ? g_strconcat("it is switched off" REMEDY_FOLLOWS, remedy, NULL)
		      : g_strdup(
				"the markers needed read(2), as they do on a hybrid CPU, beside "
				"other users of the PMU, and where the kernel offers nothing else");
}

static void judge(struct check *check, const struct path *path, const struct quantity *quantity,
		  const struct counted *counted)
{
	const char *event = check->event;
	double measured = count_in(counted->run, event) -
			  (counted->baseline ? count_in(counted->baseline, event) : 0);
	if (isnan(measured)) {
		bool has_count = !isnan(count_in(counted->run, event));
		g_autofree char *reason =
			explain_no_count(path, has_count ? counted->baseline : counted->run, event);
		check_conclude(check, CHECK_NOT_AVAILABLE, reason);
		return;
	}
	double coverage = named_number(&counted->run->counts.coverage, event);
	bool is_scaled = coverage < 1;
	double expected = quantity->per_iteration * counted->iterations;
	double slack = expected * (is_scaled ? SCALING_TOLERANCE : quantity->tolerance);
	check->coverage = is_scaled ? coverage : 1;
	check_compare(check, measured,
		      (struct expectation){ expected, expected - slack, expected + slack });
	if (path->multiplexed && !is_scaled && fabs(measured - expected) <= slack)
		check_conclude(check, CHECK_NOT_AVAILABLE, "the event never had to take turns");
}

static void check_path(struct check_list *checks, const struct choice *choice,
		       const struct path *path)
{
	struct counted counted = { 0 };
	g_autoptr(GError) error = NULL;
	if (choice->countable->len)
		count_path(choice, path, &counted, &error);
	for (int i = 0; i < QUANTITIES; i++) {
		struct check *check = check_add(checks, path->name, quantities[i].name);
		text_set(&check->event, choice->events[i]);
		if (choice->reasons[i])
			check_conclude(check, CHECK_NOT_AVAILABLE, choice->reasons[i]);
		else if (error)
			check_conclude(check, CHECK_FAILED, error->message);
		else
			judge(check, path, &quantities[i], &counted);
	}
	model_free(metrics, counted.run);
	model_free(metrics, counted.baseline);
}

void check_counters(struct check_list *checks, struct verified_event_list *events)
{
	g_autoptr(GString) countable = g_string_new(NULL);
	struct choice choice = { .countable = countable, .iterations_per_second = measure_pace() };
	for (int i = 0; i < QUANTITIES; i++)
		choose_event(&choice, i, events);
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		check_path(checks, &choice, &paths[i]);
	for (int i = 0; i < QUANTITIES; i++)
		g_free(choice.reasons[i]);
}
