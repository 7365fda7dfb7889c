#include "plan/options.h"

#include <limits.h>
#include <string.h>

#define SETTING(member) .offset = offsetof(struct settings, member)
#define OF_PLAN(member) .offset = offsetof(struct plan, member), .whole_plan = true

/* clang-format off */
const struct run_option run_options[] = {
	{ { "config", 'c', "FILE", "Run the sweeps of this TOML file" },
	  OPTION_TEXT, OF_PLAN(config_path), .heading = "What to run" },
	{ { "pid", 'p', "PID", "Attach to a running process, until Ctrl-C, --duration or its exit" },
	  OPTION_COUNT, OF_PLAN(pid), .least = 1, .most = INT_MAX },
	{ { "output", 'o', "DIR", "The result folder (default: shumai-results/TIMESTAMP)" },
	  OPTION_TEXT, OF_PLAN(output) },
	{ { "resume", 0, NULL, "Add the missing runs to the results in --output" },
	  OPTION_SWITCH, OF_PLAN(resume) },
	{ { "dry-run", 0, NULL, "Print what would run, and run nothing" },
	  OPTION_SWITCH, OF_PLAN(dry_run) },
	{ { "shard", 0, "I/N", "Run only part I of N, counted from 0 (default: from a Slurm array)" },
	  OPTION_SHARD, OF_PLAN(shard) },

	{ { "threads", 't', "LIST", "Thread counts to sweep, such as 1,2,4 or 1-8; the target gets each as {threads}" },
	  OPTION_NUMBERS, SETTING(threads), .least = 1, .most = MAX_THREADS, .longest = 1024,
	  .heading = "Runs" },
	{ { "repeat", 'r', "N", "Timed runs per thread count (default: 3 in a sweep, else 1)" },
	  OPTION_COUNT, SETTING(repeat), .least = 1, .most = 1000000 },
	{ { "profile-runs", 0, "N|all",
	    "Extra runs for the flamegraphs (default: 1, and more until there are 500 samples); "
	    "all profiles the timed runs instead" },
	  OPTION_COUNT_OR_ALL, SETTING(profile_runs), .most = 1000000 },
	{ { "warmup", 0, "N", "Runs that come first and are not recorded" },
	  OPTION_COUNT, SETTING(warmup), .most = 1000000 },
	{ { "precision", 0, "PERCENT", "Repeat until the median is known this closely, such as 1%" },
	  OPTION_SHARE, SETTING(precision) },
	{ { "budget", 0, "SECONDS", "Time that each configuration may spend on optional runs" },
	  OPTION_SECONDS, SETTING(budget), .least = 1, .fallback = "60" },
	{ { "no-explain", 0, NULL, "Skip the control runs, which find out why more threads need more CPU time" },
	  OPTION_SWITCH, SETTING(no_explain) },
	{ { "time", 0, "SECONDS", "How long the target is asked to run, through {time} or shumai_running" },
	  OPTION_SECONDS, SETTING(time), .least = 1, .fallback = "1" },
	{ { "timeout", 0, "SECONDS", "Kill a run that takes longer, with its children" },
	  OPTION_SECONDS, SETTING(timeout), .least = 1 },
	{ { "setup", 0, "COMMAND", "A shell command to run before each run" },
	  OPTION_TEXT, SETTING(setup) },
	{ { "teardown", 0, "COMMAND", "A shell command to run after each run" },
	  OPTION_TEXT, SETTING(teardown) },
	{ { "pin", 0, "compact|spread|CPULIST", "Bind each thread to a CPU as it starts" },
	  OPTION_PLACEMENT, SETTING(pin) },
	{ { "limit-cpus", 0, NULL, "Let the target use and see only as many CPUs as the thread count" },
	  OPTION_SWITCH, SETTING(limit_cpus) },

	{ { "load", 0, "COMMAND", "The target is a server, and each run is one run of this client" },
	  OPTION_COMMAND, SETTING(load), .heading = "Servers" },
	{ { "clients", 0, "LIST", "Values of {clients} in --load, swept in place of --threads" },
	  OPTION_NUMBERS, SETTING(clients), .least = 1, .most = MAX_THREADS, .longest = 1024 },
	{ { "ready", 0, "COMMAND", "Wait until this succeeds before the first load (default: until the server listens)" },
	  OPTION_COMMAND, SETTING(ready) },
	{ { "ready-timeout", 0, "SECONDS", "The time that the server may take to get ready" },
	  OPTION_SECONDS, SETTING(ready_timeout), .least = 1, .fallback = "60" },
	{ { "server-cpus", 0, "CPULIST", "Start the server on these CPUs" },
	  OPTION_CPUS, SETTING(server_cpus) },
	{ { "client-cpus", 0, "CPULIST", "Run the client on these CPUs" },
	  OPTION_CPUS, SETTING(client_cpus) },

	{ { "window", 0, "auto|markers|threads|whole",
	    "The part of a run to measure; auto takes the program's markers, else its regions, "
	    "else the whole run" },
	  OPTION_CHOICE, SETTING(window), .fallback = "auto", .heading = "Window" },
	{ { "function", 'f', "NAME", "Measure only the calls of this function" },
	  OPTION_TEXT, SETTING(function) },
	{ { "start-at", 0, "NAME", "Entering this function opens the window" },
	  OPTION_TEXT, SETTING(start_at) },
	{ { "stop-at", 0, "NAME", "Entering this function closes the window" },
	  OPTION_TEXT, SETTING(stop_at) },
	{ { "start-on", 0, "REGEX", "A matching line of the target's output opens the window" },
	  OPTION_PATTERN, SETTING(start_on) },
	{ { "stop-on", 0, "REGEX", "A matching line of the target's output closes the window" },
	  OPTION_PATTERN, SETTING(stop_on) },
	{ { "start-nth", 0, "N", "Wait for the Nth match of --start-on" },
	  OPTION_COUNT, SETTING(start_nth), .least = 1, .most = INT_MAX, .fallback = "1" },
	{ { "delay", 0, "SECONDS", "Measure nothing until this long after the target starts" },
	  OPTION_SECONDS, SETTING(delay) },
	{ { "duration", 'd', "SECONDS", "Stop measuring after this long; the target runs on" },
	  OPTION_SECONDS, SETTING(duration), .least = 1 },
	{ { "keep", 0, "all|last", "Count all of a thread's windows, or only its last" },
	  OPTION_CHOICE, SETTING(keep), .fallback = "all" },

	{ { "score", 0, "REGEX", "Take the result from the output: the number in parentheses, in the last matching line" },
	  OPTION_PATTERN, SETTING(score), .least = 1, .heading = "Result" },
	{ { "capture", 0, "NAME=REGEX", "A further figure from the output, such as a percentile" },
	  OPTION_CAPTURES, SETTING(capture), .least = 1 },
	{ { "unit", 0, "TEXT", "The unit of the result" },
	  OPTION_TEXT, SETTING(unit) },
	{ { "lower-is-better", 0, NULL, "A lower --score is the better one" },
	  OPTION_SWITCH, SETTING(lower_is_better) },
	{ { "work", 0, "N", "Operations in a run, so that the result is a rate" },
	  OPTION_AMOUNT, SETTING(work) },
	{ { "work-per-thread", 0, "N", "Operations of each thread in a run" },
	  OPTION_AMOUNT, SETTING(work_per_thread) },

	{ { "frequency", 'F', "HZ", "Samples per second of CPU time; 0 takes none" },
	  OPTION_COUNT, SETTING(frequency), .most = 100000, .fallback = "997",
	  .heading = "Measurements" },
	{ { "sampler", 0, "auto|perf|signal", "How to sample; auto takes perf where it is allowed" },
	  OPTION_CHOICE, SETTING(sampler), .fallback = "auto" },
	{ { "sample-event", 0, "EVENT", "Sample on this event instead of time" },
	  OPTION_TEXT, SETTING(sample_event) },
	{ { "sample-period", 0, "N", "Events per sample of --sample-event" },
	  OPTION_COUNT, SETTING(sample_period), .least = 1, .most = INT_MAX },
	{ { "no-waits", 0, NULL, "Do not record where threads wait, and do not analyse locks" },
	  OPTION_SWITCH, SETTING(no_waits) },
	{ { "heap", 0, NULL, "Sample allocations, for flamegraphs of the heap" },
	  OPTION_SWITCH, SETTING(heap) },
	{ { "no-runtime-names", 0, NULL, "Do not ask Python, Java and Node to name their functions" },
	  OPTION_SWITCH, SETTING(no_runtime_names) },
	{ { "all-frames", 0, NULL, "Keep an interpreter's dispatch frames in the stacks" },
	  OPTION_SWITCH, SETTING(all_frames) },
	{ { "debuginfod", 0, NULL, "Fetch missing debug files from the servers in DEBUGINFOD_URLS" },
	  OPTION_SWITCH, SETTING(debuginfod) },
	{ { "events", 'e', "LIST", "Events to count: perf, libpfm4 or PAPI names, or groups like @cache" },
	  OPTION_NAMES, SETTING(events) },
	{ { "bandwidth", 0, "auto|uncore|resctrl|core|pcm|simulate|none",
	    "The source of memory bandwidth" },
	  OPTION_WORD, SETTING(bandwidth), .fallback = "auto" },
	{ { "pcm-url", 0, "URL", "A pcm-sensor-server (with --bandwidth pcm: " DEFAULT_PCM_URL ")" },
	  OPTION_TEXT, SETTING(pcm_url) },
	{ { "exact", 0, NULL, "Characterize every instruction instead of sampling the costly metrics" },
	  OPTION_SWITCH, SETTING(exact) },
	{ { "ilp-windows", 0, "LIST", "Instruction windows for which characterize finds the ILP" },
	  OPTION_NUMBERS, SETTING(ilp_windows), .least = 1, .most = 4096, .longest = 3,
	  .fallback = "32,128,512" },
	{ { NULL } },
};
/* clang-format on */

const struct run_option *option_named(const char *name)
{
	g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');
	for (const struct run_option *option = run_options; option->flag.name; option++)
		if (strcmp(option->flag.name, dashed) == 0)
			return option;
	return NULL;
}

char *option_key(const struct run_option *option)
{
	return g_strdelimit(g_strdup(option->flag.name), "-", '_');
}

void options_add_flags(GPtrArray *flags)
{
	for (const struct run_option *option = run_options; option->flag.name; option++)
		g_ptr_array_add(flags, (void *)&option->flag);
}

bool option_takes_list(const struct run_option *option)
{
	return option->kind == OPTION_NUMBERS || option->kind == OPTION_NAMES ||
	       option->kind == OPTION_PLACEMENT || option->kind == OPTION_CPUS ||
	       option->kind == OPTION_CAPTURES;
}

const char *option_separator(const struct run_option *option)
{
	return option->kind == OPTION_CAPTURES ? "\n" : ",";
}
