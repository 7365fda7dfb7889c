/* A session's state, shared by the files of this folder. */
#ifndef RUNNER_PARTS_H
#define RUNNER_PARTS_H

#include "hooks/probes.h"
#include "meters/meters.h"
#include "meters/samples.h"
#include "runner/session.h"
#include "target/output.h"
#include "window/lines.h"

struct session;

/* How the target came to be ours, and how we part from it. `answer` and `poll` may be NULL. */
struct backend {
	/* Sets `pid` and `channel`, and `has_markers` if it knows. */
	bool (*create)(struct session *session, GError **error);
	/* With all meters ready: calls `session_begin`, and lets the target go. */
	bool (*start)(struct session *session, GError **error);
	/* Answers a MESSAGE_EXECUTING message itself. */
	void (*answer)(struct session *session, struct thread *thread,
		       const struct received_message *received);
	/* After every poll. */
	void (*poll)(struct session *session);
	/* Passes on a request to stop: a signal, which the target may have had already. */
	void (*stop)(struct session *session, int signal_number, bool has_it);
	/* Asked before every poll; one more follows when it is true. */
	bool (*is_over)(struct session *session);
	/* After that last poll: fills `ending`, and reaps the target or leaves it. */
	void (*leave)(struct session *session);
	/* Frees `backend_state`. Called on every path, whatever was reached. */
	void (*destroy)(struct session *session);
};

extern const struct backend launch_backend, attach_backend;

struct ending {
	int status;
	bool by_signal;
	bool detached; /* the target runs on */
	struct usage
		usage; /* the kernel's account of its whole life; nothing known if we have none */
	uint64_t peak_memory;
};

/* What is prepared once for each configuration. */
struct configuration_cache {
	struct event_list *events;
	struct probes *probes;
	GArray *cpus; /* NULL unless threads are placed */
};

enum round_state {
	NO_ROUNDS, /* the program has not called shumai_run */
	IN_ROUND,
	ROUNDS_OVER,
};

struct session {
	const struct session_request *request;
	const struct settings *settings;
	const struct configuration_cache *cache;
	struct symbolizer *symbolizer;
	const struct backend *backend;
	void *backend_state;
	int threads;

	pid_t pid;
	bool has_markers;
	struct channel *channel;
	struct output *output; /* NULL when attached */
	struct lines *lines;
	struct tasks *tasks;
	struct code *code;
	struct window *window;
	cpu_set_t limited_cpus;

	struct meters *meters;

	/* Times in ticks. */
	uint64_t run_started;
	uint64_t held_up; /* for which we held up processes but the first, inside the window */
	uint64_t kill_at; /* 0 until it has been asked to stop */
	double most_poll_seconds; /* a back end may shorten the time between polls; 0 leaves it */

	unsigned programs_started; /* inside the window */
	unsigned waits_for_us; /* each is a context switch that the target would not make alone */
	bool left_processes;

	enum round_state rounds;
	gint64 run_started_us; /* by the calendar */
	bool has_had_window;
	bool run_had_window;
	bool timed_out;
	int interrupted_by;
	struct ending ending;
	cJSON *run; /* the record in the making, for warnings and reasons */
	cJSON *notes[2];
	guint symbolizer_notes_before;
	GError *error; /* ends the session */
};

/* session.c */
/* The measured time starts here. */
bool session_begin(struct session *session, GError **error);
/* Takes the error, unless there is one already, and ends the session. */
void session_fail(struct session *session, GError *error);

/* loop.c */
void session_loop(struct session *session);
void session_take_line(void *context, const char *line, size_t length);

/* messages.c */
void session_read_message(struct session *session, const struct received_message *received);
/* An agent has started in this thread's process. Returns the answer for it. */
uint64_t session_agent_started(struct session *session, struct thread *thread,
			       uint64_t agent_table);

/* runs.c */
void session_start_run(struct session *session, uint64_t now);
/* Collects and delivers the run. `target_ended` is false between rounds. */
void session_finish_run(struct session *session, bool target_ended);
/* Returns the thread count of the next round, or 0. */
int session_next_round(struct session *session);

/* placement.c: --pin and --limit-cpus */
/* Returns the CPUs that the target is limited to, or NULL. */
const cpu_set_t *session_place_threads(struct session *session);
void session_pin_strays(struct session *session);
void session_pinned_by_agent(struct session *session, struct thread *thread, int cpu);
void session_unpin(struct session *session, struct thread *thread);

/* steps.c */
bool session_run_step(const struct session_request *request, const char *key, const char *command,
		      GError **error);

#endif
