#include "runner/collect.h"

#include "analysis/steadiness.h"
#include "base/clock.h"
#include "base/error.h"

static bool left_processes(const struct run *run)
{
	return warnings_have(&run->warnings, &(struct warning){ "", WARNING_PROCESSES_LEFT });
}

static bool explain_no_window(const struct inferior *inferior, GError **error)
{
	const struct run *run = inferior->session->run;
	double delay = inferior->settings->delay;
	if (inferior->window->bounds.open == UINT64_MAX)
		return FAIL(error,
			    "the window never opened: the run ended before --delay %g s had passed",
			    delay);
	if (delay > 0 && inferior->has_had_window)
		return FAIL(error, "no window was open after --delay %g s", delay);
	const char *cause = reason_text(&run->metrics.unavailable, "agent");
	if (run->metrics.window.kind == WINDOW_KIND_HARNESS)
		cause = "no worker of shumai_run called shumai_wait_for_start or shumai_running";
	else if (!cause && left_processes(run))
		cause = "the run ends with the first process, which left others running; keep a "
			"daemon in the foreground, or attach to it with -p";
	if (!cause && inferior->window->source && probes_explain_no_window(inferior->probes, error))
		return false;
	return session_explain_no_window(inferior->session, cause, error);
}

static bool check_figures(const struct inferior *inferior, bool had_window, GError **error)
{
	const struct shared *shared = inferior->channel->shared;
	if (shared->token != inferior->channel->token || inferior->window->totals.damaged)
		return FAIL(
			error,
			"the target overwrote the memory in which its markers keep their figures");
	if (shared->threads_without_slot)
		return FAIL(error,
			    "over %u threads used markers at once, or their memory could not be "
			    "mapped; call the markers on one thread only; the other threads are "
			    "then measured with it",
			    inferior->channel->slot_count);
	if (inferior->window->totals.regions_dropped)
		return FAIL(error,
			    "a thread has more than %d regions, where each way of nesting one "
			    "counts separately; use fewer different names",
			    REGION_NODES - 1);
	if (shared->lost_messages)
		return FAIL(
			error,
			"the target started and ended threads faster than they could be followed");
	return had_window ? probes_check_run(inferior->probes, error)
			  : explain_no_window(inferior, error);
}

static void judge(const struct inferior *inferior, bool had_window)
{
	struct session *session = inferior->session;
	g_autoptr(GError) no_score = NULL;
	lines_report_captures(session->lines, &session->run->metrics);
	/* Under MPI it is usual for rank 0 alone to print the score. */
	lines_report_score(session->lines, session->run,
			   session->request->plan->rank > 0 ? NULL : &no_score);
	if (!session->run->failure && !session->error &&
	    check_figures(inferior, had_window, &session->error))
		session_fail(session, g_steal_pointer(&no_score));
	if (had_window && !session->run->failure && !session->run->metrics.window.cut &&
	    lines_lack_stop(session->lines))
		warnings_add(&session->run->warnings, WARNING_NO_STOP_LINE,
			     "no line of the output matched --stop-on, so the window lasted until "
			     "the end of the run");
}

/* Each meter gives a reason of its own for having nothing, but the missing window is the cause. */
static void blame_window(struct reason_list *reasons)
{
	FOR_EACH(reason, *reasons) {
		if (g_str_equal(reason->name, "agent"))
			continue;
		reason->code = REASON_NO_WINDOW;
		text_set(&reason->text, "the window never opened");
	}
}

/* Whether the kernel's totals for the first process would do, in place of all that the agent told.
 */
static enum agent_need judge_agent_need(const struct inferior *inferior,
					const struct whole_life *life)
{
	const struct settings *settings = inferior->settings;
	const struct session *session = inferior->session;
	const struct run *run = session->run;
	if (!life || !window_is_whole(inferior->window) || settings->delay > 0 ||
	    settings->duration > 0 || settings->pin || settings->limit_cpus ||
	    inferior->window->highest_slot || model_is_set(notes, &session->notes) ||
	    left_processes(run))
		return AGENT_NEEDED;
	/* The totals lack the processes that nobody has waited for. */
	double reaped = (double)life->usage.values[USAGE_CPU_NS] / 1e9;
	/* A server's totals are differences of figures that /proc rounds to hundredths. */
	if (!(run->metrics.time.cpu <= 1.01 * reaped + (settings->load ? 0.03 : 0.001)))
		return AGENT_NEEDED;
	return run->threads_seen == 1 ? AGENT_NEEDLESS_ALONE : AGENT_NEEDLESS;
}

void collect_run(struct inferior *inferior, const struct whole_life *life)
{
	struct session *session = inferior->session;
	struct window *window = inferior->window;
	struct run *run = session->run;
	struct run_profiles profiles = { 0 };
	if (session->detached || session->limits.interrupted)
		window_cut_here(window);
	bool had_window = meters_collect(inferior->meters, life, run, &profiles);
	run->wall_seconds = clock_seconds((double)(window->now - window->started));
	if (inferior->settings->limit_cpus && inferior->channel->shared->reported_cpus)
		run->usable_cpus = CPU_COUNT(&inferior->placement.used);
	stalls_report(&inferior->stalls, run);
	const GPtrArray *warnings = probes_warnings(inferior->probes);
	for (guint i = 0; i < warnings->len; i++)
		warnings_add(&run->warnings, WARNING_PROBES, "%s",
			     (const char *)warnings->pdata[i]);
	judge(inferior, had_window);
	steadiness_judge(run, &profiles,
			 inferior_is_attached(inferior) || inferior->settings->score);
	if (session->request->purpose == RUN_PROFILED)
		run->unmarked = judge_agent_need(inferior, life);
	if (!had_window)
		blame_window(&run->metrics.unavailable);
	session_deliver_run(session, &profiles);
}
