/* The start and the end of a run: a session has one, or one for each round of shumai_run. */
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/json.h"
#include "runner/parts.h"

void session_start_run(struct session *session, uint64_t now)
{
	session->run_started = now;
	session->run_started_us = g_get_real_time();
	session->window->stalled = session->window->stalled_at_start = session->held_up = 0;
	session->programs_started = 0;
}

static void record_start(const struct session *session)
{
	g_autoptr(GDateTime) second =
		g_date_time_new_from_unix_utc(session->run_started_us / G_USEC_PER_SEC);
	g_autoptr(GDateTime) start =
		g_date_time_add(second, session->run_started_us % G_USEC_PER_SEC);
	g_autofree char *text = g_date_time_format_iso8601(start);
	json_set_text(session->run, "started", text);
	json_set_number(session->run, "wall_seconds",
			clock_seconds((double)(session->window->now - session->run_started)));
	if (session->settings->limit_cpus && session->channel->shared->reported_cpus)
		json_set_number(session->run, "usable_cpus", CPU_COUNT(&session->limited_cpus));
}

static bool explain_no_window(const struct session *session, GError **error)
{
	const struct settings *settings = session->settings;
	const struct window *window = session->window;
	if (window->bounds.open == UINT64_MAX)
		return FAIL(error,
			    "the window never opened: the run ended before --delay %g s had passed",
			    settings->delay);
	if (settings->delay > 0 && session->has_had_window)
		return FAIL(error, "no window was open after --delay %g s", settings->delay);
	if (settings->start_on) {
		g_autofree char *reason = lines_explain_no_start(session->lines);
		return FAIL(error, "the window never opened: %s", reason);
	}
	if (settings->window == WINDOW_THREADS)
		return FAIL(error, "the window never opened: the target started no thread");
	if (session->rounds == IN_ROUND)
		return FAIL(error, "the window never opened: no worker of shumai_run called "
				   "shumai_wait_for_start or shumai_running");
	const char *unreached = json_text(json_get(session->run, "unavailable"), "agent");
	if (unreached)
		return FAIL(error, "the window never opened: %s", unreached);
	if (session->left_processes)
		return FAIL(error, "the window never opened: the run ends with the first process, "
				   "which left others running; keep a daemon in the foreground, or "
				   "attach to it with -p");
	if (probes_explain_no_window(session->cache->probes, error))
		return false;
	return FAIL(error, "the window never opened: no marker fired; --window whole measures the "
			   "whole run");
}

/* Whether the figures can be believed. */
static bool vouch(const struct session *session, GError **error)
{
	const struct shared *shared = session->channel->shared;
	if (shared->token != session->channel->token || session->window->totals.damaged)
		return FAIL(error, "the target overwrote the memory that its marks are kept in");
	if (shared->threads_without_slot)
		return FAIL(error,
			    "over %u threads used markers at once, or their memory could not be "
			    "mapped; mark on one thread, which measures all",
			    session->channel->slot_count);
	if (session->window->totals.regions_dropped)
		return FAIL(error,
			    "a thread has more than %d regions, counted by nesting path; give "
			    "regions of one kind one name",
			    REGION_NODES - 1);
	if (shared->lost_messages)
		return FAIL(
			error,
			"the target started and ended threads faster than they could be followed");
	if (!session->run_had_window)
		return explain_no_window(session, error);
	return probes_check_run(session->cache->probes, error);
}

static char *targets_failure(const struct session *session)
{
	const struct ending *ending = &session->ending;
	if (session->timed_out)
		return g_strdup_printf("timed out after %g s", session->settings->timeout);
	if (session->interrupted_by && !ending->detached &&
	    (ending->status || session->request->log_fd >= 0))
		return g_strdup("interrupted");
	if (ending->by_signal)
		return g_strdup_printf("killed by signal %d (%s)", ending->status - 128,
				       g_strsignal(ending->status - 128));
	if (ending->status)
		return g_strdup_printf("exited with status %d", ending->status);
	return session->rounds == IN_ROUND ? g_strdup("exited in the middle of a round") : NULL;
}

