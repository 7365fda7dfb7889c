/*
 * A session is one start of the target, or one attach to it. It delivers one run, or one for each
 * round of shumai_run. This is the part that all back ends share: the target's output, the limits,
 * and the run in progress with its verdict.
 */
#ifndef RUNNER_SESSION_H
#define RUNNER_SESSION_H

#include "runner/limits.h"
#include "runner/runner.h"
#include "target/spawn.h"
#include "window/lines.h"

struct session {
	struct runner *runner;
	const struct session_request *request;
	const struct settings *settings;
	struct settings unsampled; /* what `settings` points to in a timed run */
	int threads;		   /* of the run in progress */
	struct limits limits;

	pid_t client;	       /* the command of --load, or 0 */
	struct output *output; /* NULL when attached */
	struct feed *feed;     /* NULL unless our input has to be replayed */
	struct lines *lines;
	bool lines_say_open;
	unsigned queued_edges; /* lines that opened or closed the window, and are not yet taken */

	struct run *run;
	gint64 run_started_us; /* by the calendar */
	struct notes notes;
	guint first_symbolizer_note;

	int wait_status; /* once the target is reaped */
	bool detached;	 /* the target runs on */
	GError *error;	 /* of ours; it ends the session and the sweep */
};

void session_init(struct session *session, struct runner *runner,
		  const struct session_request *request);
void session_clear(struct session *session);
bool session_is_profiled(const struct session *session);
/* Takes the error, if there is one. The first error is the one that is reported. */
void session_fail(struct session *session, GError *error);

/*
 * Makes the target's process, held before its exec, with its output led to the session. `input_fd`
 * replaces its input, unless it is -1.
 */
struct spawn *session_spawn(struct session *session, struct spawn_request *request,
			    enum output_watch watch, int input_fd, GError **error);
/* Takes the oldest queued edge of --start-on or --stop-on. False if there is none. */
bool session_take_edge(struct session *session, bool *open);
/* Matches lines as if the target had just started. */
void session_restart_lines(struct session *session);

void session_start_run(struct session *session, uint64_t now);
/* Records a timeout, an interrupt, a signal or an exit status as the run's failure. */
void session_judge_exit(struct session *session);
/* Sets the error and returns false. `cause` is the back end's explanation, or NULL. */
bool session_explain_no_window(const struct session *session, const char *cause, GError **error);
/* Completes the run, delivers it and frees its profiles. An error of ours becomes its failure. */
void session_deliver_run(struct session *session, struct run_profiles *profiles);
/* The target's status as a shell gives it, or EXIT_TIMED_OUT. */
int session_status(const struct session *session);

#endif
