/*
 * A meter measures one thing over the window, and writes it into the run. A new one takes a file
 * that defines `const struct meter NAME_meter`, a row of METERS, and rows in model/metrics.def. It
 * keeps its state with each thread and process through target/task_parts.h.
 */
#ifndef METERS_METER_H
#define METERS_METER_H

#include "model/model.h"
#include "model/profiles.h"
#include "perf/events.h"
#include "window/window.h"

/*
 * The meter table. Hooks are called in this order, but `close` in the reverse. So each meter finds
 * the window's metrics and the threads' usage already filled in.
 */
// clang-format off
#define METERS(ROW) \
	ROW(entries)	/* the window's count, length, latency and operations */ \
	ROW(usage)	/* thread time, counters and I/O */ \
	ROW(series)	/* operations and thread time over time */ \
	ROW(regions) \
	ROW(memory) \
	ROW(affinity)	/* the CPUs that the working threads may use */ \
	ROW(bandwidth) \
	ROW(load)	/* what else the machine did */ \
	ROW(heap)	/* allocations, with --heap */ \
	ROW(cpu)	/* the CPU profile */ \
	ROW(runtimes)	/* perf maps, helper threads, and advice on names */ \
	ROW(sharing)	/* contended cache lines */ \
	ROW(offcpu)	/* the profile of blocked time */ \
	ROW(locks)	/* who waits for whom, from the samples and looks of `cpu` and `offcpu` */
// clang-format on

struct sample;
struct sampling;

/* What all meters share. It outlives them. */
struct meter_context {
	const struct settings *settings;
	pid_t pid;	       /* the target */
	bool attached;	       /* it runs already; otherwise it is held before its exec */
	int threads;	       /* the thread count asked for, or 0 */
	struct window *window; /* leads to the tasks and the channel */
	const struct event_list *events;
	struct sampling *sampling; /* leads to the unwinder and the table of stacks */
	bool profiled; /* otherwise the run is timed, and nothing may disturb the target */
	enum agent_need agent_need; /* unless AGENT_NEEDED, the target has no agent */
	pid_t client;		    /* the command of --load, or 0 */
};

/* A thread's time inside the window. The usage meter fills it in for those after it. */
struct thread_summary {
	double cpu_ns;
	double blocked_ns; /* NAN if it is not known */
	bool was_inside;
	bool idle; /* it slept through the whole window */
};

/* What wait4 and /proc told of a target that has ended. */
struct whole_life {
	struct usage usage;   /* of the target and its children */
	double waits_for_us;  /* the context switches in it that we caused */
	uint64_t peak_memory; /* of the largest process */
};

/* What the meters fill in when a run ends. */
struct meter_output {
	struct run *run;
	struct run_profiles *profiles;
	const struct whole_life *life; /* NULL unless the window was the target's whole life */
	double most_system_ns; /* an upper bound on the time in the kernel, by the usage meter */
};

/* All calls come from the runner's one thread. Any hook but `prepare` may be NULL. */
struct meter {
	bool only_profiles; /* so it is destroyed when a session goes on to timed rounds */

	/*
	 * Returns the state that the other hooks get, or NULL to sit out this session. An error
	 * stops the sweep, so what merely cannot be measured is left for `collect` to explain.
	 */
	void *(*prepare)(const struct meter_context *context, GError **error);
	/* Comes once, before the window's clock starts. An attached target's threads are known. */
	void (*start)(void *state);
	/* Comes before each round of shumai_run. */
	void (*start_round)(void *state);

	/*
	 * These alternate, and bracket the time in which any thread is inside. Where windows are
	 * too short and many to follow, one pair spans many. The target waits meanwhile if it can.
	 */
	void (*open)(void *state);
	void (*close)(void *state);
	/*
	 * Takes readings: whenever who is inside changes, and in a profiled run now and then.
	 * `only` is a thread at the edge of its own or its process's window, or NULL for all.
	 */
	void (*checkpoint)(void *state, struct thread *only);
	/* Comes every few milliseconds, with jitter; in a timed run seldom or never. */
	void (*poll)(void *state);
	/* Any message from the agent. */
	void (*message)(void *state, struct thread *thread, const struct message *message);
	/* Any sampler's sample, with its registers and stack. It may lie outside the window. */
	void (*sample)(void *state, struct thread *thread, const struct sample *sample);

	/* Whether a new thread must wait until its MESSAGE_THREAD_STARTED has been answered. */
	bool (*holds_new_threads)(void *state);
	void (*thread_started)(void *state, struct thread *thread);
	void (*thread_ended)(void *state, struct thread *thread);
	/* Adds a thread's part to the meter's totals, once it has gone or the run is over. */
	void (*harvest)(void *state, struct thread *thread, struct thread_summary *summary);

	/* As those of `struct window_listener`. */
	void (*forget)(void *state, struct thread *thread);
	void (*confirm)(void *state);

	/* Writes the metrics and profiles, and starts afresh: a process may run many rounds. */
	void (*collect)(void *state, struct meter_output *output);
	void (*destroy)(void *state);
};

#define DECLARE_METER(name) extern const struct meter name##_meter;
METERS(DECLARE_METER)

#endif