static void judge(struct session *session, bool target_ended)
{
	g_autofree char *failure = target_ended ? targets_failure(session) : NULL;
	g_autoptr(GError) no_score = NULL;
	GError *error = NULL;
	int status = session->timed_out ? EXIT_TIMED_OUT : session->ending.status;
	/* Under MPI it is usual for one rank alone to print the score. */
	if (!lines_report_score(session->lines, session->run, &no_score) &&
	    session->request->plan->rank > 0)
		g_clear_error(&no_score);
	if (!failure && !session->error &&
	    (!vouch(session, &error) || (error = g_steal_pointer(&no_score))))
		session_fail(session, error);
	if (session->error) {
		status = error_exit_status(session->error);
		g_free(failure);
		failure = g_strdup(session->error->message);
	}
	json_set_number(session->run, "status", status);
	json_set_text(session->run, "failure", failure);
}

/* Each meter has a reason of its own for having nothing, but only this one is the cause. */
static void blame_the_window(cJSON *run)
{
	cJSON *reason;
	cJSON_ArrayForEach(reason, json_members(run, "unavailable")) {
		if (!g_str_equal(reason->string, "agent"))
			cJSON_SetValuestring(reason, "the window never opened");
	}
}

static void add_symbolizer_notes(struct session *session)
{
	const GPtrArray *notes = symbolizer_notes(session->symbolizer);
	for (guint i = session->symbolizer_notes_before; i < notes->len; i++)
		json_warn(session->run, "%s", (const char *)notes->pdata[i]);
}

static void add_probe_warnings(struct session *session)
{
	const GPtrArray *warnings = probes_warnings(session->cache->probes);
	for (guint i = 0; i < warnings->len; i++)
		json_warn(session->run, "%s", (const char *)warnings->pdata[i]);
}

/* Neither cost can be subtracted: other processes may have been at work meanwhile. */
static void admit_cost_to_processes(const struct session *session)
{
	const double notable_share = 0.03, least_seconds = 0.005;
	/* Of CPU time, roughly: the agent is loaded, maps the shared memory, and says exit message.
	 */
	const double seconds_per_program = 0.0002;
	double held_up = clock_seconds((double)session->held_up);
	double cpu = json_number(json_get(session->run, "time"), "cpu");
	cJSON *window = json_get(session->run, "window");
	if (held_up > 0)
		json_set_number(window, "held_up", held_up);
	if (held_up > MAX(notable_share * json_number(window, "seconds"), least_seconds) ||
	    seconds_per_program * (double)session->programs_started >
		    MAX(notable_share * cpu, least_seconds))
		json_warn(session->run,
			  "the target starts many brief processes, and following them took over "
			  "3%% of the window: it is longer, and has more page faults, than alone");
}

void session_finish_run(struct session *session, bool target_ended)
{
	const struct session_request *request = session->request;
	struct run_profiles profiles = { 0 };
	GError *error = NULL;
	if (session->ending.detached || session->interrupted_by)
		window_cut_here(session->window);
	json_set_number(session->run, "status", 0); /* so that it comes first */
	record_start(session);
	struct whole_life life = { session->ending.usage, session->waits_for_us,
				   session->ending.peak_memory };
	session->run_had_window = meters_collect(
		session->meters, session->rounds == NO_ROUNDS && life.usage.known ? &life : NULL,
		session->run, &profiles);
	admit_cost_to_processes(session);
	add_symbolizer_notes(session);
	add_probe_warnings(session);
	judge(session, target_ended);
	if (!session->run_had_window)
		blame_the_window(session->run);
	cJSON *run = g_steal_pointer(&session->run);
	session->run = cJSON_CreateObject();
	if (!request->deliver(request->context, session->threads, run, &profiles, &error))
		session_fail(session, error);
	run_profiles_clear(&profiles);
}

static bool finish_round(struct session *session)
{
	const struct session_request *request = session->request;
	if (session->output)
		output_flush(session->output);
	meters_checkpoint(session->meters);
	session_finish_run(session, false);
	return !session->error && !session->kill_at && request->next_round &&
	       request->next_round(request->context, &session->threads);
}

int session_next_round(struct session *session)
{
	if (session->rounds == ROUNDS_OVER) {
		g_printerr(
			"shumai-exec: only the first call of shumai_run is measured; this one runs "
			"no round\n");
		return 0;
	}
	if (session->rounds == IN_ROUND && !finish_round(session)) {
		session->rounds = ROUNDS_OVER;
		session->run_started = clock_now();
		return 0;
	}
	session->rounds = IN_ROUND;
	session->has_had_window = true;
	session->channel->shared->round_ns = (uint64_t)(session->settings->time * 1e9);
	session_place_threads(session);
	meters_start_round(session->meters);
	window_poll(session->window, clock_now());
	session_start_run(session, session->window->now);
	window_start_round(session->window, session->window->now);
	return MAX(session->threads, 1);
}
