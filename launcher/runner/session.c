#include "runner/session.h"

#include <sys/wait.h>

#include "base/error.h"
#include "target/feed.h"
#include "target/input.h"

static const double GRACE_SECONDS = 1;
static const struct feed_limits FEED_LIMITS = { .most_bytes = 1 << 30, .patience = 10 };

void session_init(struct session *session, struct runner *runner,
		  const struct session_request *request)
{
	const struct settings *settings = &request->configuration->settings;
	*session = (struct session){
		.runner = runner,
		.request = request,
		.settings = settings,
		.threads = request->threads,
		.limits = { settings->timeout, GRACE_SECONDS, request->log_fd < 0 },
		.run = model_new(run),
		.first_symbolizer_note = symbolizer_notes(runner->symbolizer)->len,
	};
	if (!session_is_profiled(session)) {
		session->unsampled = *settings;
		session->unsampled.frequency = 0;
		session->unsampled.sample_event = NULL;
		session->settings = &session->unsampled;
	}
	session_restart_lines(session);
	symbolizer_allow_debuginfod(runner->symbolizer, settings->debuginfod);
}

void session_clear(struct session *session)
{
	g_clear_pointer(&session->output, output_free);
	g_clear_pointer(&session->feed, feed_free);
	g_clear_pointer(&session->lines, lines_free);
	g_clear_pointer(&session->run, run_free);
	model_clear(notes, &session->notes);
}

bool session_is_profiled(const struct session *session)
{
	return session->request->purpose != RUN_TIMED;
}

void session_fail(struct session *session, GError *error)
{
	if (session->error)
		g_clear_error(&error);
	else
		session->error = error;
}

/* Openings and closings alternate, so a count is all the queue that they need. */
static void queue_edge(void *context, const char *line, size_t length)
{
	struct session *session = context;
	bool open = lines_take(session->lines, line, length);
	session->queued_edges += open != session->lines_say_open;
	session->lines_say_open = open;
}

bool session_take_edge(struct session *session, bool *open)
{
	if (!session->queued_edges)
		return false;
	*open = session->lines_say_open ^ (--session->queued_edges % 2);
	return true;
}

void session_restart_lines(struct session *session)
{
	g_clear_pointer(&session->lines, lines_free);
	session->lines = lines_new(session->settings);
	session->lines_say_open = !session->settings->start_on;
}

struct spawn *session_spawn(struct session *session, struct spawn_request *request,
			    enum output_watch watch, int input_fd, GError **error)
{
	if (input_fd < 0 && session->request->log_fd >= 0 && input_needs_feed()) {
		if (!(session->feed = feed_new(FEED_LIMITS, error)))
			return NULL;
		input_fd = feed_fd(session->feed);
	}
	session->output = output_open(session->request->log_fd, watch, queue_edge, session,
				      request->fds, error);
	if (input_fd >= 0)
		request->fds[0] = input_fd;
	struct spawn *spawn = session->output ? spawn_held(request, error) : NULL;
	if (spawn)
		output_started(session->output);
	if (spawn && session->feed)
		feed_start(session->feed, spawn_pid(spawn));
	return spawn;
}

void session_start_run(struct session *session, uint64_t now)
{
	limits_start(&session->limits, now);
	session->run_started_us = g_get_real_time();
}

int session_status(const struct session *session)
{
	return session->limits.timed_out ? EXIT_TIMED_OUT
					 : spawn_shell_status(session->wait_status);
}

/* Takes the text. */
static void set_failure(struct run *run, enum failure_code code, char *text)
{
	run->failure_code = code;
	text_set(&run->failure, text);
	g_free(text);
}

void session_judge_exit(struct session *session)
{
	const struct limits *limits = &session->limits;
	struct run *run = session->run;
	int status = session_status(session);
	if (limits->timed_out)
		set_failure(run, FAILURE_TIMEOUT,
			    g_strdup_printf("timed out after %g s", limits->timeout));
	else if (limits->interrupted && !session->detached && (status || !limits->in_foreground))
		set_failure(run, FAILURE_INTERRUPTED, g_strdup("interrupted"));
	else if (WIFSIGNALED(session->wait_status))
		set_failure(run, FAILURE_SIGNAL,
			    g_strdup_printf("killed by signal %d (%s)", status - 128,
					    g_strsignal(status - 128)));
	else if (status)
		set_failure(run, FAILURE_EXIT_STATUS,
			    g_strdup_printf("exited with status %d", status));
}

bool session_explain_no_window(const struct session *session, const char *cause, GError **error)
{
	g_autofree char *no_start =
		session->settings->start_on ? lines_explain_no_start(session->lines) : NULL;
	if (no_start)
		cause = no_start;
	else if (session->settings->window == WINDOW_THREADS)
		cause = "the target started no thread";
	else if (!cause)
		cause = "no marker fired; --window whole measures the whole run";
	return FAIL(error, "the window never opened: %s", cause);
}

static char *format_time(gint64 microseconds)
{
	g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(microseconds / G_USEC_PER_SEC);
	g_autoptr(GDateTime) time = g_date_time_add(second, microseconds % G_USEC_PER_SEC);
	return g_date_time_format_iso8601(time);
}

static void clear_profiles(struct run_profiles *profiles)
{
	g_clear_pointer(&profiles->cpu, call_tree_free);
	g_clear_pointer(&profiles->wait, call_tree_free);
	g_clear_pointer(&profiles->blame, call_tree_free);
	g_clear_pointer(&profiles->alone, call_tree_free);
	g_clear_pointer(&profiles->idle, call_tree_free);
	g_clear_pointer(&profiles->heap, call_tree_free);
	g_clear_pointer(&profiles->heap_calls, call_tree_free);
	g_clear_pointer(&profiles->heap_peak, call_tree_free);
	g_clear_pointer(&profiles->regions, g_hash_table_unref);
	g_clear_pointer(&profiles->others, g_hash_table_unref);
}

/* An input that was cut short is the cause of whatever else went wrong, so it is the error. */
static void judge_input(struct session *session, struct run *run)
{
	GError *cut_short = NULL;
	if (!session->feed)
		return;
	run->first_to_read = feed_take_wait(session->feed) && !session->request->plan->characterize;
	if (feed_check(&cut_short))
		return;
	g_clear_error(&session->error);
	session->error = cut_short;
}

void session_deliver_run(struct session *session, struct run_profiles *profiles)
{
	const struct session_request *request = session->request;
	const GPtrArray *notes = symbolizer_notes(session->runner->symbolizer);
	struct run *run = session->run;
	session->run = model_new(run);
	for (guint i = session->first_symbolizer_note; i < notes->len; i++)
		warnings_add(&run->warnings, WARNING_SYMBOLS, "%s", (const char *)notes->pdata[i]);
	run->profile_only = request->purpose == RUN_PROFILED;
	run->profiled = session_is_profiled(session);
	run->origins = request->origins;
	/* Counts of instructions do not depend on time, and an attached target runs on meanwhile.
	 */
	run->suspended = limits_were_suspended(&session->limits) && !request->plan->characterize &&
			 (!request->plan->pid || session->settings->load);
	judge_input(session, run);
	run->started = format_time(session->run_started_us);
	run->status = session->error ? error_exit_status(session->error) : session_status(session);
	if (session->error)
		set_failure(run, FAILURE_NOT_MEASURED, g_strdup(session->error->message));
	request->deliver(request->context, session->threads, run, profiles,
			 session->error ? NULL : &session->error);
	clear_profiles(profiles);
}
