/* The structs of a plan, its configurations and their settings. */
#ifndef PLAN_TYPES_H
#define PLAN_TYPES_H

#include <cjson/cJSON.h>
#include <glib.h>
#include <stdbool.h>

enum sampler_choice {
	SAMPLER_AUTO,
	SAMPLER_PERF,
	SAMPLER_SIGNAL,
};

enum window_choice {
	WINDOW_AUTO,
	WINDOW_MARKERS,
	WINDOW_THREADS,
	WINDOW_WHOLE,
};

enum keep_choice {
	KEEP_ALL,
	KEEP_LAST,
};

/* Values of `profile_runs` besides a number. */
enum {
	PROFILE_RUNS_ALL = -1,
	PROFILE_RUNS_AUTO = -2,
};

/*
 * The options of one configuration, with defaults applied. Text that was not given is NULL and a
 * number 0. Times are seconds. Patterns are known to compile.
 */
struct settings {
	GArray *threads; /* of int, ascending; empty for "one run, as is" */
	int repeat;
	int profile_runs;
	bool profiles_apart; /* profiled runs come on top of the timed ones */
	int warmup;
	double time;
	double timeout;
	double precision; /* a share: 0.01 for 1% */
	double budget;	  /* the time that --precision may take per configuration */
	bool no_explain;  /* make no control runs */
	char *setup;	  /* shell commands around each run */
	char *teardown;

	char *load;	 /* a client's command line, which each run runs against the target */
	GArray *clients; /* of int; if there are any, `threads` holds them too */
	char *ready;
	double ready_timeout;
	char *server_cpus;
	char *client_cpus;

	int frequency;
	int sampler;	    /* enum sampler_choice */
	char *sample_event; /* sample on this event instead of time */
	int sample_period;  /* its events per sample */
	bool no_waits;	    /* take no wait flamegraph */
	bool heap;	    /* sample allocations */
	bool debuginfod;
	bool no_runtime_names;
	bool all_frames;
	bool exact; /* under characterize: measure all exactly, with no bursts */
	char *events;
	char *bandwidth; /* never NULL */
	char *pcm_url;
	GArray *ilp_windows; /* of int, ascending; never empty */

	int window; /* enum window_choice */
	int keep;   /* enum keep_choice */
	char *function;
	char *start_at;
	char *stop_at;
	char *start_on;
	char *stop_on;
	int start_nth;
	double delay;
	double duration;

	char *score;
	char *capture; /* a line of NAME=REGEX for each figure */
	char *unit;
	double work;
	double work_per_thread;
	bool lower_is_better;

	bool limit_cpus;
	char *pin;
};

/* A benchmark with one value for each of its parameters. */
struct configuration {
	char *name;
	char *file_name; /* safe, and unique in the plan; no suffix */
	struct settings settings;
	GArray *thread_counts; /* of int: those that run here. One 0 when none was asked for */
	GStrv command;	       /* with its placeholders; NULL when attaching */
	GStrv env;	       /* KEY=VALUE, with placeholders */
	char *cwd;
	bool uses_time;		 /* {time} occurs in the command or its environment */
	bool server_takes_count; /* so under --load it starts anew for each */
	bool has_side;	   /* in `compare`, {side} gives each side's server an address of its own */
	cJSON *parameters; /* the user's, one value each */
	cJSON *description;  /* the result's "config" */
	GHashTable *values;  /* parameter to text, as the target gets it */
	GHashTable *origins; /* for configuration_blame */
};

struct plan {
	GPtrArray *configurations; /* those selected, in file order; never empty */
	char *output;		   /* the result folder, with rank-N under MPI */
	char *config_path;
	char *config_text;
	char *config_sha256;
	GStrv arguments; /* our own command line, to reproduce the run */
	int pid;	 /* the process to attach to */
	int rank;	 /* -1 outside MPI */
	int rank_count;	 /* 0 if the MPI launcher does not say */
	int shard;	 /* -1 for the whole sweep */
	int shard_count;
	bool sweep; /* more than one run, before any selection: the target's output goes to logs */
	bool characterize;
	bool resume;
	bool dry_run;
};

#endif
