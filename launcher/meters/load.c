/*
 * What else the machine did during a run. Other programs' share is what is left of our CPUs' time
 * after idle time, steal time, the target and the launcher. It starts from idle time because the
 * kernel measures that, whereas it only samples busy time.
 */

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "meters/meter.h"
#include "target/family.h"

/* /proc counts in hundredths of a second. */
static const double SHORTEST_SPAN = 0.2;

/* All in seconds. */
struct cpu_times {
	double now;
	double idle;
	double stolen;
	double launcher;
	double target;
	int cpus;
	pid_t pid; /* the target */
};

/* Runs that are each too short to judge share one span, and the last of them reports it. */
static struct cpu_times span_start;

static double seconds_now(void)
{
	return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* The numbers that follow each other in a text; what is no number counts as 0. */
static void read_ticks(const char *text, double *seconds, int count)
{
	g_auto(GStrv) fields = g_strsplit(text, " ", count + 1);
	for (int i = 0; i < count && fields[i]; i++)
		seconds[i] = g_ascii_strtod(fields[i], NULL) / (double)sysconf(_SC_CLK_TCK);
}

static void read_cpus(struct cpu_times *reading)
{
	cpu_set_t allowed[8];
	g_autofree char *text = NULL;
	if (sched_getaffinity(0, sizeof allowed, allowed) != 0 ||
	    !g_file_get_contents("/proc/stat", &text, NULL, NULL))
		return;
	for (char *line = text; (line = strstr(line, "\ncpu"));) {
		guint64 cpu = g_ascii_strtoull(line + strlen("\ncpu"), &line, 10);
		if (!CPU_ISSET_S(cpu, sizeof allowed, allowed))
			continue;
		enum {
			IDLE = 4,
			IO_WAIT,
			STEAL = 8,
			FIELDS
		};
		double seconds[FIELDS] = { 0 };
		g_autofree char *row = g_strndup(line, strcspn(line, "\n"));
		read_ticks(row, seconds, FIELDS);
		reading->idle += seconds[IDLE] + seconds[IO_WAIT];
		reading->stolen += seconds[STEAL];
		reading->cpus++;
	}
}

static double used_by(int who)
{
	struct rusage usage = { 0 };
	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Once a process is reaped, its CPU time is in RUSAGE_CHILDREN instead. */
static double used_by_family(pid_t pid)
{
	struct usage usage = family_usage(pid);
	return (double)usage.values[USAGE_CPU_NS] / 1e9;
}

static struct cpu_times read_machine(pid_t pid)
{
	struct cpu_times reading = {
		.now = seconds_now(),
		.launcher = used_by(RUSAGE_SELF),
		.target = used_by(RUSAGE_CHILDREN) + used_by_family(pid),
		.pid = pid,
	};
	read_cpus(&reading);
	return reading;
}

static void *prepare(const struct meter_context *context, G_GNUC_UNUSED GError **error)
{
	/* The other side's server may still run, so its CPU time is in nobody's total. */
	bool is_new_server = context->settings->load && span_start.pid != context->pid;
	if (!span_start.cpus || is_new_server || seconds_now() - span_start.now > 2 * SHORTEST_SPAN)
		span_start = read_machine(context->pid);
	return g_memdup2(&context->pid, sizeof context->pid);
}

static void collect(void *state, struct meter_output *output)
{
	struct metrics *metrics = &output->run->metrics;
	struct cpu_times start = span_start;
	if (seconds_now() - start.now >= SHORTEST_SPAN)
		span_start = read_machine(*(const pid_t *)state);
	struct cpu_times end = span_start;
	if (end.now == start.now || !end.cpus || end.cpus != start.cpus) {
		reason_set(&metrics->unavailable, "machine", REASON_TOO_BRIEF,
			   "the run was too short to measure the machine's load");
		return;
	}
	double capacity = (end.now - start.now) * end.cpus;
	double stolen = end.stolen - start.stolen;
	/* Descendants that were orphaned show in the window's time only. */
	double target = fmax(end.target - start.target, metrics->time.cpu);
	double others = capacity - (end.idle - start.idle) - stolen - fmax(target, 0) -
			(end.launcher - start.launcher);
	metrics->machine = (struct machine_load){ CLAMP(others / capacity, 0, 1),
						  CLAMP(stolen / capacity, 0, 1) };
}

const struct meter load_meter = {
	.prepare = prepare,
	.collect = collect,
	.destroy = g_free,
};
